mod join;
mod lookup;
mod merge;
mod processors;
mod safety;
mod sql;
#[allow(dead_code, reason = "the tests of leat-formats use the rest")]
#[path = "../../../formats/tests/formats/support.rs"]
mod support;
mod values;

use leat_sdk::testing::{TestRunner, run_example};
use leat_sdk::{ConfigError, FAILURE_REASON};

use crate::support::registry;

const SERVICES: &str = "
    [services]
    csv = { type = 'CSVReader' }
    dated = { type = 'CSVReader', properties = { date_format = 'dd.MM.yyyy', timestamp_format = 'HH:mm:ss.SSS dd.MM.yyyy X' } }
    json = { type = 'JsonTreeReader' }
    to_csv = { type = 'CSVRecordSetWriter' }
    to_json = { type = 'JsonRecordSetWriter', properties = { date_format = 'yyyy/MM/dd' } }";

fn runner(reader: &str, writer: &str, sql: &str) -> Result<TestRunner, ConfigError> {
    let own = format!(
        "properties = {{ record_reader = '{reader}', record_writer = '{writer}' }}\ndynamic.out = '''{sql} '''"
    );
    TestRunner::new(registry(), "QueryRecord", &(own + SERVICES))
}

/// The result, or else the reason for `failure`.
fn run(mut runner: TestRunner, attributes: &[(&str, &str)], input: &str) -> String {
    runner.enqueue(attributes, input).run().unwrap();
    match (runner.take("out").pop(), runner.take("failure").pop()) {
        (Some(result), None) => result.text().into(),
        (None, Some(failed)) if failed.text() == input => failed.attribute(FAILURE_REASON).unwrap().into(),
        other => panic!("{other:?}"),
    }
}

fn on_json(sql: &str, json: &str) -> String {
    run(runner("json", "to_json", sql).unwrap(), &[], json)
}

fn on_csv(sql: &str, csv: &str) -> String {
    run(runner("csv", "to_csv", sql).unwrap(), &[], csv)
}

#[test]
fn every_example_does_what_it_shows() {
    for name in ["QueryRecord", "JoinEnrichment"] {
        run_example(registry(), name, tempfile::tempdir().unwrap().path());
    }
}

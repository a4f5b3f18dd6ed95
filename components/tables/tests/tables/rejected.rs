use leat_sdk::FAILURE_REASON;
use leat_sdk::testing::TestRunner;

use crate::support::*;

const REJECT: &str = "properties.bad_rows = 'reject'";
const CSV: &str = "id,item\n1,tea\n2,rice,brown\n3,\"oat\"s\n4,salt\n";

/// The line and the text of each rejected row.
fn rejected(runner: &mut TestRunner) -> Vec<(u64, String)> {
    let row = |line: &str| {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        assert!(row["reason"].as_str().unwrap().len() > 10);
        (row["line"].as_u64().unwrap(), row["text"].as_str().unwrap().to_owned())
    };
    texts(runner, "rejected").concat().lines().map(row).collect()
}

#[test]
fn every_record_step_can_send_bad_rows_aside_and_fails_by_default() {
    let lookup = "properties.lookup_service = 'codes'\ndynamic.key = '/item'\n[services.codes]\ntype = 'SimpleKeyValueLookupService'";
    let schema = "properties.schema_access_strategy = 'schema-text-property'\nproperties.schema_text = '{\"type\":\"record\",\"name\":\"R\",\"fields\":[]}'";
    for (processor, own, good) in [
        ("ConvertRecord", "", "success"),
        ("UpdateRecord", "dynamic.'/item' = '${field.value}'", "success"),
        ("SplitRecord", "properties.records_per_split = 5", "splits"),
        ("PartitionRecord", "dynamic.none = '/none'", "success"),
        ("ValidateRecord", schema, "valid"),
        ("MergeRecord", "properties.maximum_number_of_records = 2", "merged"),
        ("LookupRecord", lookup, "success"),
    ] {
        let mut strict = runner(processor, CSV_IN, CSV_OUT, own);
        strict.enqueue(&[], CSV).run().unwrap();
        assert!(strict.take("failure")[0].attribute(FAILURE_REASON).unwrap().starts_with("line 3:"), "{processor}");
        assert!(strict.take(good).is_empty() && strict.take("rejected").is_empty());

        let mut lenient = runner(processor, CSV_IN, CSV_OUT, &format!("{REJECT}\n{own}"));
        lenient.enqueue(&[], CSV).run().unwrap();
        assert_eq!(texts(&mut lenient, good), ["id,item\n1,tea\n4,salt\n"], "{processor}");
        assert_eq!(rejected(&mut lenient), [(3, "2,rice,brown".into()), (4, "3,\"oat\"s".into())], "{processor}");
    }
}

#[test]
fn a_row_that_cannot_be_changed_or_written_is_rejected_as_it_came() {
    let mut update =
        runner("UpdateRecord", CSV_IN, CSV_OUT, &format!("{REJECT}\ndynamic.'/n' = '${{field.value:plus(1)}}'"));
    update.enqueue(&[], "k,n\na,1\nb,many\nc,3\n").run().unwrap();
    assert_eq!(rejected(&mut update), [(3, "b,many".into())]);
    let good = update.take("success").remove(0);
    assert_eq!((good.text(), good.attribute("record.rejected.count")), ("k,n\na,2\nc,4\n", Some("1")));

    let mut convert = runner("ConvertRecord", JSON_IN, &with_schema(CSV_OUT, r#"{"name":"n","type":"int"}"#), REJECT);
    convert.enqueue(&[], "{\"n\":1}\n{\"n\": \"x\"}\n{\"n\":\n{\"n\":4}\n").run().unwrap();
    assert_eq!(texts(&mut convert, "success"), ["n\n1\n4\n"]);
    assert_eq!(rejected(&mut convert), [(2, "{\"n\": \"x\"}".into()), (3, "{\"n\":".into())]);
}

#[test]
fn log_lines_are_rejected_by_default() {
    let reader = "GrokReader grok_expressions = '%{LOGLEVEL:level} %{GREEDYDATA:message}'";
    let mut runner = runner("ConvertRecord", reader, CSV_OUT, "");
    runner.enqueue(&[], b"INFO up\nWARN caf\xE9\nINFO down\n").run().unwrap();
    assert_eq!(runner.take("success")[0].attribute("record.count"), Some("2"));
    assert_eq!(rejected(&mut runner), [(2, "WARN caf\\xE9".into())]);
}

#[test]
fn what_was_no_data_is_named_on_the_results() {
    let report = "Sales in May,\n\nitem,n\ntea,2\nrice,3\nTotal,5\n";
    for (processor, own, good) in [
        ("ConvertRecord", "", "success"),
        ("UpdateRecord", "dynamic.'/x' = 'y'", "success"),
        ("SplitRecord", "properties.records_per_split = 5", "splits"),
        ("MergeRecord", "properties.maximum_number_of_records = 2", "merged"),
    ] {
        let mut runner = runner(processor, CSV_IN, CSV_OUT, own);
        runner.enqueue(&[], report).run().unwrap();
        let result = runner.take(good).remove(0);
        let named = result.attribute("record.set.aside").unwrap();
        assert!(named.contains("line 1: title") && named.contains("line 6: totals row"), "{processor}: {named}");
    }
}

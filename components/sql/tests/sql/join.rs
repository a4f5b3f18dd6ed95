use std::time::Duration;

use leat_sdk::FAILURE_REASON;
use leat_sdk::testing::TestRunner;

fn joiner(own: &str) -> TestRunner {
    let services = "original_record_reader = 'json'\nenrichment_record_reader = 'json'\nrecord_writer = 'to_json'";
    let settings = format!("[processors.JoinEnrichment.properties]\n{services}\n{own}{}", crate::SERVICES);
    TestRunner::new(crate::registry(), "JoinEnrichment", &settings).unwrap()
}

fn arrive(runner: &mut TestRunner, group: &str, role: &str, json: &str) {
    runner.enqueue(&[("enrichment.group.id", group), ("enrichment.role", role), (role, "seen")], json).run().unwrap();
}

#[test]
fn a_pair_is_joined_by_each_strategy_across_a_restart() {
    for (own, expected) in [
        ("", r#"[{"original":{"id":1,"p":1.50},"enrichment":{"id":1,"n":"x"}}]"#),
        ("join_strategy = 'sql'", r#"[{"id":1,"p":1.50,"id0":1,"n":"x"}]"#),
        ("join_strategy = 'insert-enrichment-fields'", r#"[{"id":1,"p":1.50,"n":"x"}]"#),
        (
            "join_strategy = 'insert-enrichment-fields'\ninsertion_record_path = '/e'",
            r#"[{"id":1,"p":1.50,"e":{"id":1,"n":"x"}}]"#,
        ),
    ] {
        let mut runner = joiner(own);
        arrive(&mut runner, "a", "ENRICHMENT", r#"{"id":1,"n":"x"}"#);
        arrive(&mut runner, "b", "ORIGINAL", "{}");
        runner.restart();
        arrive(&mut runner, "a", "ORIGINAL", r#"{"id":1,"p":1.50}"#);
        let joined = runner.take("joined").remove(0);
        assert_eq!(
            (joined.text(), joined.attribute("ORIGINAL"), joined.attribute("ENRICHMENT")),
            (expected, Some("seen"), Some("seen"))
        );
        assert_eq!((runner.take("original").len(), runner.held()), (2, 1));
    }
}

#[test]
fn an_empty_enrichment_leaves_the_originals_of_a_left_join() {
    let mut runner = joiner("join_strategy = 'sql'");
    arrive(&mut runner, "a", "ORIGINAL", r#"{"id":1}"#);
    arrive(&mut runner, "a", "ENRICHMENT", "[]");
    assert_eq!(runner.take("joined")[0].text(), r#"[{"id":1,"id0":null}]"#);
}

#[test]
fn inserting_by_place_needs_as_many_records_on_both_sides() {
    let mut runner = joiner("join_strategy = 'insert-enrichment-fields'");
    arrive(&mut runner, "a", "ORIGINAL", "{} {}");
    arrive(&mut runner, "a", "ENRICHMENT", "{}");
    let failed = runner.take("failure");
    assert!(failed.len() == 2 && failed[0].attribute(FAILURE_REASON).unwrap().contains("differ in their number"));
}

#[test]
fn one_whose_partner_does_not_come_times_out_and_one_with_no_group_fails() {
    let mut runner = joiner("timeout = '1 min'");
    arrive(&mut runner, "a", "ORIGINAL", "{}");
    runner.enqueue(&[], "{}").run().unwrap();
    assert!(runner.take("timeout").is_empty() && runner.take("failure").len() == 1);
    runner.advance(Duration::from_secs(61));
    runner.run().unwrap();
    assert!(
        runner.take("timeout")[0].attribute(FAILURE_REASON).unwrap().starts_with("Its enrichment did not come within")
    );
}

#[test]
fn with_no_services_each_side_is_read_as_it_is_and_the_result_is_like_the_original() {
    for (format, name, expected) in
        [("same", "in.csv", "id;p;n\n1;1.50;x\n"), ("json", "in.json", r#"[{"id":1,"p":1.50,"n":"x"}]"#)]
    {
        let settings =
            format!("properties.join_strategy = 'insert-enrichment-fields'\nproperties.output_format = '{format}'");
        let mut runner = TestRunner::new(crate::registry(), "JoinEnrichment", &settings).unwrap();
        for (role, content) in [("ORIGINAL", "id;p\n1;1.50\n"), ("ENRICHMENT", r#"{"n":"x"}"#)] {
            let attributes = [("enrichment.group.id", "a"), ("enrichment.role", role), ("filename", "in.csv")];
            runner.enqueue(&attributes, content).run().unwrap();
        }
        let joined = runner.take("joined").remove(0);
        assert_eq!((joined.text(), joined.attribute("filename")), (expected, Some(name)));
    }
}

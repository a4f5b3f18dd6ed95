use leat_sdk::FAILURE_REASON;

use crate::support::*;

const PATHS: &str = "properties.replacement_value_strategy = 'record-path-value'";

fn update(own: &str, writer: &str, json: &str) -> Result<String, String> {
    outcome(&mut runner("UpdateRecord", JSON_IN, writer, own), json).map(|content| String::from_utf8(content).unwrap())
}

#[test]
fn convert_can_end_a_flowfile_with_no_records() {
    let mut runner = runner("ConvertRecord", CSV_IN, JSON_OUT, "properties.include_zero_record_flowfiles = false");
    runner.enqueue(&[], "a\n").enqueue(&[], "a\n1\n").run().unwrap();
    assert_eq!(texts(&mut runner, "success"), [r#"[{"a":1}]"#]);
}

#[test]
fn an_updated_number_stays_a_number_and_new_text_stays_text() {
    let own = "dynamic.'/n' = '${field.value:plus(1)}'\ndynamic.'/l[*]/at' = '${record.index}${field.name}'\ndynamic.'/new' = '5'";
    assert_eq!(
        update(own, JSON_OUT, r#"{"n":1,"keep":1.50,"l":[{},{"at":0}]} {"n":2}"#).unwrap(),
        r#"[{"n":2,"keep":1.50,"l":[{"at":"1at"},{"at":"1at"}],"new":"5"},{"n":3,"new":"5"}]"#
    );
}

#[test]
fn an_update_by_path_copies_computes_and_replaces_the_root() {
    let json = r#"{"a":{"x":1.50,"y":"b"},"l":["p","q"]}"#;
    for (dynamic, expected) in [
        ("'/l[*]' = 'toUpperCase(.)'", r#"{"a":{"x":1.50,"y":"b"},"l":["P","Q"]}"#),
        ("'/a/y' = '../x'", r#"{"a":{"x":1.50,"y":1.50},"l":["p","q"]}"#),
        ("'/a' = '/l[*]'", r#"{"a":["p","q"],"l":["p","q"]}"#),
        ("'/' = '/a'", r#"{"x":1.50,"y":"b"}"#),
        ("'/' = '/a/y'", r#"{"y":"b"}"#),
    ] {
        assert_eq!(update(&format!("{PATHS}\ndynamic.{dynamic}"), JSON_OUT, json).unwrap(), format!("[{expected}]"));
    }
}

#[test]
fn a_field_that_only_the_last_update_adds_gets_a_column() {
    let own = "dynamic.'/n[. = 2]/../late' = '${record.index}'";
    assert_eq!(update(own, CSV_OUT, r#"{"n":1} {"n":2}"#).unwrap(), "n,late\n1,\n2,2\n");
}

#[test]
fn an_update_that_cannot_be_made_fails_with_the_line() {
    let reason =
        update(&format!("{PATHS}\ndynamic.'/n' = 'add(., 1)'"), JSON_OUT, "{\"n\":1}\n{\"n\":\"x\"}").unwrap_err();
    assert_eq!(reason, "line 2: add: \"x\" is not a number");
    assert!(refusal("UpdateRecord", JSON_IN, JSON_OUT, "dynamic.'trim(/a)' = 'x'").contains("computes a value"));
    assert!(refusal("UpdateRecord", JSON_IN, JSON_OUT, "dynamic.name = 'x'").contains("starts with /"));
}

#[test]
fn a_field_is_found_in_another_letter_case_and_never_overwritten_unread() {
    let own = "dynamic.'/to/name' = '${field.value:toUpper()}'\ndynamic.'/ID' = 'new'";
    let updated = update(own, JSON_OUT, r#"{"To":{"Name":"rye"},"id":1}"#);
    assert_eq!(updated.unwrap(), r#"[{"To":{"Name":"RYE"},"id":1,"ID":"new"}]"#);
    let copied = update(&format!("{PATHS}\ndynamic.'/copy' = '/kg'"), JSON_OUT, r#"[{"KG":1},{"KG":2,"kg":3}]"#);
    assert_eq!(copied.unwrap(), r#"[{"KG":1,"copy":1},{"KG":2,"kg":3,"copy":3}]"#);
}

#[test]
fn text_that_is_no_number_is_not_emptied_or_passed_over() {
    let record = r#"{"kg":"1000,5"}"#;
    for own in ["dynamic.'/kg' = '${field.value:multiply(2)}'", "dynamic.'/kg[. > 5]' = 'big'"] {
        let reason = update(own, JSON_OUT, record).unwrap_err();
        assert!(reason.contains("1000,5") && reason.contains("`decimal_separator`"), "{reason}");
    }
    let expected = update("dynamic.'/kg' = '${field.value:plus(1):replaceNull(0)}'", JSON_OUT, record);
    assert_eq!(expected.unwrap(), r#"[{"kg":"0"}]"#);
}

#[test]
fn all_splits_have_the_same_columns_and_none_is_sent_if_a_record_is_bad() {
    let mut runner = runner("SplitRecord", JSON_IN, CSV_OUT, "properties.records_per_split = '${size}'");
    runner
        .enqueue(&[("size", "1")], r#"{"a":1} {"b":2}"#)
        .enqueue(&[("size", "1")], r#"{"a":1} {"#)
        .enqueue(&[], "{}")
        .run()
        .unwrap();
    assert_eq!(texts(&mut runner, "splits"), ["a,b\n1,\n", "a,b\n,2\n"]);
    assert_eq!(texts(&mut runner, "failure"), [r#"{"a":1} {"#, "{}"]);
}

#[test]
fn a_partition_with_no_value_has_no_attribute() {
    let mut runner = runner("PartitionRecord", JSON_IN, JSON_OUT, "dynamic.k = '/k'");
    runner.enqueue(&[("k", "stale")], r#"{"k":1} {} {"k":"1"} {"k":null}"#).run().unwrap();
    let parts = runner.take("success");
    let seen: Vec<_> = parts.iter().map(|part| (part.attribute("k"), part.text())).collect();
    assert_eq!(seen, [(Some("1"), r#"[{"k":1}]"#), (None, r#"[{},{"k":null}]"#), (Some("1"), r#"[{"k":"1"}]"#)]);
}

#[test]
fn more_partitions_than_are_open_at_once_all_come_out_whole() {
    let mut runner = runner("PartitionRecord", JSON_IN, JSON_OUT, "dynamic.k = '/k'");
    let json: String = (0..1200).map(|n| format!("{{\"k\":{},\"pad\":\"{:1000}\"}}\n", n % 600, "")).collect();
    runner.enqueue(&[], json).run().unwrap();
    let parts = runner.take("success");
    assert_eq!(parts.len(), 600);
    for (at, part) in parts.iter().enumerate() {
        let seen = ["k", "fragment.index", "fragment.count", "record.count"].map(|name| part.attribute(name).unwrap());
        assert_eq!(seen, [&at.to_string(), &at.to_string(), "600", "2"]);
    }
}

#[test]
fn validation_separates_records_and_changes_none() {
    let reader = with_schema(JSON_IN, r#"{"name":"n","type":"int"}"#);
    let validate = |own: &str| {
        let mut runner = runner("ValidateRecord", &reader, JSON_OUT, own);
        runner.enqueue(&[], "{\"x\":0,\"n\":1}\n{\"n\":\"2\"}\n{}").run().unwrap();
        (texts(&mut runner, "valid"), runner.take("invalid").remove(0))
    };
    let (valid, invalid) = validate("properties.validation_details_attribute_name = 'why'");
    assert_eq!((&*valid[0], invalid.text()), (r#"[{"x":0,"n":1}]"#, r#"[{"n":"2"},{}]"#));
    assert_eq!(
        invalid.attribute("why"),
        Some("line 2: /n is \"2\", which does not fit the type int; line 3: /n is missing")
    );
    assert_eq!(validate("properties.strict_type_checking = false").0, [r#"[{"x":0,"n":1},{"n":"2"}]"#]);
    assert_eq!(validate("properties.force_types_from_reader_schema = true").0, [r#"[{"x":0,"n":1},{"n":2}]"#]);
    assert!(validate("properties.allow_extra_fields = false").0.is_empty());
}

#[test]
fn valid_csv_gets_the_types_of_the_readers_schema() {
    let mut runner = runner("ValidateRecord", &with_schema(CSV_IN, r#"{"name":"n","type":"int"}"#), JSON_OUT, "");
    runner.enqueue(&[], "n\n1\nx\n").enqueue(&[], "n\n").run().unwrap();
    assert_eq!(texts(&mut runner, "valid"), [r#"[{"n":1}]"#, "[]"]);
    assert_eq!(texts(&mut runner, "invalid"), [r#"[{"n":"x"}]"#]);
}

#[test]
fn validation_with_no_schema_fails_rather_than_passing_everything() {
    let mut runner = runner("ValidateRecord", JSON_IN, JSON_OUT, "");
    runner.enqueue(&[], "{}").run().unwrap();
    assert!(runner.take("failure")[0].attribute(FAILURE_REASON).unwrap().contains("no schema to check against"));
}

#[test]
fn each_fork_for_enrichment_is_a_group_of_its_own() {
    let mut runner = leat_sdk::testing::TestRunner::new(registry(), "ForkEnrichment", "").unwrap();
    runner.enqueue(&[], "a").enqueue(&[], "a").run().unwrap();
    let [originals, copies] = ["original", "enrichment"].map(|name| {
        runner.take(name).into_iter().map(|one| one.attributes["enrichment.group.id"].clone()).collect::<Vec<_>>()
    });
    assert!(originals == copies && originals[0] != originals[1]);
}

#[test]
fn a_failure_is_also_in_nifis_attribute() {
    let sum = "dynamic.'/price' = '${field.value:plus(1)}'";
    for (processor, own, input, cause) in
        [("ConvertRecord", "", "price\n\"1", "quote"), ("UpdateRecord", sum, "price\n\"1,5\"\n", "`decimal_separator`")]
    {
        let mut runner = runner(processor, CSV_IN, CSV_OUT, own);
        runner.enqueue(&[], input).run().unwrap();
        let failed = runner.take("failure").remove(0);
        assert_eq!(failed.text(), input);
        assert!(failed.attribute("record.error.message").unwrap().contains(cause), "{failed:?}");
    }
}

#[test]
fn an_update_keeps_a_column_of_numbers_one_where_it_has_gaps() {
    for (value, expected) in [
        ("multiply(2)", r#"[{"k":"a","n":14},{"k":"b","n":null}]"#),
        ("replaceEmpty(0)", r#"[{"k":"a","n":7},{"k":"b","n":0}]"#),
    ] {
        let mut runner =
            runner("UpdateRecord", CSV_IN, JSON_OUT, &format!("dynamic.'/n' = '${{field.value:{value}}}'"));
        assert_eq!(outcome(&mut runner, "k,n\na,7\nb,\n").unwrap(), expected.as_bytes());
    }
}

use std::sync::Arc;

use leat_record::{Conformer, ExtraFields, Inference, Schema, Validator};

use crate::{record, text_of};

fn types(declared: Option<Schema>, records: &[&str]) -> Vec<String> {
    let mut inference = Inference::new(declared.map(Arc::new));
    for json in records.iter() {
        inference.observe(&record(json)).unwrap();
    }
    inference.finish().fields().iter().map(|field| format!("{}: {}", field.name, field.kind)).collect()
}

fn schema(fields: &str) -> Schema {
    Schema::parse(&format!(r#"{{"type":"record","name":"R","fields":[{fields}]}}"#)).unwrap()
}

fn conformed(fields: &str, json: &str) -> String {
    let mut record = record(json);
    let result = Conformer::default().conform(&mut record, &schema(fields));
    result.map_or_else(|error| error.to_string(), |()| text_of(&record))
}

#[test]
fn a_field_first_seen_in_the_last_record_is_inferred() {
    assert_eq!(types(None, &[r#"{"b":1}"#, r#"{"a":"x","b":2}"#]), ["b: null or long", "a: null or string"]);
}

#[test]
fn inference_picks_a_number_type_that_loses_no_digit() {
    for (numbers, expected) in [
        (["1", "9223372036854775807"], "long"),
        (["1", "2.5"], "decimal(18, 1)"),
        (["1", "2.5e-30"], "double"),
        (["1.50", "2.25"], "decimal(18, 2)"),
        (["9007199254740993", "0.5"], "decimal(18, 1)"),
        (["1", "12345678901234567890123"], "decimal(38, 0)"),
        (["1", "1.23456789012345678901234567890123456789012"], "string"),
        (["1", "\"one\""], "long or string"),
    ] {
        let records = numbers.map(|number| format!(r#"{{"n":{number}}}"#));
        assert_eq!(types(None, &[&records[0], &records[1]]), [format!("n: null or {expected}")]);
    }
}

#[test]
fn a_declared_type_stays_until_a_value_departs_from_it() {
    let declared = schema(r#"{"name":"a","type":"int"},{"name":"b","type":"int"},{"name":"c","type":"int"}"#);
    assert_eq!(types(Some(declared), &[r#"{"a":1,"b":"x"}"#]), ["a: int", "b: string"]);
}

#[test]
fn inference_refuses_field_names_without_end() {
    let mut inference = Inference::default();
    let error = (0..).find_map(|n| inference.observe(&record(&format!(r#"{{"k{n}":1}}"#))).err());
    assert!(error.unwrap().to_string().contains("limit of 20000 distinct fields"));
}

#[test]
fn conforming_orders_converts_and_fills_in() {
    let fields = r#"{"name":"n","type":"int","aliases":["count"]},{"name":"unit","type":"string","default":"kg"},
        {"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":5,"scale":2}},
        {"name":"day","type":["null",{"type":"int","logicalType":"date"}]}"#;
    assert_eq!(
        conformed(fields, r#"{"day":"2024-02-29","price":1.5,"count":"007"}"#),
        r#"{"n":7,"unit":"kg","price":1.50,"day":"2024-02-29"}"#
    );
}

#[test]
fn conforming_refuses_to_change_a_value_and_names_the_field() {
    let ints = r#"{"name":"a","type":{"type":"array","items":"int"}}"#;
    assert_eq!(
        conformed(ints, r#"{"a":[1,3000000000]}"#),
        "the field /a[1] is 3000000000, which does not fit the type int"
    );
    assert!(conformed(ints, r#"{"a":[1.5]}"#).contains("does not fit the type int"));
    assert!(conformed(ints, "{}").contains("/a is missing"));
    let date = r#"{"name":"a","type":{"type":"int","logicalType":"date"}}"#;
    assert!(conformed(date, r#"{"a":"2024-01-01T10:00:00"}"#).contains("set `date_format`"));
}

#[test]
fn a_field_outside_the_schema_is_dropped_only_on_request() {
    let fields = r#"{"name":"a","type":"int"}"#;
    assert!(conformed(fields, r#"{"a":1,"b":2}"#).starts_with("the field /b is not in the schema"));
    let mut record = record(r#"{"a":1,"b":2}"#);
    let conformer = Conformer { extra_fields: ExtraFields::Drop, ..Conformer::default() };
    conformer.conform(&mut record, &schema(fields)).unwrap();
    assert_eq!(text_of(&record), r#"{"a":1}"#);
}

#[test]
fn validation_lists_every_fault() {
    let schema = schema(r#"{"name":"a","type":"int"},{"name":"b","type":"string"}"#);
    let faults = |strict_types| {
        let validator = Validator { allow_extra_fields: false, strict_types, conformer: Conformer::default() };
        validator.faults(&record(r#"{"a":"1","c":1}"#), &schema)
    };
    assert_eq!(faults(false), ["/b is missing", "/c is not in the schema"]);
    assert_eq!(faults(true)[0], r#"/a is "1", which does not fit the type int"#);
}

#[test]
fn names_that_avro_forbids_survive_the_trip_through_its_schema() {
    let mut inference = Inference::default();
    inference.observe(&record(r#"{"First Name":{"1st":1},"First_Name":{"x":[1.50]}}"#)).unwrap();
    let schema = inference.finish();
    assert_eq!(*schema.avro_names(), ["First_Name", "First_Name_2"]);
    assert_eq!(Schema::parse(&schema.to_avro()).unwrap().names(), schema.names());
}

#[test]
fn a_schema_that_refers_to_itself_is_refused() {
    let list = r#"{"type":"record","name":"L","fields":[{"name":"next","type":["null","L"]}]}"#;
    assert!(Schema::parse(list).unwrap_err().to_string().contains("refers to itself"));
}

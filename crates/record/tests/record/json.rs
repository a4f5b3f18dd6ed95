use leat_record::json::{self, Parser};
use leat_record::{Names, Record, Value};

use crate::{record, text_of};

#[test]
fn digits_and_the_order_of_fields_survive() {
    let text = r#"{"z":1234567890123456789012,"a":[1.50,-0,1E+2],"m":{"b":null,"a":"é\n\"\u0001"}}"#;
    assert_eq!(text_of(&record(text)), text);
}

#[test]
fn a_reused_record_keeps_nothing_of_the_one_before() {
    let mut reused = Record::default();
    for text in [r#"{"a":[1,2],"b":{"x":1,"y":2}}"#, r#"{"a":[3],"b":{"x":1}}"#, r#"{"b":"s","a":{}}"#, "{}"] {
        Parser::new(text, true).object(&mut reused).unwrap();
        assert_eq!(text_of(&reused), text);
    }
}

#[test]
fn a_repeated_field_is_refused_rather_than_dropped() {
    let error = json::parse(r#"{"a":1,"a":2}"#).unwrap_err().to_string();
    assert_eq!(error, r#"the field "a" appears twice in one object"#);
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(json::parse(&nested(64)).is_ok());
    assert!(json::parse(&nested(100_000)).unwrap_err().to_string().contains("limit of 64 levels"));
}

#[test]
fn adding_a_field_leaves_records_of_the_same_shape_alone() {
    let first = record(r#"{"a":1}"#);
    let mut second = first.clone();
    let mut third = first.clone();
    second.set("b", Value::Int(2));
    third.set("c", Value::Int(3));
    assert_eq!([first, second, third].map(|one| text_of(&one)), [r#"{"a":1}"#, r#"{"a":1,"b":2}"#, r#"{"a":1,"c":3}"#]);
}

#[test]
fn renaming_repeated_names_steps_around_those_that_are_taken() {
    let names = ["a", "a", "a0", "a"].map(Into::into);
    assert_eq!(*Names::renaming(names, |name, attempt| format!("{name}{attempt}").into()), ["a", "a1", "a0", "a2"]);
}

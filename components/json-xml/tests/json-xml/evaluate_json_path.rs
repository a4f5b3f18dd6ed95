use leat_sdk::testing::TestRunner;

use crate::support::{assert_fails, assert_refused, runner, sent_to};

const ORDER: &str = r#"{"id": 7, "note": "a\"\u00e9", "none": null, "items": [{"n": "tea"}, {"n": "milk"}]}"#;

fn to_attributes(settings: &str) -> TestRunner {
    runner("EvaluateJsonPath", &format!("properties.destination = 'flowfile-attribute'\n{settings}"))
}

#[test]
fn values_become_attributes_whether_the_text_is_scanned_or_parsed() {
    let plain = "dynamic = { id = '$.id', note = '$.note', none = '$.none', n = '$.items[1].n', gone = '$.x.y'";
    for settings in [format!("{plain} }}"), format!("{plain}, count = '$.items.length()' }}")] {
        let output = sent_to("matched", &mut to_attributes(&settings), ORDER);
        let values = ["id", "note", "none", "n", "gone"].map(|name| output.attribute(name).unwrap());
        assert_eq!(values, ["7", "a\"é", "", "milk", ""]);
        assert_eq!(output.text(), ORDER);
    }
}

#[test]
fn a_missing_path_can_be_skipped_or_warned_of() {
    let mut skipping = to_attributes("properties.path_not_found_behavior = 'skip'\ndynamic.a = '$.x'");
    assert_eq!(sent_to("matched", &mut skipping, ORDER).attribute("a"), None);
    let mut warning = to_attributes("properties.path_not_found_behavior = 'warn'\ndynamic.a = '$.x'");
    assert_eq!(sent_to("matched", &mut warning, ORDER).attribute("a"), Some(""));
    assert!(warning.bulletins()[0].1.contains("$.x"));
}

#[test]
fn an_array_reaches_an_attribute_only_as_json() {
    assert_fails(&mut to_attributes("dynamic.a = '$.items'"), ORDER, "Set `return_type` to `json`");
    let settings = "properties = { destination = 'flowfile-attribute', return_type = 'json', \
        null_value_representation = 'the-string-null' }\ndynamic = { a = '$..n', b = '$.none' }";
    let output = sent_to("matched", &mut runner("EvaluateJsonPath", settings), ORDER);
    assert_eq!((output.attribute("a"), output.attribute("b")), (Some(r#"["tea","milk"]"#), Some("null")));
}

#[test]
fn the_content_becomes_the_result_or_is_unmatched() {
    let runner = &mut runner("EvaluateJsonPath", "dynamic.a = '$.items[0]'");
    assert_eq!(sent_to("matched", runner, ORDER).text(), r#"{"n":"tea"}"#);
    assert_eq!(sent_to("unmatched", runner, "{}").text(), "{}");
}

#[test]
fn faulty_settings_are_refused_by_name() {
    assert_refused("EvaluateJsonPath", "", "Add a property");
    assert_refused("EvaluateJsonPath", "dynamic = { a = '$.a', b = '$.b' }", "only one path");
    assert_refused("EvaluateJsonPath", "dynamic.a = '$.['", "a: not a valid JsonPath");
    assert_refused("EvaluateJsonPath", "dynamic.a = '$'\nproperties.return_type = 'xml'", "not `xml`");
    assert_refused("EvaluateJsonPath", "dynamic.uuid = '$'\nproperties.destination = 'flowfile-attribute'", "`uuid`");
}

//! A mistake in a program costs one FlowFile, and the next one passes.

use crate::support::{assert_fails, assert_refused, runner, sent_to};

const NO_HURRY: &str = "properties.time_limit = '5 min'";
const HURRY: &str = "properties.time_limit = '1 sec'";

fn array_of(items: usize) -> String {
    format!("[{}0]", "0,".repeat(items - 1))
}

#[test]
fn a_value_that_nests_once_for_each_item_fails() {
    let settings = format!("properties.filter = 'reduce .[] as $r ([]; [., $r])'\n{NO_HURRY}");
    let runner = &mut runner("JqTransformJSON", &settings);
    assert_fails(runner, array_of(100_000), "nests");
    assert_eq!(sent_to("success", runner, "[1]").text(), "[[],1]");
}

#[test]
fn a_filter_that_takes_too_much_memory_fails() {
    let settings = format!("properties.filter = '.s * .n'\nproperties.memory_limit = '20 MB'\n{NO_HURRY}");
    let runner = &mut runner("JqTransformJSON", &settings);
    // The first is granted by the system and grows, and the second is refused at once.
    for times in [1_000_000_000_u64, 1_000_000_000_000_000] {
        let document = format!(r#"{{"s": "abc", "n": {times}}}"#);
        assert_fails(runner, document, "memory limit of 20 MB. If it needs more, raise `memory_limit`");
    }
    assert_eq!(sent_to("success", runner, r#"{"s": "ab", "n": 2}"#).text(), r#""abab""#);
}

#[test]
fn the_document_itself_does_not_count_as_the_filters_memory() {
    let settings = format!("properties.filter = 'length'\nproperties.memory_limit = '5 MB'\n{NO_HURRY}");
    let document = format!("[{}0]", r#"{"name": "a few words", "price": 1234.5678},"#.repeat(100_000));
    assert_eq!(sent_to("success", &mut runner("JqTransformJSON", &settings), document).text(), "100001");
}

#[test]
fn a_nested_xpath_fails_at_its_time_limit() {
    let path = "count(//a[count(//a[count(//a[count(//a) > 0]) > 0]) > 0])";
    let runner = &mut runner("EvaluateXPath", &format!("dynamic.n = '{path}'\n{HURRY}"));
    assert_fails(runner, format!("<r>{}</r>", "<a/>".repeat(2000)), "time limit of 1 sec");
    assert_eq!(sent_to("matched", runner, "<a/>").text(), "1");
}

#[test]
fn a_schema_whose_alternatives_multiply_fails_at_its_time_limit() {
    let schema = r##"{"anyOf": [{"items": {"$ref": "#"}}, {"items": {"$ref": "#"}, "maxItems": 5}], "type": "array"}"##;
    let runner = &mut runner("ValidateJson", &format!("properties.json_schema = '{schema}'\n{HURRY}"));
    let document = format!("{}1{}", "[".repeat(100), "]".repeat(100));
    assert_fails(runner, document, "limit of");
    sent_to("valid", runner, "[[]]");
}

#[test]
fn a_json_path_whose_matches_multiply_fails_at_its_limit() {
    let document = format!("{}{}{}", "[".repeat(100), array_of(1000), "]".repeat(100));
    let limit = "properties.time_limit = '1 ms'";
    for (name, setting) in [("EvaluateJsonPath", "dynamic.a"), ("SplitJson", "properties.jsonpath_expression")] {
        let runner = &mut runner(name, &format!("{setting} = '$..*..*..*..*'\n{limit}"));
        assert_fails(runner, &document, "raise `time_limit`");
    }
}

#[test]
fn a_jolt_transform_fails_at_its_memory_limit() {
    let spec = r#"{"a[]": {"800000": 1}}"#;
    let steps = ["a", "b", "c", "d", "e"]
        .map(|key| format!(r#"{{"operation": "default", "spec": {}}}"#, spec.replace('a', key)));
    let spec = format!("[{}]", steps.join(","));
    let settings = format!(
        "properties.jolt_specification = '{spec}'\n\
         properties.memory_limit = '1 MB'\n{NO_HURRY}"
    );
    let runner = &mut runner("JoltTransformJSON", &settings);
    assert_fails(runner, "{}", "raise `memory_limit`");
}

#[test]
fn a_program_that_nests_without_end_is_refused() {
    let sum = format!("1{}", "\nor\n1".repeat(2_000_000));
    assert_refused("EvaluateXPath", &format!("dynamic.n = {sum:?}"), "to compile");
    let nested = format!("{}{{}}{}", r#"{"not":"#.repeat(100_000), "}".repeat(100_000));
    assert_refused("ValidateJson", &format!("properties.json_schema = '{nested}'"), "recursion limit");
}

#[test]
fn lines_keep_their_numbers_and_order_over_many_calls() {
    let settings = "properties.filter = '. + 1'\nproperties.json_source = 'json-lines'";
    let runner = &mut runner("JqTransformJSON", settings);
    let lines = |from: u32| (from..from + 30_000).map(|number| format!("{number}\n")).collect::<String>();
    assert!(sent_to("success", runner, lines(0)).text() == lines(1));
    assert_fails(runner, lines(0) + "\n{", "Line 30002: This is not valid JSON");
}

#[test]
fn lines_in_utf16_are_decoded_strictly() {
    let runner = &mut runner("JqTransformJSON", "properties.filter = '.'\nproperties.json_source = 'json-lines'");
    let utf16 = |unit: u16| [0xFEFF, 0x31, 0x0A, 0x22, unit, 0x22].map(u16::to_le_bytes).concat();
    assert_eq!(sent_to("success", runner, utf16(0xE9)).text(), "1\n\"é\"\n");
    assert_fails(runner, utf16(0xD800), "Line 2: The content is not UTF-16LE text");
}

#[test]
fn adding_a_field_changes_no_other_number() {
    let numbers = "[1234567890123456789,1.50,1.0,-0,-0.0,1e+400,0.12345678901234567890123]";
    for (name, settings) in [
        ("JqTransformJSON", "properties.filter = '.b = 1'"),
        (
            "JoltTransformJSON",
            "properties.jolt_transform = 'jolt-transform-default'\nproperties.jolt_specification = '{\"b\": 1}'",
        ),
    ] {
        let output = sent_to("success", &mut runner(name, settings), format!(r#"{{"a":{numbers}}}"#));
        assert_eq!(output.text(), format!(r#"{{"a":{numbers},"b":1}}"#), "{name}");
    }
}

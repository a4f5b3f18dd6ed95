use leat_sdk::testing::TestRunner;

use crate::support::{assert_fails, assert_refused, registry, runner, sent_to};

fn errors(runner: &mut TestRunner, content: &str) -> String {
    sent_to("invalid", runner, content).attributes["json.validation.errors"].clone()
}

#[test]
fn numbers_are_compared_with_every_digit() {
    let runner = &mut runner(
        "ValidateJson",
        r#"properties.json_schema = '{"maximum": 100000000000000000000, "multipleOf": 0.01}'"#,
    );
    sent_to("valid", runner, "19.99");
    assert!(errors(runner, "100000000000000000001").contains("maximum"));
}

#[test]
fn the_schemas_own_draft_comes_before_the_setting() {
    let body = r#""minimum": 1, "exclusiveMinimum": true"#;
    let declared =
        format!(r#"properties.json_schema = '{{"$schema": "http://json-schema.org/draft-04/schema#", {body}}}'"#);
    let chosen = format!("properties = {{ json_schema = '{{{body}}}', json_schema_version = 'draft-4' }}");
    for settings in [declared, chosen] {
        assert!(errors(&mut runner("ValidateJson", &settings), "1").contains("minimum"));
    }
    assert_refused("ValidateJson", &format!("properties.json_schema = '{{{body}}}'"), "/exclusiveMinimum");
}

#[test]
fn json_lines_are_reported_by_line() {
    let settings = r#"properties = { json_schema = '{"type": "object"}', input_format = 'json-lines', max_document_size = '1 KB' }"#;
    let runner = &mut runner("ValidateJson", settings);
    sent_to("valid", runner, "\u{FEFF}{}\r\n\r\n".to_owned() + &"{}\n".repeat(1000));
    assert_eq!(errors(runner, "{}\n\n1\n{}"), r#"Line 3: 1 is not of type "object""#);
    assert_eq!(errors(runner, &"1\n".repeat(99)).lines().count(), 20);
    assert_fails(runner, "{}\n{\n", "Line 2: This is not valid JSON");
    assert_fails(runner, format!("{{}}\n{}1", " ".repeat(2000)), "Line 2 is larger than");
}

#[test]
fn a_reference_to_a_file_is_not_followed() {
    let folder = tempfile::tempdir().unwrap();
    let other = folder.path().join("other.json");
    std::fs::write(&other, "{}").unwrap();
    let settings = format!(r#"properties.json_schema = '{{"$ref": "file://{}"}}'"#, other.display());
    assert_refused("ValidateJson", &settings, "other.json");
}

#[test]
fn a_schema_file_is_waited_for_and_followed_as_it_changes() {
    let folder = tempfile::tempdir().unwrap();
    let mut runner =
        TestRunner::in_folder(&registry(), "ValidateJson", "properties.json_schema = 's.json'", folder.path()).unwrap();
    assert!(runner.enqueue(&[], "1").run().unwrap_err().to_string().contains("s.json cannot be used"));
    assert_eq!(runner.queued(), 1);

    std::fs::write(folder.path().join("s.json"), "// Anything.\n{}").unwrap();
    runner.run().unwrap();
    assert_eq!(runner.take("valid").len(), 1);

    std::fs::write(folder.path().join("s.json"), r#"{"type": "string"}"#).unwrap();
    sent_to("invalid", &mut runner, "1");
}

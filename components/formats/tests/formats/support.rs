//! A service is written here as its type and then its properties: `CSVReader skip_lines = 1`,
//! with further properties on lines of their own.

use std::sync::LazyLock;

use leat_sdk::testing::TestRunner;
use leat_sdk::{FAILURE_REASON, Registry};

pub const CSV_IN: &str = "CSVReader";
pub const CSV_OUT: &str = "CSVRecordSetWriter";
pub const JSON_IN: &str = "JsonTreeReader";
pub const JSON_OUT: &str = "JsonRecordSetWriter";

pub fn registry() -> &'static Registry {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
        let mut registry = Registry::default();
        leat_formats::register(&mut registry);
        leat_tables::register(&mut registry);
        registry
    });
    &REGISTRY
}

pub fn service(id: &str, service: &str) -> String {
    let (name, properties) = service.split_once([' ', '\n']).unwrap_or((service, ""));
    format!("[services.{id}]\ntype = \"{name}\"\n[services.{id}.properties]\n{properties}\n")
}

/// `own` are the processor's further lines, and may end in further services.
pub fn settings(reader: &str, writer: &str, own: &str) -> String {
    let formats = "properties.record_reader = 'reader'\nproperties.record_writer = 'writer'";
    format!("{formats}\n{own}\n{}{}", service("reader", reader), service("writer", writer))
}

pub fn runner(processor: &str, reader: &str, writer: &str, own: &str) -> TestRunner {
    TestRunner::new(registry(), processor, &settings(reader, writer, own)).unwrap()
}

pub fn refusal(processor: &str, reader: &str, writer: &str, own: &str) -> String {
    TestRunner::new(registry(), processor, &settings(reader, writer, own)).err().expect("it was accepted").message
}

/// The properties that give a service a schema of these fields.
pub fn with_schema(service: &str, fields: &str) -> String {
    let schema = format!(r#"{{"type":"record","name":"R","fields":[{fields}]}}"#);
    format!("{service}\nschema_access_strategy = 'schema-text-property'\nschema_text = '''{schema}'''")
}

/// What goes to `success`, or the reason for `failure`, which must get the input as it was.
pub fn outcome(runner: &mut TestRunner, input: impl AsRef<[u8]>) -> Result<Vec<u8>, String> {
    runner.enqueue(&[], &input).run().unwrap();
    let Some(failed) = runner.take("failure").pop() else {
        return Ok(runner.take("success").remove(0).content);
    };
    assert!(failed.content == input.as_ref() && runner.take("success").is_empty());
    Err(failed.attribute(FAILURE_REASON).unwrap().into())
}

pub fn convert_bytes(reader: &str, writer: &str, input: impl AsRef<[u8]>) -> Result<Vec<u8>, String> {
    outcome(&mut runner("ConvertRecord", reader, writer, ""), input)
}

pub fn convert(reader: &str, writer: &str, input: impl AsRef<[u8]>) -> String {
    String::from_utf8(convert_bytes(reader, writer, input).unwrap()).unwrap()
}

pub fn read(reader: &str, input: impl AsRef<[u8]>) -> String {
    convert(reader, JSON_OUT, input)
}

#[track_caller]
pub fn assert_unreadable(reader: &str, input: impl AsRef<[u8]>, parts: &[&str]) {
    let reason = convert_bytes(reader, JSON_OUT, input).map(|json| String::from_utf8(json).unwrap()).unwrap_err();
    assert!(parts.iter().all(|part| reason.contains(part)), "{reason}");
}

pub fn texts(runner: &mut TestRunner, relationship: &str) -> Vec<String> {
    runner.take(relationship).iter().map(|output| output.text().into()).collect()
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

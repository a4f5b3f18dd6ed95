use std::sync::Arc;

use leat_codec::service::{DateSettings, Decoder, SchemaSettings, character_set, reader};
use leat_codec::strategies;
use leat_codec::text::TextInput;
use leat_expr::Attributes;
use leat_record::{
    Charset, DateFormats, Input, InvalidBytes, Position, Record, RecordReader, RecordStream, Result, Schema, Value,
};
use leat_sdk::{ConfigError, Service, Setup, Spec};
use schemars::JsonSchema;
use serde::Deserialize;

use super::stream::{JsonStream, SIZE_HINT};
use crate::example::example;

strategies!(Strategy {
    /// Each record has the fields and the types that its JSON has.
    InferSchema,
});

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum StartingField {
    /// At the top: objects one after another, or an array of them.
    RootNode,
    /// In the field `starting_field_name`, at any depth. The rest is left out.
    NestedField,
}

/// Reads JSON: one object, an array of objects, or JSON Lines.
///
/// Numbers keep every digit, and fields their order. Text stays text unless it is in one of the
/// date formats that are set.
#[derive(Deserialize, JsonSchema)]
pub struct JsonTreeReader {
    /// Where the records are.
    #[schemars(extend("default" = "root-node"))]
    starting_field_strategy: StartingField,
    /// The field that holds the records, for `nested-field`.
    starting_field_name: Option<String>,
    /// Where the names and types of the fields come from.
    #[schemars(extend("default" = "infer-schema"))]
    schema_access_strategy: Strategy,
    #[serde(flatten)]
    schema: SchemaSettings,
    /// The character set of the text. A byte order mark overrides it.
    #[schemars(extend("default" = "UTF-8", "advanced" = true))]
    character_set: String,
    /// What happens to bytes that are not valid in the character set.
    #[schemars(extend("default" = "fail", "advanced" = true))]
    invalid_bytes: InvalidBytes,
    #[serde(flatten)]
    dates: DateSettings,
}

impl Service for JsonTreeReader {
    type Provides = dyn RecordReader;

    fn spec() -> Spec {
        let reader = r#"
            type = "JsonTreeReader"
            properties.starting_field_strategy = "nested-field"
            properties.starting_field_name = "items""#;
        Spec::service("JsonTreeReader").example(
            example("Read the records inside a reply", reader, crate::csv::WRITER)
                .input(&[], r#"{"page":1,"items":[{"id":1234567890123456789},{"id":2}]}"#)
                .output("success", &[], "id\n1234567890123456789\n2\n"),
        )
    }

    fn build(self, setup: &mut Setup) -> Result<Arc<dyn RecordReader>, ConfigError> {
        let starting_field = self.starting_field_name.filter(|name| !name.is_empty());
        if starting_field.is_some() != (self.starting_field_strategy == StartingField::NestedField) {
            let message = "`starting_field_name` and the `starting_field_strategy` \"nested-field\" go together. Set both or neither.";
            return Err(ConfigError::property("starting_field_name", message));
        }
        let dates = self.dates.build()?;
        let schema = self.schema.build(self.schema_access_strategy, dates.clone(), setup)?;
        let recognizes =
            !schema.is_set() && [&dates.date, &dates.time, &dates.timestamp].iter().any(|pattern| pattern.is_some());
        let decoder = JsonDecoder {
            starting_field,
            encoding: character_set(&self.character_set)?,
            invalid_bytes: self.invalid_bytes,
            dates: recognizes.then_some(dates),
        };
        Ok(reader(decoder, schema))
    }
}

struct JsonDecoder {
    starting_field: Option<String>,
    encoding: Charset,
    invalid_bytes: InvalidBytes,
    dates: Option<DateFormats>,
}

impl Decoder for JsonDecoder {
    fn decode(&self, input: Box<dyn Input>, _: Option<&Schema>, _: &dyn Attributes) -> Result<Box<dyn RecordStream>> {
        let text = TextInput::new(input, self.encoding, self.invalid_bytes, SIZE_HINT);
        let stream = JsonStream::new(text, self.starting_field.clone());
        Ok(match &self.dates {
            Some(dates) => Box::new(WithDates(stream, dates.clone())),
            None => Box::new(stream),
        })
    }
}

struct WithDates(JsonStream, DateFormats);

impl RecordStream for WithDates {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        self.0.read(record).inspect(|_| recognize_dates(record.values_mut(), &self.1))
    }

    fn position(&self) -> Position {
        self.0.position()
    }
}

fn recognize_dates(values: &mut [Value], dates: &DateFormats) {
    for value in values {
        match value {
            Value::Text(text) => {
                if let Some(date) = dates.recognize(text) {
                    *value = date;
                }
            }
            Value::Array(items) => recognize_dates(items, dates),
            Value::Record(record) => recognize_dates(record.values_mut(), dates),
            _ => {}
        }
    }
}

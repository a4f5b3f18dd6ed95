use std::sync::Arc;

use leat_codec::service::{DateSettings, Encoder, Needs, Nulls, WrittenSchema, writer};
use leat_codec::text::TextOutput;
use leat_expr::Attributes;
use leat_record::json::Style;
use leat_record::{Charset, Output, Record, RecordSink, RecordWriter, Result, Schema};
use leat_sdk::{ConfigError, Service, Setup, Spec};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::example::example;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Grouping {
    /// One array of all the records.
    OutputArray,
    /// JSON Lines: one record a line.
    OutputOneline,
}

/// Writes JSON or JSON Lines in UTF-8.
///
/// Each record is written with the fields that it has, and each number as it was read.
#[derive(Deserialize, JsonSchema)]
pub struct JsonRecordSetWriter {
    /// How the records are put together.
    #[schemars(extend("default" = "output-array"))]
    output_grouping: Grouping,
    /// Indents the JSON, with each field on its own line.
    #[schemars(extend("default" = false))]
    pretty_print_json: bool,
    /// What is written for null.
    #[schemars(extend("default" = "never-suppress"))]
    suppress_null_values: Nulls,
    #[serde(flatten)]
    schema: WrittenSchema,
    #[serde(flatten)]
    dates: DateSettings,
}

impl Service for JsonRecordSetWriter {
    type Provides = dyn RecordWriter;

    fn spec() -> Spec {
        let writer = r#"
            type = "JsonRecordSetWriter"
            properties.output_grouping = "output-oneline"
            properties.suppress_null_values = "always-suppress""#;
        Spec::service("JsonRecordSetWriter").example(
            example("Write JSON Lines without nulls", crate::csv::READER, writer)
                .input(&[], "id,note\n1,\n2,late\n")
                .output("success", &[("mime.type", "application/json")], "{\"id\":1}\n{\"id\":2,\"note\":\"late\"}\n"),
        )
    }

    fn build(self, setup: &mut Setup) -> Result<Arc<dyn RecordWriter>, ConfigError> {
        let as_array = self.output_grouping == Grouping::OutputArray;
        if self.pretty_print_json && !as_array {
            return Err(ConfigError::property(
                "pretty_print_json",
                "One record a line cannot be indented. Turn this off.",
            ));
        }
        let omit_nulls = self.suppress_null_values == Nulls::AlwaysSuppress;
        let style = Style { pretty: self.pretty_print_json, omit_nulls, dates: self.dates.build()? };
        let (schema, announce) = self.schema.build(style.dates.clone(), setup)?;
        Ok(writer(JsonEncoder { style: style.into(), as_array }, schema, announce))
    }
}

struct JsonEncoder {
    style: Arc<Style>,
    as_array: bool,
}

impl Encoder for JsonEncoder {
    const NEEDS: Needs = Needs::Nothing;

    fn encode(&self, output: Output, _: Arc<Schema>, _: &dyn Attributes) -> Result<Box<dyn RecordSink>> {
        let mut output = TextOutput::new(output, Charset::UTF_8);
        output.text.extend(self.as_array.then_some('['));
        Ok(Box::new(JsonSink { output, style: self.style.clone(), in_array: self.as_array.then_some(0) }))
    }
}

struct JsonSink {
    output: TextOutput,
    style: Arc<Style>,
    /// How many records the array has, if there is one.
    in_array: Option<usize>,
}

impl RecordSink for JsonSink {
    fn write(&mut self, record: &Record) -> Result<()> {
        let text = &mut self.output.text;
        if let Some(count) = &mut self.in_array {
            self.style.start_item(*count, 1, text);
            self.style.write_record(record, 1, text);
            *count += 1;
        } else {
            self.style.write_record(record, 0, text);
            text.push('\n');
        }
        self.output.end_record()
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<(&'static str, String)>> {
        if let Some(count) = self.in_array {
            self.style.close(']', count, 0, &mut self.output.text);
        }
        self.output.finish().map(|()| vec![("mime.type", "application/json".into())])
    }
}

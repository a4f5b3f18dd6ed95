use jsonschema::{Draft, Validator};
use leat_expr::Expression;
use leat_sdk::{
    Category, Component, ConfigError, EventProcessor, Example, FlowFile, Processor, Result, Setup, Shape, Spec,
    Transaction,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::definition::Definition;
use crate::json::{self, SizeLimit};

const ERRORS: &str = "json.validation.errors";
const MAX_ERRORS: usize = 20;
const MAX_ERROR_BYTES: usize = 300;

/// Checks JSON content against a JSON Schema.
///
/// A `$ref` can only point within the schema: nothing is fetched from a file or the network.
#[derive(Deserialize, JsonSchema)]
pub struct ValidateJson {
    /// The schema, or the path of a file that holds it. It may have comments.
    #[schemars(extend("format" = "json"))]
    json_schema: String,
    /// The draft, for a schema that names none in `$schema`.
    #[schemars(extend("default" = "draft-2020-12"))]
    json_schema_version: Version,
    /// How the content holds its documents.
    #[schemars(extend("default" = "flow-file"))]
    input_format: InputFormat,
    max_document_size: SizeLimit,
}

#[derive(Deserialize, JsonSchema)]
enum Version {
    #[serde(rename = "draft-4")]
    Four,
    #[serde(rename = "draft-6")]
    Six,
    #[serde(rename = "draft-7")]
    Seven,
    #[serde(rename = "draft-2019-09")]
    Of2019,
    #[serde(rename = "draft-2020-12")]
    Of2020,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum InputFormat {
    /// One document.
    FlowFile,
    /// One document a line, streamed. One invalid line makes the FlowFile invalid.
    JsonLines,
}

impl Component for ValidateJson {
    fn spec() -> Spec {
        let settings =
            r#"properties.json_schema = '{"properties": {"age": {"type": "integer"}}, "required": ["age"]}'"#;
        let example = Example::new("Require a whole number", settings)
            .input(&[], r#"{"age": 36}"#)
            .input(&[], r#"{"age": "old"}"#)
            .output("valid", &[], r#"{"age": 36}"#)
            .output("invalid", &[(ERRORS, r#"/age: "old" is not of type "integer""#)], r#"{"age": "old"}"#);
        Spec::new("ValidateJson", Category::Route, Shape::Event)
            .relationship("valid", "The content fits the schema.")
            .relationship("invalid", "The content is JSON, and does not fit.")
            .parks("failure", "The content is not JSON.")
            .writes(ERRORS, "Where and why it does not fit: the first 20 reasons.")
            .side_effect_free()
            .example(example)
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let draft = match self.json_schema_version {
            Version::Four => Draft::Draft4,
            Version::Six => Draft::Draft6,
            Version::Seven => Draft::Draft7,
            Version::Of2019 => Draft::Draft201909,
            Version::Of2020 => Draft::Draft202012,
        };
        let compile = move |schema: &Value| {
            let options = jsonschema::options().offline();
            let options = if schema.get("$schema").is_some() { options } else { options.with_draft(draft) };
            options.build(schema).map_err(|error| describe(&error))
        };
        let schema = Definition::new(&Expression::literal(&self.json_schema), setup, compile)
            .map_err(|cause| ConfigError::property("json_schema", format!("The schema cannot be used: {cause}")))?;
        Ok(Processor::event(Checker { settings: self, schema }))
    }
}

struct Checker {
    settings: ValidateJson,
    schema: Definition<Validator>,
}

impl EventProcessor for Checker {
    fn process(&self, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let (schema, limit) = (self.schema.get(&flowfile)?, self.settings.max_document_size);
        let mut reasons = Vec::new();
        let mut check = |line: Option<usize>, document: Value| {
            if reasons.len() < MAX_ERRORS && !schema.is_valid(&document) {
                let place = line.map(|number| format!("Line {number}: ")).unwrap_or_default();
                let errors = schema.iter_errors(&document).take(MAX_ERRORS - reasons.len());
                reasons.extend(errors.map(|error| format!("{place}{}", describe(&error))));
            }
            Ok(())
        };
        match self.settings.input_format {
            InputFormat::FlowFile => check(None, json::parse(&json::text(&limit.read(&flowfile, tx)?)?)?)?,
            InputFormat::JsonLines => {
                limit.for_each_line(&flowfile, tx, |line, document| check(Some(line), document))?
            }
        }
        if reasons.is_empty() {
            return tx.send(flowfile, "valid");
        }
        flowfile.set(ERRORS, reasons.join("\n"));
        tx.send(flowfile, "invalid")
    }
}

fn describe(error: &jsonschema::ValidationError) -> String {
    let mut reason = error.to_string();
    if reason.len() > MAX_ERROR_BYTES {
        reason = error.masked().to_string();
        reason.truncate(reason.floor_char_boundary(MAX_ERROR_BYTES));
    }
    match error.instance_path().as_str() {
        "" => reason,
        path => format!("{path}: {reason}"),
    }
}

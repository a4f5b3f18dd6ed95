use leat_sdk::{
    Category, Component, ConfigError, Error, EventProcessor, Example, FlowFile, Processor, Result, Setup, Shape, Spec,
    TimeSpan, Transaction,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::jq::Program;
use crate::json;
use crate::rewrite::{JSON, JSON_LINES, Rewrite};

/// Reshapes JSON with a jq filter.
///
/// The dialect is that of jaq. Each result goes on a line of its own, and no result gives empty
/// content. `$attributes` holds the FlowFile's attributes, as in `$attributes.filename`. A filter
/// cannot reach files, the environment or other FlowFiles.
///
/// A number that is copied keeps every digit. Arithmetic is exact on whole numbers of any size, and
/// in doubles otherwise. The results for one document may be as large as the document may be. There
/// is no limit on the memory that a filter uses on the way.
#[derive(Deserialize, JsonSchema)]
pub struct JqTransformJson {
    /// The filter, such as `.items[] | select(.price > 10)`, of up to 16,000 bytes.
    #[schemars(extend("format" = "jq"))]
    filter: String,
    /// Writes a string without its quotes, as `jq -r` does.
    #[serde(default)]
    raw_output: bool,
    #[serde(flatten)]
    rewrite: Rewrite,
    /// The longest that the filter may run on one document.
    #[schemars(extend("default" = "10 sec", "advanced" = true))]
    time_limit: TimeSpan,
}

impl Component for JqTransformJson {
    fn spec() -> Spec {
        let settings =
            "properties.filter = '{file: $attributes.filename, dear: [.items[] | select(.price > 10) | .name]}'";
        let example = Example::new("List the dear items", settings)
            .input(
                &[("filename", "a.json")],
                r#"{"items": [{"name": "tea", "price": 3}, {"name": "pot", "price": 25}]}"#,
            )
            .output("success", &[("mime.type", JSON)], r#"{"file":"a.json","dear":["pot"]}"#);
        Rewrite::describe(Spec::new("JqTransformJSON", Category::Transform, Shape::Event)).example(example)
    }

    fn build(self, _: &mut Setup) -> Result<Processor, ConfigError> {
        self.rewrite.check()?;
        let program = Program::new(&self.filter)
            .map_err(|cause| ConfigError::property("filter", format!("The filter cannot be used: {cause}.")))?;
        Ok(Processor::event(Transformer { settings: self, program }))
    }
}

struct Transformer {
    settings: JqTransformJson,
    program: Program,
}

impl EventProcessor for Transformer {
    fn process(&self, flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let JqTransformJson { raw_output, ref rewrite, time_limit, .. } = self.settings;
        let bound = self.program.with_attributes(flowfile.attributes());
        rewrite.run(flowfile, tx, |document| {
            let (mut lines, mut bytes) = (Vec::new(), 0);
            let collect = |result: Value| {
                let line = match result {
                    Value::String(text) if raw_output => text,
                    other => json::to_string(&other, rewrite.is_pretty()),
                };
                bytes += line.len() as u64 + 1;
                lines.push(line);
                if bytes > rewrite.limit().0.0 {
                    Err(rewrite.limit().exceeded("The result").to_string())
                } else {
                    Ok(())
                }
            };
            bound
                .run(document, time_limit.0, collect)
                .map_err(|cause| Error::data(format!("The filter failed: {cause}")))?;
            let mime = match lines.len() {
                _ if raw_output => "text/plain",
                1 => JSON,
                _ => JSON_LINES,
            };
            Ok((lines, mime))
        })
    }
}

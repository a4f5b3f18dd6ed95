//! What JoltTransformJSON and JqTransformJSON have in common: where documents come from and go.

use std::io::Write;

use leat_sdk::{ConfigError, Error, FlowFile, Result, Spec, Transaction};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::json::{self, SizeLimit};

#[derive(Deserialize, JsonSchema)]
pub struct Rewrite {
    /// Where the JSON is. The result takes its place.
    #[schemars(extend("default" = "flow-file"))]
    json_source: Source,
    /// The attribute that holds the JSON, if that is the source.
    json_source_attribute: Option<String>,
    /// Indents the result, unless the source is JSON Lines.
    #[serde(default)]
    pretty_print: bool,
    max_document_size: SizeLimit,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Source {
    /// The content, as one document.
    FlowFile,
    /// The content, as one document a line. It is streamed.
    JsonLines,
    /// An attribute.
    Attribute,
}

/// What one document became: lines of text, and the MIME type that they have together.
pub type Rewritten = (Vec<String>, &'static str);

pub const JSON: &str = "application/json";
pub const JSON_LINES: &str = "application/jsonl";

impl Rewrite {
    pub fn describe(spec: Spec) -> Spec {
        spec.relationship("success", "The FlowFile with the result.")
            .parks("failure", "The source is not JSON, or cannot be transformed.")
            .writes("mime.type", "The kind of the new content, such as `application/json`.")
            .side_effect_free()
    }

    pub fn check(&self) -> Result<(), ConfigError> {
        let message =
            match (self.json_source == Source::Attribute, self.json_source_attribute.as_deref().unwrap_or_default()) {
                (true, "") => "Name the attribute that holds the JSON.",
                (true, _) | (false, "") => return Ok(()),
                (false, _) => "This is only read if JSON source is `attribute`. Set that, or remove this.",
            };
        Err(ConfigError::property("json_source_attribute", message))
    }

    pub fn is_pretty(&self) -> bool {
        self.pretty_print && self.json_source != Source::JsonLines
    }

    pub fn limit(&self) -> SizeLimit {
        self.max_document_size
    }

    pub fn run(
        &self,
        mut flowfile: FlowFile,
        tx: &mut Transaction,
        change: impl Fn(Value) -> Result<Rewritten>,
    ) -> Result<()> {
        let whole =
            |bytes: &[u8]| change(json::parse(&json::text(bytes)?)?).map(|(lines, mime)| (lines.join("\n"), mime));
        match self.json_source {
            Source::Attribute => {
                let name = self.json_source_attribute.as_deref().unwrap_or_default();
                let text = flowfile
                    .attribute(name)
                    .ok_or_else(|| Error::data(format!("The attribute `{name}` is missing.")))?;
                let (result, _) = whole(text.as_bytes())?;
                flowfile.set(name, result);
            }
            Source::FlowFile => {
                let (result, mime) = whole(&self.max_document_size.read(&flowfile, tx)?)?;
                flowfile.set_content(tx.write_all(result.as_bytes())?);
                flowfile.set("mime.type", mime);
            }
            Source::JsonLines => {
                let (mut writer, mut mime) = (tx.writer(), JSON_LINES);
                self.max_document_size.for_each_line(&flowfile, tx, |_, document| {
                    let (lines, kind) = change(document)?;
                    mime = if kind == JSON { mime } else { kind };
                    Ok(lines.iter().try_for_each(|line| writeln!(writer, "{line}"))?)
                })?;
                flowfile.set_content(writer.finish()?);
                flowfile.set("mime.type", mime);
            }
        }
        tx.send(flowfile, "success")
    }
}

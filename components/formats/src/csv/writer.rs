use std::sync::Arc;

use leat_codec::csv::{CsvFormat, Dialect, DialectSettings, VaryingDialect};
use leat_codec::service::{DateSettings, Encoder, Needs, WrittenSchema, unescape, writer};
use leat_codec::text::TextOutput;
use leat_expr::Attributes;
use leat_record::{
    DateFormats, Error, Names, Output, Record, RecordSink, RecordWriter, Result, Schema, Value, excerpt,
};
use leat_sdk::{ConfigError, Service, Setup, Spec};
use schemars::JsonSchema;
use serde::Deserialize;

use super::WRITER;
use crate::example::example;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum QuoteMode {
    /// Only the fields that need it.
    Minimal,
    /// Every field.
    All,
    /// Every field that is not a number.
    NonNumeric,
    /// No field. One that needs quotes is escaped, or is an error.
    None,
}

/// Writes CSV, with a column for every field that any record has.
///
/// A nested record or an array is written as JSON, and bytes as base64.
#[derive(Deserialize, JsonSchema)]
pub struct CsvRecordSetWriter {
    #[serde(flatten)]
    dialect: DialectSettings,
    /// Writes the names of the fields first.
    #[schemars(extend("default" = true))]
    include_header_line: bool,
    /// Puts `'` before text that a spreadsheet would run as a formula, such as `=1+1`.
    #[schemars(extend("default" = true))]
    escape_formulas: bool,
    /// Which fields are put in quotes.
    #[schemars(extend("default" = "minimal", "advanced" = true))]
    quote_mode: QuoteMode,
    /// What ends a record, such as `\r\n`. If not set, `\n`, or what `csv_format` says.
    #[schemars(extend("advanced" = true))]
    record_separator: Option<String>,
    /// Text to write for null. If not set, nothing.
    #[schemars(extend("advanced" = true))]
    null_string: Option<String>,
    /// Writes a separator after the last field too.
    #[schemars(extend("default" = false, "advanced" = true))]
    include_trailing_delimiter: bool,
    /// Removes white space around each value.
    #[schemars(extend("default" = false, "advanced" = true))]
    trim_fields: bool,
    #[serde(flatten)]
    schema: WrittenSchema,
    #[serde(flatten)]
    dates: DateSettings,
}

impl Service for CsvRecordSetWriter {
    type Provides = dyn RecordWriter;

    fn spec() -> Spec {
        Spec::service("CSVRecordSetWriter").example(
            example("Write records that differ in their fields", crate::json::READER, WRITER)
                .input(&[], "{\"id\":1}\n{\"id\":2,\"note\":\"late, damp\"}\n")
                .output("success", &[("mime.type", "text/csv")], "id,note\n1,\n2,\"late, damp\"\n"),
        )
    }

    fn build(self, setup: &mut Setup) -> Result<Arc<dyn RecordWriter>, ConfigError> {
        let usual_end = if self.dialect.csv_format == CsvFormat::Custom { "\n" } else { "\r\n" };
        let style = Style {
            header: self.include_header_line,
            escape_formulas: self.escape_formulas,
            quote_mode: self.quote_mode,
            row_end: unescape(self.record_separator.as_deref().filter(|end| !end.is_empty()).unwrap_or(usual_end)),
            null: self.null_string.unwrap_or_default(),
            trailing_separator: self.include_trailing_delimiter,
            trim: self.trim_fields,
            dates: self.dates.build()?,
        };
        let (schema, announce) = self.schema.build(style.dates.clone(), setup)?;
        Ok(writer(CsvEncoder { dialect: self.dialect.build()?, style: style.into() }, schema, announce))
    }
}

struct Style {
    header: bool,
    escape_formulas: bool,
    quote_mode: QuoteMode,
    row_end: String,
    null: String,
    trailing_separator: bool,
    trim: bool,
    dates: DateFormats,
}

struct CsvEncoder {
    dialect: VaryingDialect,
    style: Arc<Style>,
}

impl Encoder for CsvEncoder {
    const NEEDS: Needs = Needs::Names;

    fn encode(&self, output: Output, schema: Arc<Schema>, attributes: &dyn Attributes) -> Result<Box<dyn RecordSink>> {
        let mut dialect = self.dialect.resolve(attributes)?;
        if dialect.separator.is_empty() {
            dialect.separator = ",".into();
        }
        let mut special = [false; 256];
        let starts = [&dialect.separator, &self.style.row_end].map(|text| text.bytes().next());
        for byte in [Some(b'\n'), Some(b'\r'), dialect.quote, dialect.escape].into_iter().chain(starts).flatten() {
            special[usize::from(byte)] = true;
        }
        let output = TextOutput::new(output, self.dialect.encoding);
        let mut sink = CsvSink { output, dialect, special, style: self.style.clone(), columns: schema.names().clone() };
        if self.style.header && !schema.fields().is_empty() {
            sink.row(&schema.names().iter().cloned().map(Value::Text).collect::<Vec<_>>())?;
        }
        Ok(Box::new(sink))
    }
}

struct CsvSink {
    output: TextOutput,
    dialect: Dialect,
    /// The bytes that keep a field from being written bare.
    special: [bool; 256],
    style: Arc<Style>,
    columns: Names,
}

impl RecordSink for CsvSink {
    fn write(&mut self, record: &Record) -> Result<()> {
        if *record.names() == self.columns {
            return self.row(record.values());
        }
        let mut values = vec![&Value::Null; self.columns.len()];
        for (name, value) in record.iter() {
            let at = self.columns.position(name);
            values[at.ok_or_else(|| Error::data(format!("the field {} has no column", excerpt(name))))?] = value;
        }
        self.row(values)
    }

    fn finish(self: Box<Self>) -> Result<Vec<(&'static str, String)>> {
        self.output.finish().map(|()| vec![("mime.type", "text/csv".into())])
    }
}

impl CsvSink {
    fn row<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>) -> Result<()> {
        let start = self.output.text.len();
        let mut is_blank = true;
        for (at, value) in values.into_iter().enumerate() {
            if at > 0 {
                self.output.text.push_str(&self.dialect.separator);
            }
            let before = self.output.text.len();
            self.field(value, at == 0)?;
            is_blank &= self.output.text.len() == before;
        }
        // A reader would skip it as an empty row.
        if let Some(quote) = self.dialect.quote.filter(|_| is_blank) {
            self.output.text.insert_str(start, &char::from(quote).to_string().repeat(2));
        }
        if self.style.trailing_separator {
            self.output.text.push_str(&self.dialect.separator);
        }
        self.output.text.push_str(&self.style.row_end);
        self.output.end_record()
    }

    fn field(&mut self, value: &Value, is_first: bool) -> Result<()> {
        let style = &self.style;
        let dialect = &self.dialect;
        let out = &mut self.output.text;
        if value.is_null() {
            out.push_str(&style.null);
            return Ok(());
        }
        let text = style.dates.to_text(value);
        let text = if style.trim { text.trim() } else { &text };
        let is_special = |text: &str| text.bytes().any(|byte| self.special[usize::from(byte)]);
        let is_comment = is_first && dialect.comment.is_some() && text.bytes().next() == dialect.comment;
        let quote = dialect.quote.map(char::from).filter(|_| match style.quote_mode {
            QuoteMode::All => true,
            QuoteMode::NonNumeric if !value.is_number() => true,
            QuoteMode::None => false,
            _ => is_special(text) || is_comment || text.trim().len() < text.len(),
        });
        out.extend(quote);
        if style.escape_formulas && value.as_str().is_some() && is_formula(text) {
            out.push('\'');
        }
        if is_special(text) {
            escape(text, quote, dialect, out)?;
        } else {
            out.push_str(text);
        }
        out.extend(quote);
        Ok(())
    }
}

fn escape(text: &str, quote: Option<char>, dialect: &Dialect, out: &mut String) -> Result<()> {
    let escape = dialect.escape.map(char::from);
    for (at, character) in text.char_indices() {
        let ends_field = matches!(character, '\n' | '\r')
            || text[at..].starts_with(&dialect.separator)
            || (at == 0 && Some(character) == dialect.quote.map(char::from));
        if Some(character) == quote {
            out.push(character);
        } else if Some(character) == escape || (quote.is_none() && ends_field) {
            out.push(escape.ok_or_else(|| {
                Error::data(format!("{} needs quotes; change `quote_mode`, or set `escape_character`", excerpt(text)))
            })?);
        }
        out.push(character);
    }
    Ok(())
}

/// A sign or an @ starts a formula only with an operator or a call after it, so that telephone
/// numbers, negative amounts and handles stay as they are.
fn is_formula(text: &str) -> bool {
    match text.trim_start().as_bytes() {
        [b'=', _, ..] => true,
        [b'+' | b'-' | b'@', rest @ ..] => {
            rest.iter().any(|byte| b"+*=|!&^".contains(byte))
                || (rest.contains(&b'(') && rest.iter().any(u8::is_ascii_alphabetic))
        }
        _ => false,
    }
}

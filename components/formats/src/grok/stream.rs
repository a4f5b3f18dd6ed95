use std::sync::Arc;

use encoding_rs::Encoding;
use leat_codec::service::Decoder;
use leat_codec::text::TextInput;
use leat_expr::Attributes;
use leat_record::limits::{self, MAX_RECORD_BYTES};
use leat_record::{
    Conformer, Error, Input, InvalidBytes, Names, Position, Record, RecordStream, Result, Schema, Type, Value, excerpt,
};

use super::NoMatch;
use super::compile::Grok;

pub const STACK_TRACE: &str = "stackTrace";
pub const RAW: &str = "_raw";

pub struct GrokDecoder(pub Arc<Parser>);

pub struct Parser {
    pub expressions: Vec<Grok>,
    /// Ends in [`STACK_TRACE`] and [`RAW`].
    pub schema: Arc<Schema>,
    pub no_match: NoMatch,
    pub encoding: &'static Encoding,
    pub invalid_bytes: InvalidBytes,
}

impl Decoder for GrokDecoder {
    fn decode(
        &self,
        input: Box<dyn Input>,
        given: Option<&Schema>,
        _: &dyn Attributes,
    ) -> Result<Box<dyn RecordStream>> {
        let parser = &self.0;
        // A given schema need not list the two fields that the reader adds.
        let is_kept =
            |name: &str| given.is_none_or(|schema| schema.field(name).is_some() || ![STACK_TRACE, RAW].contains(&name));
        let names = Names::new(parser.schema.names().iter().filter(|name| is_kept(name)).cloned().collect());
        Ok(Box::new(GrokStream {
            text: TextInput::new(input, parser.encoding, parser.invalid_bytes, "a line must end before that"),
            parser: parser.clone(),
            names: names.unwrap_or_default(),
            lines_read: 0,
            ahead: None,
            line: 0,
        }))
    }
}

/// A record that further lines may still add to.
struct Entry {
    line: u64,
    /// One for each field of the parser's schema.
    values: Vec<Value>,
    /// The field that takes further lines.
    last_text: Option<usize>,
}

impl Parser {
    fn entry(&self, text: &str, line: u64) -> Result<Option<Entry>> {
        let mut entry = Entry { line, values: vec![Value::Null; self.schema.fields().len()], last_text: None };
        entry.values[self.schema.fields().len() - 1] = text.into();
        for grok in &self.expressions {
            let Some(groups) = grok.regex.captures(text).map_err(Error::data)? else {
                continue;
            };
            for (capture, found) in
                grok.captures.iter().filter_map(|capture| Some((capture, groups.get(capture.group)?)))
            {
                let at = self.schema.names().position(&capture.field).unwrap_or_default();
                if !entry.values[at].is_null() {
                    return Err(Error::data(format!(
                        "the field `{}` is matched twice; give one of them another name",
                        capture.field
                    )));
                }
                entry.values[at] = found.into();
                if capture.kind == Type::String {
                    entry.last_text = Some(at);
                } else if !Conformer::default().convert(&mut entry.values[at], &capture.kind) {
                    return Err(Error::data(format!(
                        "the field `{}` is {}, not of type {}",
                        capture.field,
                        excerpt(found),
                        capture.kind
                    )));
                }
            }
            return Ok(Some(entry));
        }
        Ok((self.no_match == NoMatch::RawLine && !text.trim().is_empty()).then_some(entry))
    }
}

impl Entry {
    fn append(&mut self, line: &str) -> Result<()> {
        let trace = self.values.len() - 2;
        let raw = self.values.len() - 1;
        let in_trace = !self.values[trace].is_null() || starts_stack_trace(line);
        for at in [self.last_text.filter(|_| !in_trace).unwrap_or(trace), raw] {
            match &mut self.values[at] {
                Value::Text(text) if text.len() > MAX_RECORD_BYTES => {
                    return Err(
                        limits::too_large("the lines after it match no expression").at(Position::Line(self.line))
                    );
                }
                Value::Text(text) => text.extend(["\n", line]),
                empty => *empty = line.into(),
            }
        }
        Ok(())
    }
}

fn starts_stack_trace(line: &str) -> bool {
    let thrown = line.split([':', ' ']).next().unwrap_or_default();
    (thrown.contains('.') && ["Exception", "Error", "Throwable"].iter().any(|end| thrown.ends_with(end)))
        || (line.starts_with([' ', '\t']) && line.trim_start().starts_with("at "))
        || ["Caused by: ", "Traceback (most recent call last)"].iter().any(|start| line.starts_with(start))
}

struct GrokStream {
    text: TextInput<Box<dyn Input>>,
    parser: Arc<Parser>,
    names: Names,
    lines_read: u64,
    /// The entry whose first line ended the one before.
    ahead: Option<Entry>,
    line: u64,
}

impl GrokStream {
    fn next_entry(&mut self) -> Result<Option<Entry>> {
        loop {
            self.text.start_record();
            let Some(text) = self.text.line()? else {
                return Ok(self.ahead.take());
            };
            self.lines_read += 1;
            let here = Position::Line(self.lines_read);
            let entry = self.parser.entry(text, self.lines_read).map_err(|error| error.at(here.clone()))?;
            match (entry, &mut self.ahead, self.parser.no_match) {
                (Some(entry), ahead, _) => {
                    if let Some(complete) = ahead.replace(entry) {
                        return Ok(Some(complete));
                    }
                }
                (None, _, behavior) if behavior == NoMatch::SkipLine || text.trim().is_empty() => {}
                (None, Some(open), NoMatch::AppendToPreviousMessage) => open.append(text)?,
                (None, ..) => {
                    let message =
                        format!("no expression matches {}; add one, or set `no_match_behavior`", excerpt(text));
                    return Err(Error::data(message).at(here));
                }
            }
        }
    }
}

impl RecordStream for GrokStream {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        let Some(entry) = self.next_entry()? else {
            return Ok(false);
        };
        self.line = entry.line;
        let values = record.reshape(&self.names);
        for (name, value) in self.parser.schema.names().iter().zip(entry.values) {
            match self.names.position(name) {
                Some(at) => values[at] = value,
                None if name == RAW && values.iter().any(|value| !value.is_null()) => {}
                None if value.is_null() => {}
                None => {
                    let message =
                        format!("the schema has no field `{name}` for the lines that match no expression; add it");
                    return Err(Error::data(message).at(Position::Line(entry.line)));
                }
            }
        }
        Ok(true)
    }

    fn position(&self) -> Position {
        Position::Line(self.line)
    }

    fn schema(&self) -> Option<Arc<Schema>> {
        Some(self.parser.schema.clone())
    }

    fn is_untyped(&self) -> bool {
        true
    }
}

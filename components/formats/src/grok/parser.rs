//! Turns the lines of one message into values.

use std::sync::Arc;

use leat_component_utils::log_lines::is_stack_trace;
use leat_record::limits::{self, MAX_RECORD_BYTES};
use leat_record::{Charset, Conformer, Error, Position, Result, Schema, Type, Value, excerpt};

use super::compile::Grok;
use super::{InvalidLine, NoMatch};

pub const STACK_TRACE: &str = "stackTrace";
pub const RAW: &str = "_raw";

pub struct Parser {
    pub expressions: Vec<Grok>,
    /// Ends in [`STACK_TRACE`] and [`RAW`].
    pub schema: Arc<Schema>,
    pub no_match: NoMatch,
    pub charset: Charset,
    pub invalid_bytes: InvalidLine,
}

/// A record that further lines may still add to.
pub struct Entry {
    pub line: u64,
    /// One for each field of the parser's schema.
    pub values: Vec<Value>,
    /// The field that takes further lines.
    last_text: Option<usize>,
}

impl Parser {
    /// Whether it is a field that no expression names.
    pub fn adds(&self, name: &str) -> bool {
        !self.expressions.iter().flat_map(|grok| &grok.captures).any(|capture| capture.fields[0] == name)
    }

    pub fn entry(&self, text: &str, line: u64) -> Result<Option<Entry>> {
        let mut entry = Entry { line, values: vec![Value::Null; self.schema.fields().len()], last_text: None };
        entry.values[self.schema.fields().len() - 1] = text.into();
        for grok in &self.expressions {
            let Some(groups) = grok.regex.captures(text).map_err(Error::data)? else {
                continue;
            };
            for capture in &grok.captures {
                let Some(found) = groups.get(capture.group) else { continue };
                let field = &capture.fields[0];
                let mut places = capture.fields.iter().filter_map(|field| self.schema.names().position(field));
                let Some(at) = places.find(|at| entry.values[*at].is_null()) else {
                    let message = format!("the field `{field}` is matched twice; give one of them another name");
                    return Err(Error::data(message));
                };
                entry.values[at] = found.into();
                if capture.kind == Type::String {
                    entry.last_text = Some(at);
                } else if !Conformer::default().convert(&mut entry.values[at], &capture.kind) {
                    let found = excerpt(found);
                    return Err(Error::data(format!("the field `{field}` is {found}, not of type {}", capture.kind)));
                }
            }
            return Ok(Some(entry));
        }
        Ok((self.no_match == NoMatch::RawLine && !text.trim().is_empty()).then_some(entry))
    }
}

impl Entry {
    pub fn append(&mut self, line: &str) -> Result<()> {
        let trace = self.values.len() - 2;
        let raw = self.values.len() - 1;
        let in_trace = !self.values[trace].is_null() || is_stack_trace(line);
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

use std::borrow::Cow;
use std::io::{BufRead, Read, Seek};
use std::sync::Arc;

use leat_codec::service::Decoder;
use leat_component_utils::log_lines::{continues, is_java_frame, is_stack_trace};
use leat_expr::Attributes;
use leat_record::limits::{self, MAX_RECORD_BYTES};
use leat_record::{
    Charset, Conformer, Error, Input, Names, Position, Record, RecordStream, Rejected, Result, Schema, excerpt,
};

use super::parser::{Entry, Parser, RAW};
use super::{InvalidLine, NoMatch};

/// Lines are set aside until a record is found, so a long run of them has to end somewhere.
const MAX_REJECTED_BYTES: usize = 32 << 20;

pub struct GrokDecoder {
    pub parser: Arc<Parser>,
    pub conformer: Conformer,
    pub infers_types: bool,
}

impl Decoder for GrokDecoder {
    const REJECTS_BY_DEFAULT: bool = true;

    fn decode(
        &self,
        mut input: Box<dyn Input>,
        given: Option<&Schema>,
        _: &dyn Attributes,
    ) -> Result<Box<dyn RecordStream>> {
        let parser = &self.parser;
        // A given schema need not list the fields that the reader adds.
        let is_kept = |name: &str| given.is_none_or(|schema| schema.field(name).is_some() || !parser.adds(name));
        let names = Names::new(parser.schema.names().iter().filter(|name| is_kept(name)).cloned().collect());
        let mut start = Vec::new();
        (&mut input).take(4).read_to_end(&mut start)?;
        let (charset, mark_len) = parser.charset.or_marked(&start);
        input.seek_relative(mark_len as i64 - start.len() as i64)?;
        Ok(Box::new(GrokStream {
            input,
            charset,
            bytes: Vec::new(),
            messages: Messages {
                parser: parser.clone(),
                line: 0,
                previous: String::new(),
                held: None,
                rejected_start: None,
                exception_start: None,
                rejected: Vec::new(),
                rejected_bytes: 0,
            },
            conformer: self.conformer.clone(),
            infers_types: self.infers_types,
            names: names.unwrap_or_default(),
            line: 0,
        }))
    }
}

/// Gathers lines into entries.
struct Messages {
    parser: Arc<Parser>,
    /// The number of the line in hand.
    line: u64,
    /// The last line that was not blank, if it was no entry's first.
    previous: String,
    /// The last entry, until the next begins.
    held: Option<Entry>,
    /// Where the current message starts, if it was set aside. Its further lines do not belong to `held`.
    rejected_start: Option<u64>,
    /// While `held` ends in an exception that has no frame yet, how many of `rejected` came before that.
    exception_start: Option<usize>,
    rejected: Vec<Rejected>,
    rejected_bytes: usize,
}

impl Messages {
    /// Gives the entry that this line completes.
    fn add(&mut self, text: &str) -> Result<Option<Entry>> {
        let behavior = self.parser.no_match;
        let entry = match self.parser.entry(text, self.line) {
            Ok(entry) => entry,
            Err(error) if behavior == NoMatch::RejectLine => {
                self.rejected_start = Some(self.line);
                self.exception_start = None;
                return self.reject(text, error.to_string()).map(|()| None);
            }
            Err(error) => return Err(error),
        };
        if let Some(entry) = entry {
            self.rejected_start = None;
            self.exception_start = None;
            self.previous.clear();
            return Ok(self.held.replace(entry));
        }
        if behavior == NoMatch::SkipLine || text.trim().is_empty() {
            return Ok(None);
        }
        if behavior == NoMatch::Fail {
            let line = excerpt(text);
            return Err(Error::data(format!("no expression matches {line}; add one, or set `no_match_behavior`")));
        }
        if is_java_frame(text) {
            self.take_back_exception_message()?;
        }
        match (self.goes_on(text), self.rejected_start, &mut self.held) {
            (true, None, Some(entry)) => {
                entry.append(text)?;
                if is_stack_trace(text) && !is_java_frame(text) {
                    self.exception_start = Some(self.rejected.len());
                }
                text.clone_into(&mut self.previous);
            }
            (true, Some(start), _) => self.reject(text, format!("it goes on from line {start}, which was rejected"))?,
            _ => {
                self.rejected_start = Some(self.line);
                self.reject(text, "no expression matches; add one, or set `no_match_behavior`".into())?;
            }
        }
        Ok(None)
    }

    /// An exception's message may have any lines. Only a frame after them shows that they were no stray ones.
    fn take_back_exception_message(&mut self) -> Result<()> {
        if let (Some(start), Some(entry)) = (self.exception_start.take(), &mut self.held) {
            for line in self.rejected.drain(start..) {
                entry.append(&line.text)?;
            }
            self.rejected_start = None;
        }
        Ok(())
    }

    /// A bad line inside a stack trace does not cut off the rest of that.
    fn add_invalid(&mut self, escaped: &str, reason: String) -> Result<()> {
        self.exception_start = None;
        if !continues(escaped, &self.previous) {
            self.rejected_start = Some(self.line);
        }
        self.reject(escaped, reason)
    }

    fn goes_on(&self, text: &str) -> bool {
        self.parser.no_match == NoMatch::AppendToPreviousMessage || continues(text, &self.previous)
    }

    fn reject(&mut self, text: &str, reason: String) -> Result<()> {
        self.rejected_bytes += size_of::<Rejected>() + text.len() + reason.len();
        if let Some(first) = self.rejected.first().filter(|_| self.rejected_bytes > MAX_REJECTED_BYTES) {
            let message = format!("too many lines in a row are rejected, from this one on: {}", first.reason);
            return Err(Error::data(message).at(first.position.clone()));
        }
        self.rejected.push(Rejected { position: Position::Line(self.line), text: text.into(), reason });
        text.clone_into(&mut self.previous);
        Ok(())
    }
}

struct GrokStream {
    input: Box<dyn Input>,
    charset: Charset,
    bytes: Vec<u8>,
    messages: Messages,
    conformer: Conformer,
    infers_types: bool,
    names: Names,
    /// Where the record that was read last starts.
    line: u64,
}

impl GrokStream {
    fn next_entry(&mut self) -> Result<Option<Entry>> {
        while !self.input.fill_buf()?.is_empty() {
            self.messages.line += 1;
            let here = Position::Line(self.messages.line);
            if let Some(complete) = self.take_line().map_err(|error| error.at(here))? {
                return Ok(Some(complete));
            }
        }
        Ok(self.messages.held.take())
    }

    fn take_line(&mut self) -> Result<Option<Entry>> {
        self.bytes.clear();
        self.charset.read_line(&mut self.input, MAX_RECORD_BYTES, &mut self.bytes)?;
        if self.bytes.len() > MAX_RECORD_BYTES {
            return Err(limits::too_large("a line must end before that"));
        }
        let reason = || {
            format!(
                "the text is not {}; set `character_set` to the one it is in, such as windows-1252, \
                 or `invalid_bytes` to \"replace\"",
                self.charset.name()
            )
        };
        let text = match (self.charset.decode(&self.bytes), self.messages.parser.invalid_bytes) {
            (Ok(text), _) => text,
            (Err(_), InvalidLine::Replace) => Cow::Owned(self.charset.decode_lossy(&self.bytes)),
            (Err(_), InvalidLine::Fail) => return Err(Error::data(reason())),
            (Err(_), InvalidLine::RejectLine) => {
                let escaped = self.charset.decode_escaping(&self.bytes);
                return self.messages.add_invalid(without_line_end(&escaped), reason()).map(|()| None);
            }
        };
        self.messages.add(without_line_end(&text))
    }
}

fn without_line_end(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}

impl RecordStream for GrokStream {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        let Some(entry) = self.next_entry()? else {
            return Ok(false);
        };
        self.line = entry.line;
        let values = record.reshape(&self.names);
        for (name, value) in self.messages.parser.schema.names().iter().zip(entry.values) {
            match self.names.position(name) {
                Some(at) => values[at] = value,
                None if name == RAW && values.iter().any(|value| !value.is_null()) => {}
                None if value.is_null() => {}
                None => {
                    let message = format!("the schema has no field `{name}`, which this record needs; add it");
                    return Err(Error::data(message).at(Position::Line(entry.line)));
                }
            }
        }
        Ok(true)
    }

    fn position(&self) -> Position {
        Position::Line(self.line)
    }

    fn take_rejected(&mut self) -> Vec<Rejected> {
        self.messages.rejected_bytes = 0;
        self.messages.exception_start = None;
        std::mem::take(&mut self.messages.rejected)
    }

    fn schema(&self) -> Option<Arc<Schema>> {
        (!self.infers_types).then(|| self.messages.parser.schema.clone())
    }

    fn conformer(&self) -> Conformer {
        self.conformer.clone()
    }

    fn awaits_typing(&self) -> bool {
        self.infers_types
    }

    fn has_header(&self) -> bool {
        true
    }

    fn is_untyped(&self) -> bool {
        true
    }
}

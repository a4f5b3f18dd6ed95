//! Finds the records in JSON, and cuts them into runs.

use std::sync::Arc;

use leat_codec::marks::Marks;
use leat_codec::text::{PIECE_BYTES, TextInput};
use leat_record::json::{Parser, Stop};
use leat_record::{Error, Input, Piece, Pieces, Position, Result, Value, Wanted, excerpt};

use super::piece::Run;

pub const SIZE_HINT: &str =
    "if the records are an array inside it, set `starting_field_strategy` and `starting_field_name`";

/// Reads objects that follow one another, as in JSON Lines, or stand in arrays.
pub struct JsonPieces {
    text: TextInput<Box<dyn Input>>,
    wanted: Option<Wanted>,
    /// Inside an array: whether an item has been read.
    array: Option<bool>,
    nested: Option<Nested>,
}

/// The search for the field that holds the records.
struct Nested {
    field: String,
    found: bool,
    /// The containers around the cursor that are still to be closed.
    depth: usize,
    started: bool,
}

impl JsonPieces {
    pub fn new(text: TextInput<Box<dyn Input>>, starting_field: Option<String>) -> Self {
        let nested = starting_field.map(|field| Nested { field, found: false, depth: 0, started: false });
        Self { text, wanted: None, array: None, nested }
    }

    /// Starts a record at the next byte that is not white space.
    #[inline]
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let rest = self.text.rest().as_bytes();
            let blank = rest.len() - rest.trim_ascii_start().len();
            let next = rest.get(blank).copied();
            self.text.advance(blank);
            self.text.start_record();
            if next.is_some() || !self.text.fill()? {
                return Ok(next);
            }
        }
    }

    /// Moves to the start of the next record. False at the end.
    fn seek_record(&mut self) -> Result<bool> {
        loop {
            if self.array.is_none() && self.nested.is_some() && !self.seek_field()? {
                return Ok(false);
            }
            match (self.peek()?, self.array) {
                (None, None) => return Ok(false),
                (None, Some(_)) => return Err(self.fault("the array is never closed; the JSON is cut short")),
                (Some(b'['), None) => self.array = Some(false),
                (Some(b']'), Some(_)) => self.array = None,
                (Some(b','), Some(true)) => {
                    self.text.advance(1);
                    return self.peek().map(|_| true);
                }
                (Some(_), Some(true)) => return Err(self.fault("expected `,` or `]` after a record")),
                (Some(b'n'), None) if self.nested.is_some() => continue,
                (Some(_), _) => {
                    self.array = self.array.map(|_| true);
                    return Ok(true);
                }
            }
            self.text.advance(1);
        }
    }

    /// Moves to the value of the next field of the starting name, holding no more than one token.
    fn seek_field(&mut self) -> Result<bool> {
        let mut nested = self.nested.take().expect("checked by the caller");
        let mut token = Value::Null;
        while let Some(byte) = self.peek()? {
            nested.started = true;
            match byte {
                b'{' | b'[' => nested.depth += 1,
                b'}' | b']' if nested.depth > 0 => nested.depth -= 1,
                b':' if token.as_str() == Some(&nested.field) => {
                    self.text.advance(1);
                    self.nested = Some(Nested { found: true, ..nested });
                    return Ok(true);
                }
                b':' | b',' => {}
                _ => {
                    self.parse(|parser| parser.value(&mut token))?;
                    continue;
                }
            }
            self.text.advance(1);
        }
        match nested {
            Nested { depth: 1.., .. } => Err(self.fault("the JSON is cut short")),
            Nested { found: false, started: true, field, .. } => {
                Err(Error::data(format!("there is no field {}, which `starting_field_name` names", excerpt(&field))))
            }
            _ => Ok(false),
        }
    }

    /// The length of a run of whole records from the cursor.
    fn run_length(&mut self) -> Result<usize> {
        while self.text.rest().len() < PIECE_BYTES && self.text.fill()? {}
        let in_array = self.array.is_some();
        let is_lines = !in_array && self.nested.is_none();
        loop {
            let rest = self.text.rest();
            // An array may follow, whose items are records.
            let lines = &rest[..memchr::memmem::find(rest.as_bytes(), b"\n[").unwrap_or(rest.len())];
            let is_all = self.text.is_last() && lines.len() == rest.len() && lines.trim_ascii_end().ends_with('}');
            let by_lines = || if is_all { Some(rest.len()) } else { last_line_start(lines) };
            let by_brackets = || last_record_end(rest, in_array, !in_array && !is_lines);
            if let Some(length) = is_lines.then(by_lines).flatten().or_else(by_brackets) {
                return Ok(length);
            }
            // No record ends in sight. If that is for a fault, whoever parses the run reports it.
            match Parser::new(rest, self.text.is_last()).value(&mut Value::Null) {
                Err(Stop::Incomplete) if !self.text.is_last() => _ = self.text.fill()?,
                _ if self.text.is_last() => return Ok(rest.len()),
                _ => return Ok(rest.rfind('\n').map_or(rest.len(), |at| at + 1)),
            }
        }
    }

    #[inline]
    fn parse(&mut self, mut parse: impl FnMut(&mut Parser) -> Result<(), Stop>) -> Result<()> {
        loop {
            let mut parser = Parser::new(self.text.rest(), self.text.is_last());
            let parsed = parse(&mut parser);
            let offset = parser.offset();
            match parsed {
                Ok(()) => {
                    self.text.advance(offset);
                    return Ok(());
                }
                Err(Stop::Incomplete) if self.text.fill()? => {}
                Err(Stop::Incomplete) => return Err(self.fault("the record is never closed; the JSON is cut short")),
                Err(Stop::Invalid(error)) => {
                    return Err(match self.text.line_ahead(offset) {
                        line if Position::Line(line) == self.text.position() => self.fault(error),
                        line => self.fault(format!("in the record that starts here, on line {line}: {error}")),
                    });
                }
            }
        }
    }

    fn fault(&self, message: impl std::fmt::Display) -> Error {
        Error::data(message).at(self.text.position())
    }
}

impl Pieces for JsonPieces {
    fn next(&mut self) -> Result<Option<Piece>> {
        if !self.seek_record()? {
            return Ok(None);
        }
        let length = self.run_length()?;
        let (text, first_line) = self.text.take_piece(length);
        let run = Run { text: Arc::new(text), first_line, in_array: self.array.is_some(), wanted: self.wanted.clone() };
        Ok(Some(Box::new(move || run.decode())))
    }

    fn select(&mut self, wanted: Wanted) {
        self.wanted = Some(wanted);
    }
}

/// In JSON Lines, where the last line starts that opens a record and follows the end of one. Inside a value there
/// would be a comma between them.
fn last_line_start(text: &str) -> Option<usize> {
    let starts = memchr::memmem::rfind_iter(text.as_bytes(), b"\n{").map(|at| at + 1);
    starts.into_iter().find(|at| text[..*at].trim_ascii_end().ends_with('}'))
}

/// Where the last whole record ends, of those that `text` starts with.
fn last_record_end(text: &str, in_array: bool, takes_one: bool) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut marks = Marks::new(bytes, *b"\"\\{}[]");
    let mut end = None;
    let mut depth = 0_usize;
    let mut in_text = false;
    while let Some(at) = marks.next() {
        match bytes[at] {
            b'\\' => marks.seek(at + 2),
            b'"' => in_text = !in_text,
            _ if in_text => {}
            b'[' if depth == 0 && !in_array => break,
            b'{' | b'[' => depth += 1,
            _ if depth == 0 => break,
            _ if depth == 1 && takes_one => return Some(at + 1),
            _ => {
                depth -= 1;
                end = if depth == 0 { Some(at + 1) } else { end };
            }
        }
    }
    end
}

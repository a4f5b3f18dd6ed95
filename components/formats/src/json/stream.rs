use leat_codec::text::TextInput;
use leat_record::json::{Parser, Stop};
use leat_record::{Error, Input, Names, Position, Record, RecordStream, Result, Value, excerpt};

pub const SIZE_HINT: &str =
    "if the records are an array inside it, set `starting_field_strategy` and `starting_field_name`";

/// Reads objects that follow one another, as in JSON Lines, or stand in arrays.
pub struct JsonStream {
    text: TextInput<Box<dyn Input>>,
    /// Those of the last record, which the caller may have changed since.
    names: Names,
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

impl JsonStream {
    pub fn new(text: TextInput<Box<dyn Input>>, starting_field: Option<String>) -> Self {
        let nested = starting_field.map(|field| Nested { field, found: false, depth: 0, started: false });
        Self { text, names: Names::default(), array: None, nested }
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
                        line if Position::Line(line) == self.position() => self.fault(error),
                        line => self.fault(format!("in the record that starts here, on line {line}: {error}")),
                    });
                }
            }
        }
    }

    fn fault(&self, message: impl std::fmt::Display) -> Error {
        Error::data(message).at(self.position())
    }
}

impl RecordStream for JsonStream {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        if !self.seek_record()? {
            return Ok(false);
        }
        record.reshape(&self.names);
        self.parse(|parser| parser.object(record))?;
        if *record.names() != self.names {
            self.names = record.names().clone();
        }
        Ok(true)
    }

    fn position(&self) -> Position {
        self.text.position()
    }
}

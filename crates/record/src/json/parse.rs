use std::borrow::Cow;

use compact_str::CompactString;

use super::plain_run_end;
use crate::decimal::number_length;
use crate::limits::{self, MAX_DEPTH};
use crate::{Error, Names, Record, Value, excerpt};

/// Why parsing ended before the end of the value.
#[derive(Debug)]
pub enum Stop {
    /// The text ended. With more of it, parse again from the start of the value.
    Incomplete,
    /// [`Parser::offset`] is at the fault.
    Invalid(Box<Error>),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Invalid(Box::new(error))
    }
}

type Parsed<T = ()> = Result<T, Stop>;

/// Parses values from the start of a piece of text.
pub struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    /// No text follows, so a number may end where the text does.
    last: bool,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, last: bool) -> Self {
        Self { text, at: 0, depth: 0, last }
    }

    /// How many bytes have been parsed.
    pub fn offset(&self) -> usize {
        self.at
    }

    /// Parses the next value over `slot`, whose buffers and field names it uses again.
    #[inline]
    pub fn value(&mut self, slot: &mut Value) -> Parsed {
        match self.peek()? {
            b'"' => slot.set_text(&self.string()?),
            b'-' | b'0'..=b'9' => *slot = self.number()?,
            b'{' | b'[' => self.container(slot)?,
            b't' => *slot = self.word("true", Value::Bool(true))?,
            b'f' => *slot = self.word("false", Value::Bool(false))?,
            _ => *slot = self.word("null", Value::Null)?,
        }
        Ok(())
    }

    /// Parses the next object over `record`. After a [`Stop`], `record` holds nothing of use.
    pub fn object(&mut self, record: &mut Record) -> Parsed {
        self.enter(b'{', "an object, which starts with `{`")?;
        let parsed = self.fields(record);
        if parsed.is_err() {
            record.values.resize(record.names.len(), Value::Null);
        }
        parsed
    }

    fn container(&mut self, slot: &mut Value) -> Parsed {
        match (self.peek()?, slot) {
            (b'{', Value::Record(record)) => self.object(record),
            (b'[', Value::Array(items)) => self.array(items),
            (opening, slot) => {
                *slot = match opening {
                    b'{' => Value::Record(Record::default()),
                    _ => Value::Array(Vec::new()),
                };
                self.container(slot)
            }
        }
    }

    fn fields(&mut self, record: &mut Record) -> Parsed {
        // Stays `None` for as long as the names are those that the record has already.
        let mut new_names: Option<Vec<CompactString>> = None;
        let mut count = 0;
        while self.has_next(count, b'}')? {
            if self.peek()? != b'"' {
                return Err(self.expected("a field name in double quotes"));
            }
            let name = self.string()?;
            if new_names.is_some() || record.names.get(count).is_none_or(|old| *old != *name) {
                let names = new_names.get_or_insert_with(|| record.names[..count].to_vec());
                names.push(name.into());
            }
            self.take(b':', "`:`")?;
            if count == record.values.len() {
                record.values.push(Value::Null);
            }
            self.value(&mut record.values[count])?;
            count += 1;
        }
        if new_names.is_some() || count != record.names.len() {
            let names = new_names.unwrap_or_else(|| record.names[..count].to_vec());
            record.names = Names::new(names).map_err(|name| {
                let name = excerpt(&name);
                Error::data(format!("the field {name} appears twice in one object"))
            })?;
            record.values.truncate(count);
        }
        Ok(())
    }

    fn array(&mut self, items: &mut Vec<Value>) -> Parsed {
        self.enter(b'[', "`[`")?;
        let mut count = 0;
        while self.has_next(count, b']')? {
            if count == items.len() {
                // Objects in one array mostly have the same names.
                items.push(match items.last() {
                    Some(Value::Record(previous)) => {
                        let mut record = Record::default();
                        record.reshape(&previous.names);
                        Value::Record(record)
                    }
                    _ => Value::Null,
                });
            }
            self.value(&mut items[count])?;
            count += 1;
        }
        items.truncate(count);
        Ok(())
    }

    fn enter(&mut self, opening: u8, description: &str) -> Parsed {
        self.take(opening, description)?;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(limits::too_deep().into());
        }
        Ok(())
    }

    /// Steps over the comma before another item, or over the bracket that closes the container.
    #[inline]
    fn has_next(&mut self, count: usize, closing: u8) -> Parsed<bool> {
        if self.peek()? == closing {
            self.at += 1;
            self.depth -= 1;
            return Ok(false);
        }
        if count > 0 {
            self.take(b',', if closing == b'}' { "`,` or `}`" } else { "`,` or `]`" })?;
        }
        Ok(true)
    }

    #[inline]
    fn string(&mut self) -> Parsed<Cow<'a, str>> {
        let bytes = self.text.as_bytes();
        let start = self.at + 1;
        let end = plain_run_end(bytes, start);
        if bytes.get(end) == Some(&b'"') {
            self.at = end + 1;
            return Ok(Cow::Borrowed(&self.text[start..end]));
        }
        self.escaped_string(end).map(Cow::Owned)
    }

    fn escaped_string(&mut self, mut end: usize) -> Parsed<String> {
        let bytes = self.text.as_bytes();
        loop {
            match bytes.get(end) {
                Some(b'"') => break,
                Some(b'\\') if end + 2 <= bytes.len() => end = plain_run_end(bytes, end + 2),
                Some(b'\\') | None => return Err(Stop::Incomplete),
                Some(_) => {
                    self.at = end;
                    return Err(self.expected("the closing quote of the text, or an escape"));
                }
            }
        }
        let quoted = &self.text[self.at..=end];
        let text = serde_json::from_str(quoted).map_err(|_| {
            let text = excerpt(&quoted[1..quoted.len() - 1]);
            Error::data(format!("the text {text} has an escape that JSON does not allow"))
        })?;
        self.at = end + 1;
        Ok(text)
    }

    fn number(&mut self) -> Parsed<Value> {
        let rest = &self.text.as_bytes()[self.at..];
        let in_number = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
        let length = rest.iter().take_while(in_number).count();
        if length == rest.len() && !self.last {
            return Err(Stop::Incomplete);
        }
        if number_length(&rest[..length]) != Some(length) {
            return Err(self.expected("a number as JSON spells it"));
        }
        self.at += length;
        Ok(Value::from_json_number(&self.text[self.at - length..self.at]))
    }

    fn word(&mut self, word: &str, value: Value) -> Parsed<Value> {
        let rest = &self.text[self.at..];
        if rest.starts_with(word) {
            self.at += word.len();
            Ok(value)
        } else if word.starts_with(rest) {
            Err(Stop::Incomplete)
        } else {
            Err(self.expected("a JSON value"))
        }
    }

    /// The next byte that is not white space.
    #[inline]
    fn peek(&mut self) -> Parsed<u8> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                Some(&byte) => return Ok(byte),
                None => return Err(Stop::Incomplete),
            }
        }
    }

    #[inline]
    fn take(&mut self, byte: u8, description: &str) -> Parsed {
        if self.peek()? != byte {
            return Err(self.expected(description));
        }
        self.at += 1;
        Ok(())
    }

    #[cold]
    fn expected(&self, description: &str) -> Stop {
        let found = match self.text[self.at..].lines().next() {
            Some(rest) if !rest.is_empty() => excerpt(rest),
            _ => "the end of the line".into(),
        };
        Error::data(format!("expected {description}, but found {found}")).into()
    }
}

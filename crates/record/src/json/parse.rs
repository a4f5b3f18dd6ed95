use std::borrow::Cow;

use compact_str::CompactString;

use super::plain_run_end;
use crate::decimal::number_length;
use crate::limits::{self, MAX_DEPTH};
use crate::{Error, Form, Names, NumberStyle, Record, Value, excerpt};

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
    reads_marks: bool,
    /// Since it was last cleared, the text had what compact JSON would not: white space, or such as `NaN`.
    is_loose: bool,
}

/// A value of a record as a column keeps it.
pub enum Cell<'a> {
    Text(Cow<'a, str>, Form),
    Other(Value),
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, last: bool) -> Self {
        Self { text, at: 0, depth: 0, last, reads_marks: false, is_loose: false }
    }

    pub(super) fn with_marks(text: &'a str) -> Self {
        Self { reads_marks: true, ..Self::new(text, true) }
    }

    /// Parses the next object, or the next array with its items as `column_1` and so on, into `cells`. `scratch` is
    /// for nested values, which are checked and then kept as text.
    #[inline]
    pub fn cells(
        &mut self,
        cells: &mut Vec<(Cow<'a, str>, Cell<'a>)>,
        scratch: &mut Vec<Value>,
        may_be_array: bool,
    ) -> Parsed {
        cells.clear();
        let is_array = may_be_array && self.peek()? == b'[';
        self.enter(if is_array { b'[' } else { b'{' }, "an object, which starts with `{`")?;
        while self.has_next(cells.len(), if is_array { b']' } else { b'}' })? {
            let name = if is_array { format!("column_{}", cells.len() + 1).into() } else { self.name()? };
            let cell = match self.peek()? {
                b'"' => Cell::Text(self.string()?, Form::Native),
                b'0'..=b'9' => Cell::Text(self.number_text()?.into(), Form::Number(NumberStyle::Plain)),
                b'{' | b'[' => {
                    if scratch.len() <= cells.len() {
                        scratch.resize(cells.len() + 1, Value::Null);
                    }
                    self.nested_cell(&mut scratch[cells.len()])?
                }
                _ => {
                    let mut value = Value::Null;
                    self.value(&mut value)?;
                    Cell::Other(value)
                }
            };
            cells.push((name, cell));
        }
        Ok(())
    }

    fn nested_cell(&mut self, slot: &mut Value) -> Parsed<Cell<'a>> {
        let start = self.at;
        self.is_loose = false;
        self.container(slot)?;
        Ok(match self.is_loose {
            false => Cell::Text(self.text[start..self.at].into(), Form::Json),
            true => Cell::Text(super::pack(slot).into(), if super::can_hold(slot) { Form::Json } else { Form::Packed }),
        })
    }

    #[inline]
    fn name(&mut self) -> Parsed<Cow<'a, str>> {
        if self.peek()? != b'"' {
            return Err(self.expected("a field name in double quotes"));
        }
        let name = self.string()?;
        self.take(b':', "`:`")?;
        Ok(name)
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
            // Python writes these three for the floats that JSON lacks.
            b'N' => *slot = self.float("NaN", f64::NAN)?,
            b'I' => *slot = self.float("Infinity", f64::INFINITY)?,
            b'-' if self.text[self.at..].starts_with("-I") => *slot = self.float("-Infinity", f64::NEG_INFINITY)?,
            b'-' | b'0'..=b'9' => *slot = Value::from_json_number(self.number_text()?),
            b'<' if self.reads_marks => {
                let mark = self.text.as_bytes()[self.at + 1];
                self.at += 2;
                *slot = super::marked(mark, &self.string()?).expect("what was packed");
            }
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
            let name = self.name()?;
            if new_names.is_some() || record.names.get(count).is_none_or(|old| *old != *name) {
                let names = new_names.get_or_insert_with(|| record.names[..count].to_vec());
                names.push(name.into());
            }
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

    #[inline(always)]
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

    #[cold]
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
        let text =
            serde_json::from_str(quoted).or_else(|error| self.with_halves(quoted).ok_or(error)).map_err(|_| {
                let text = excerpt(&quoted[1..quoted.len() - 1]);
                Error::data(format!("the text {text} has an escape that JSON does not allow"))
            })?;
        self.at = end + 1;
        Ok(text)
    }

    /// JSON allows half of a surrogate pair, as a program writes that cuts an emoji in two. No text can hold it, so
    /// it stays as the six characters of its escape.
    fn with_halves(&mut self, quoted: &str) -> Option<String> {
        let unit = |rest: &str| u16::from_str_radix(rest.strip_prefix("\\u")?.get(..4)?, 16).ok();
        let mut mended = String::new();
        let mut rest = quoted;
        while let Some(at) = rest.find('\\') {
            let escape = &rest[at..];
            let is_pair =
                matches!(unit(escape), Some(0xD800..0xDC00)) && matches!(unit(&escape[6..]), Some(0xDC00..0xE000));
            let is_half = !is_pair && matches!(unit(escape), Some(0xD800..0xE000));
            let (taken, later) = escape.split_at_checked(if is_pair { 12 } else { 2 })?;
            mended.extend([&rest[..at], if is_half { "\\" } else { "" }, taken]);
            rest = later;
        }
        self.is_loose = true;
        serde_json::from_str(&(mended + rest)).ok()
    }

    #[inline]
    fn number_text(&mut self) -> Parsed<&'a str> {
        let rest = &self.text.as_bytes()[self.at..];
        let is_end = |byte: &u8| matches!(byte, b',' | b'}' | b']');
        if let Some(length) = number_length(rest).filter(|length| rest.get(*length).is_some_and(is_end)) {
            self.at += length;
            return Ok(&self.text[self.at - length..self.at]);
        }
        let in_number = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
        let length = rest.iter().take_while(in_number).count();
        if length == rest.len() && !self.last {
            return Err(Stop::Incomplete);
        }
        if number_length(&rest[..length]) != Some(length) {
            return Err(self.expected("a number as JSON spells it"));
        }
        self.at += length;
        Ok(&self.text[self.at - length..self.at])
    }

    fn float(&mut self, word: &str, float: f64) -> Parsed<Value> {
        self.is_loose = true;
        self.word(word, Value::Float(float))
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
                Some(b' ' | b'\n' | b'\r' | b'\t') => {
                    self.at += 1;
                    self.is_loose = true;
                }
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

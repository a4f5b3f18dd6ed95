//! JSON text to values and back, with every number spelled as it came.
//!
//! The parser writes into a record that it is handed again and again, so that a run of records of
//! one shape allocates nothing. serde's visitors cannot do that.

mod parse;
mod write;

pub use parse::{Cell, Parser, Stop};
pub use write::{Style, string};

use crate::{Error, Result, Value};

/// Parses one whole JSON value.
pub fn parse(text: &str) -> Result<Value> {
    let mut value = Value::Null;
    let mut parser = Parser::new(text, true);
    match parser.value(&mut value) {
        Ok(()) if text[parser.offset()..].trim().is_empty() => Ok(value),
        Ok(()) => Err(Error::data("there is more text after the JSON value")),
        Err(Stop::Incomplete) => Err(Error::data("the JSON is cut short")),
        Err(Stop::Invalid(error)) => Err(*error),
    }
}

/// JSON with a mark on each value that JSON has no type for, as in `<d"2026-01-31"`. It is never stored.
pub fn pack(value: &Value) -> String {
    let mut text = String::new();
    Style { marks_types: true, ..Style::default() }.write(value, &mut text);
    text
}

/// Reads what [`pack`] wrote, or JSON.
pub(crate) fn unpack(text: &str, slot: &mut Value) -> Result<()> {
    Parser::with_marks(text).value(slot).map_err(|stop| match stop {
        Stop::Incomplete => Error::data("the JSON is cut short"),
        Stop::Invalid(error) => *error,
    })
}

/// Whether [`pack`] gives plain JSON.
pub(crate) fn can_hold(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(can_hold),
        Value::Record(record) => record.values().iter().all(can_hold),
        _ => mark(value).is_none(),
    }
}

fn mark(value: &Value) -> Option<char> {
    match value {
        Value::Float(_) => Some('f'),
        Value::Bytes(_) => Some('b'),
        Value::Time(_) => Some('t'),
        Value::Date(_) | Value::LocalTimestamp(_) => Some('d'),
        Value::Timestamp(_) => Some('z'),
        _ => None,
    }
}

fn marked(mark: u8, text: &str) -> Option<Value> {
    use base64::prelude::{BASE64_STANDARD, Engine};
    Some(match mark {
        b'f' => Value::Float(text.parse().ok()?),
        b'b' => Value::Bytes(BASE64_STANDARD.decode(text).ok()?),
        b't' => Value::Time(text.parse().ok()?),
        b'z' => Value::Timestamp(text.strip_suffix('Z')?.parse().ok()?),
        _ if text.contains('T') => Value::LocalTimestamp(text.parse().ok()?),
        _ => Value::Date(text.parse().ok()?),
    })
}

pub fn to_string(value: &Value) -> String {
    let mut text = String::new();
    Style::default().write(value, &mut text);
    text
}

/// Where the run of bytes from `start` ends that a JSON string holds as they are.
#[inline]
fn plain_run_end(bytes: &[u8], start: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word;
    let mut at = start;
    // Eight bytes a step. A borrow can only mark bytes after the first true match.
    while let Some(chunk) = bytes[at..].first_chunk() {
        let word = u64::from_le_bytes(*chunk);
        let quote = below(word ^ (ONES * u64::from(b'"')), 1);
        let backslash = below(word ^ (ONES * u64::from(b'\\')), 1);
        let marks = (quote | backslash | below(word, 0x20)) & (ONES * 0x80);
        if marks != 0 {
            return at + marks.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    let is_plain = |byte: &&u8| !matches!(byte, b'"' | b'\\' | 0..0x20);
    at + bytes[at..].iter().take_while(is_plain).count()
}

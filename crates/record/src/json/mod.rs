//! JSON text to values and back, with every number spelled as it came.
//!
//! The parser writes into a record that it is handed again and again, so that a run of records of
//! one shape allocates nothing. serde's visitors cannot do that.

mod parse;
mod write;

pub use parse::{Parser, Stop};
pub use write::Style;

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

//! Splits CSV text into cells.
//!
//! The `csv` crate accepts any input: a quote that is never closed swallows the rows after it,
//! and one in the wrong place is dropped. Both must be errors here.

use leat_record::{Error, Result};

use crate::text::line_end_length;

/// The characters that give a file its structure. All but the separator are ASCII.
#[derive(Debug, Clone)]
pub struct Dialect {
    pub separator: String,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    pub comment: Option<u8>,
    /// Spaces after a separator belong to the separator.
    pub spaced: bool,
}

#[derive(Default)]
pub struct Row {
    text: String,
    ends: Vec<usize>,
    quoted_cells: usize,
    /// Where a field went on after its closing quote.
    fault_at: Option<usize>,
}

impl Row {
    pub fn width(&self) -> usize {
        self.ends.len()
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.ends.iter().scan(0, |start, &end| Some(&self.text[std::mem::replace(start, end)..end]))
    }

    /// A lone `""` is how a record of nulls is told from an empty row.
    pub fn is_blank(&self) -> bool {
        match self.quoted_cells {
            0 => self.text.trim_start().is_empty(),
            count => count > 1 && self.text.is_empty(),
        }
    }
}

impl Dialect {
    /// The separator and the quote, if nothing else gives the file its structure.
    pub fn simple(&self) -> Option<(u8, u8)> {
        let is_simple = self.escape.is_none() && self.comment.is_none() && !self.spaced;
        match self.separator.as_bytes() {
            // No text holds the byte 0xFF.
            [separator] if is_simple && *separator != b' ' => Some((*separator, self.quote.unwrap_or(0xFF))),
            _ => None,
        }
    }

    /// As [`Self::split`], but also gives the length of a bad row, unless its quote is never closed.
    pub fn split_or_skip(&self, text: &str, last: bool, row: &mut Row) -> (Option<usize>, Option<Error>) {
        match self.split(text, last, row) {
            Ok(length) => (length, None),
            Err(fault) => {
                let line_end = |at: usize| text[at..].find(['\r', '\n']).map_or(text.len(), |end| at + end);
                let end = row.fault_at.map(line_end).filter(|end| end + 1 < text.len() || last);
                (end.map(|end| end + line_end_length(&text[end..])), Some(fault))
            }
        }
    }

    /// Splits the first row of `text` and gives its length, or `None` if it may go on.
    pub fn split(&self, text: &str, last: bool, row: &mut Row) -> Result<Option<usize>> {
        row.text.clear();
        row.ends.clear();
        row.quoted_cells = 0;
        row.fault_at = None;
        let bytes = text.as_bytes();
        let past_spaces = |at: usize| at + bytes[at..].iter().take_while(|byte| **byte == b' ').count();
        let row_end = |at: usize| (at + 1 < text.len() || last).then(|| at + line_end_length(&text[at..]));
        if self.comment.is_some() && bytes.first().copied() == self.comment {
            return Ok(row_end(text.find(['\r', '\n']).unwrap_or(text.len())));
        }
        let mut at = 0;
        loop {
            let padded = if self.separator.starts_with(' ') { at } else { past_spaces(at) };
            if let Some(quote) = self.quote.filter(|quote| bytes.get(padded) == Some(quote)) {
                let Some(end) = self.quoted(text, padded + 1, quote, row) else {
                    return if last { Err(quote_fault("a quote is opened and never closed")) } else { Ok(None) };
                };
                at = if self.separates(bytes, end) { end } else { past_spaces(end) };
            } else {
                at = self.plain(text, if self.spaced { padded } else { at }, row);
            }
            row.ends.push(row.text.len());
            match bytes.get(at) {
                None | Some(b'\n' | b'\r') => return Ok(row_end(at)),
                _ if self.separates(bytes, at) => at += self.separator.len(),
                _ if !last && text.len() - at < self.separator.len() => return Ok(None),
                _ => {
                    row.fault_at = Some(at);
                    return Err(quote_fault(&format!("field {} goes on after its closing quote", row.width())));
                }
            }
        }
    }

    #[inline]
    fn separates(&self, bytes: &[u8], at: usize) -> bool {
        match self.separator.as_bytes() {
            [single] => bytes.get(at) == Some(single),
            several => bytes[at..].starts_with(several),
        }
    }

    /// Takes a cell that is not in quotes, and gives its end.
    #[inline]
    fn plain(&self, text: &str, mut start: usize, row: &mut Row) -> usize {
        let bytes = text.as_bytes();
        let mut at = start;
        while at < bytes.len() && !matches!(bytes[at], b'\n' | b'\r') && !self.separates(bytes, at) {
            if Some(bytes[at]) == self.escape && self.is_escapable(bytes, at + 1) {
                row.text.push_str(&text[start..at]);
                at += 1;
                start = at;
            }
            at += 1;
        }
        row.text.push_str(&text[start..at]);
        at
    }

    /// Takes a cell from after its opening quote, and gives the end of its closing one.
    fn quoted(&self, text: &str, mut start: usize, quote: u8, row: &mut Row) -> Option<usize> {
        row.quoted_cells += 1;
        let bytes = text.as_bytes();
        let mut from = start;
        loop {
            let at = from + memchr::memchr2(quote, self.escape.unwrap_or(quote), &bytes[from..])?;
            let escapes =
                if bytes[at] == quote { bytes.get(at + 1) == Some(&quote) } else { self.is_escapable(bytes, at + 1) };
            if escapes {
                row.text.push_str(&text[start..at]);
                start = at + 1;
                from = at + 2;
            } else if bytes[at] == quote {
                row.text.push_str(&text[start..at]);
                return Some(at + 1);
            } else {
                from = at + 1;
            }
        }
    }

    /// Before any other character, the escape character stands for itself.
    fn is_escapable(&self, bytes: &[u8], at: usize) -> bool {
        bytes.get(at).is_some_and(|&byte| {
            [self.quote, self.escape, Some(b'\n'), Some(b'\r')].contains(&Some(byte)) || self.separates(bytes, at)
        })
    }
}

fn quote_fault(cause: &str) -> Error {
    Error::data(format!(
        "{cause}; double a quote that is inside a field, or set `escape_character`, \
         or set `quote_character` to \"\" if this file quotes nothing"
    ))
}

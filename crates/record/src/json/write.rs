use std::fmt::Write;

use super::plain_run_end;
use crate::{DateFormats, Record, Value};

/// How values are written as JSON.
#[derive(Debug, Clone, Default)]
pub struct Style {
    pub pretty: bool,
    /// Leave out the fields that are null.
    pub omit_nulls: bool,
    pub dates: DateFormats,
    /// Only for values that stay inside a batch.
    pub marks_types: bool,
}

impl Style {
    pub fn write(&self, value: &Value, out: &mut String) {
        self.value(value, 0, out);
    }

    /// Writes a record that stands `depth` containers deep.
    pub fn write_record(&self, record: &Record, depth: usize, out: &mut String) {
        out.push('{');
        let mut count = 0;
        for (name, value) in record.iter() {
            if self.omit_nulls && value.is_null() {
                continue;
            }
            self.start_item(count, depth + 1, out);
            string(name, out);
            out.push(':');
            if self.pretty {
                out.push(' ');
            }
            self.value(value, depth + 1, out);
            count += 1;
        }
        self.close('}', count, depth, out);
    }

    /// Writes what comes before an item that follows `count` others in its container.
    #[inline]
    pub fn start_item(&self, count: usize, depth: usize, out: &mut String) {
        if count > 0 {
            out.push(',');
        }
        if self.pretty {
            out.push('\n');
            out.extend(std::iter::repeat_n("  ", depth));
        }
    }

    /// Ends a container of `count` items.
    #[inline]
    pub fn close(&self, bracket: char, count: usize, depth: usize, out: &mut String) {
        if count > 0 {
            self.start_item(0, depth, out);
        }
        out.push(bracket);
    }

    #[inline]
    pub fn value(&self, value: &Value, depth: usize, out: &mut String) {
        match value {
            Value::Text(text) => string(text, out),
            Value::Int(integer) => out.push_str(itoa::Buffer::new().format(*integer)),
            Value::Null => out.push_str("null"),
            Value::Bool(_) | Value::Decimal(_) => out.push_str(&value.to_text()),
            _ if let Some(mark) = super::mark(value).filter(|_| self.marks_types) => {
                out.extend(['<', mark]);
                string(&value.to_text(), out);
            }
            Value::Float(float) if float.is_finite() => out.push_str(&value.to_text()),
            Value::Record(record) => self.write_record(record, depth, out),
            Value::Array(items) => self.array(items, depth, out),
            // Signed, as NiFi writes them.
            Value::Bytes(bytes) => {
                let signed = bytes.iter().map(|byte| Value::Int(byte.cast_signed().into()));
                self.array(&signed.collect::<Vec<_>>(), depth, out);
            }
            _ => string(&self.dates.to_text(value), out),
        }
    }

    fn array(&self, items: &[Value], depth: usize, out: &mut String) {
        out.push('[');
        for (count, item) in items.iter().enumerate() {
            self.start_item(count, depth + 1, out);
            self.value(item, depth + 1, out);
        }
        self.close(']', items.len(), depth, out);
    }
}

/// Writes text in quotes.
#[inline]
pub fn string(text: &str, out: &mut String) {
    out.push('"');
    let mut start = 0;
    loop {
        let end = plain_run_end(text.as_bytes(), start);
        out.push_str(&text[start..end]);
        match text.as_bytes().get(end) {
            None => break,
            Some(b'"') => out.push_str("\\\""),
            Some(b'\\') => out.push_str("\\\\"),
            Some(b'\n') => out.push_str("\\n"),
            Some(b'\r') => out.push_str("\\r"),
            Some(b'\t') => out.push_str("\\t"),
            Some(control) => _ = write!(out, "\\u{control:04x}"),
        }
        start = end + 1;
    }
    out.push('"');
}

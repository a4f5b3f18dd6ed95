//! Writes a batch as JSON objects.

use arrow_array::{Array, StringArray};
use leat_codec::cells::{SHORT_BYTES, append};
use leat_record::json::{self, Style};
use leat_record::{Batch, BatchEncoder, Column, Encoded, Form, NumberStyle, Result};

pub struct Objects {
    pub style: Style,
    /// Each object then has a comma before it, which the sink drops from the first.
    pub in_array: bool,
}

struct Member {
    /// The comma, the indent, the name in quotes and the colon. Padding follows, which lets a short key be copied fast.
    key: Vec<u8>,
    key_length: usize,
    /// JSON, or with `needs_quotes` text that has nothing to escape.
    texts: StringArray,
    needs_quotes: bool,
}

impl Objects {
    fn member(&self, name: &str, column: &Column, depth: usize) -> Result<Member> {
        let style = &self.style;
        let mut key = String::new();
        style.start_item(1, depth, &mut key);
        json::string(name, &mut key);
        key.push_str(if style.pretty { ": " } else { ":" });
        let column = column.spelled(&style.dates)?;
        let (texts, needs_quotes) = match (column.form, column.texts()) {
            (Form::Native | Form::Untyped | Form::Time(_), Some(texts)) if has_nothing_to_escape(texts) => {
                (texts.clone(), true)
            }
            (Form::Number(NumberStyle::Plain), Some(texts)) => (texts.clone(), false),
            (Form::Json, Some(texts)) if !style.pretty && !style.omit_nulls => (texts.clone(), false),
            _ => {
                let write = |_, value: &_, out: &mut _| {
                    style.value(value, depth, out);
                    Ok(())
                };
                (column.map_to_text(write)?, false)
            }
        };
        let key_length = key.len();
        Ok(Member { key: [key.as_bytes(), &[0; SHORT_BYTES]].concat(), key_length, texts, needs_quotes })
    }

    /// `end` closes an object that has members.
    #[inline]
    fn object<'a>(&self, members: impl Iterator<Item = &'a Member>, row: usize, end: &[u8], out: &mut Vec<u8>) {
        let start = out.len();
        for member in members {
            let is_null = member.texts.is_null(row);
            if is_null && self.style.omit_nulls {
                continue;
            }
            append(out, &member.key, 0, member.key_length);
            if is_null {
                out.extend_from_slice(b"null");
                continue;
            }
            let offsets = member.texts.value_offsets();
            out.extend(member.needs_quotes.then_some(b'"'));
            append(out, member.texts.value_data(), offsets[row] as usize, offsets[row + 1] as usize);
            out.extend(member.needs_quotes.then_some(b'"'));
        }
        match out.get_mut(start) {
            Some(first_comma) => {
                *first_comma = b'{';
                out.extend(end.iter().copied());
            }
            None => out.extend_from_slice(b"{}"),
        }
    }
}

fn has_nothing_to_escape(texts: &StringArray) -> bool {
    let offsets = texts.value_offsets();
    let bytes = &texts.value_data()[offsets[0] as usize..offsets[texts.len()] as usize];
    // With no early end, the compiler looks at many bytes at once.
    bytes.iter().fold(0, |found, byte| found | u8::from((*byte < 0x20) | (*byte == b'"') | (*byte == b'\\'))) == 0
}

impl BatchEncoder for Objects {
    fn encode(&self, batch: &Batch) -> Result<Encoded> {
        let depth = usize::from(self.in_array);
        let members = batch.names.iter().zip(&batch.columns).map(|(name, column)| self.member(name, column, depth + 1));
        let members = members.collect::<Result<Vec<_>>>()?;
        let size = |member: &Member| {
            let offsets = member.texts.value_offsets();
            (offsets[batch.rows] - offsets[0]) as usize
                + (batch.rows - member.texts.null_count()) * (member.key_length + 2)
        };
        let mut out = Vec::with_capacity(members.iter().map(size).sum::<usize>() + batch.rows * 16);
        let mut before = String::new();
        let mut end = String::new();
        if self.in_array {
            self.style.start_item(1, depth, &mut before);
        }
        self.style.close('}', 1, depth, &mut end);
        for row in 0..batch.rows {
            out.extend(before.bytes());
            match batch.shape(row) {
                Some(shape) => self.object(shape.columns().map(|at| &members[at]), row, end.as_bytes(), &mut out),
                None => self.object(members.iter(), row, end.as_bytes(), &mut out),
            }
            out.extend((!self.in_array).then_some(b'\n'));
        }
        Ok(Encoded::Bytes { bytes: out, rows: batch.rows })
    }
}

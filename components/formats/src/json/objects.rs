//! Writes a batch as JSON objects.

use arrow_array::{Array, StringArray};
use leat_record::json::{self, Style};
use leat_record::{Batch, BatchEncoder, Column, Encoded, Form, NumberStyle, Result};

pub struct Objects {
    pub style: Style,
    /// Each object then has a comma before it, which the sink drops from the first.
    pub in_array: bool,
}

struct Member {
    /// The name in quotes, and the colon.
    key: String,
    texts: StringArray,
    /// If not, the texts are JSON already.
    needs_quotes: bool,
}

impl Objects {
    fn member(&self, name: &str, column: &Column, depth: usize) -> Result<Member> {
        let style = &self.style;
        let mut key = String::new();
        json::string(name, &mut key);
        key.push_str(if style.pretty { ": " } else { ":" });
        let column = column.spelled(&style.dates)?;
        let (texts, needs_quotes) = match (column.form, column.texts()) {
            (Form::Native | Form::Untyped | Form::Time(_), Some(texts)) => (texts.clone(), true),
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
        Ok(Member { key, texts, needs_quotes })
    }

    #[inline]
    fn object<'a>(&self, members: impl Iterator<Item = &'a Member>, row: usize, depth: usize, out: &mut String) {
        let mut count = 0;
        out.push('{');
        for member in members {
            let is_null = member.texts.is_null(row);
            if is_null && self.style.omit_nulls {
                continue;
            }
            self.style.start_item(count, depth + 1, out);
            out.push_str(&member.key);
            match member.texts.value(row) {
                _ if is_null => out.push_str("null"),
                text if member.needs_quotes => json::string(text, out),
                text => out.push_str(text),
            }
            count += 1;
        }
        self.style.close('}', count, depth, out);
    }
}

impl BatchEncoder for Objects {
    fn encode(&self, batch: &Batch) -> Result<Encoded> {
        let depth = usize::from(self.in_array);
        let members = batch.names.iter().zip(&batch.columns).map(|(name, column)| self.member(name, column, depth + 1));
        let members = members.collect::<Result<Vec<_>>>()?;
        let size = |member: &Member| {
            let offsets = member.texts.value_offsets();
            (offsets[batch.rows] - offsets[0]) as usize
                + (batch.rows - member.texts.null_count()) * (member.key.len() + 4)
        };
        let mut out = String::with_capacity(members.iter().map(size).sum::<usize>() + batch.rows * 16);
        for row in 0..batch.rows {
            if self.in_array {
                self.style.start_item(1, depth, &mut out);
            }
            match batch.shape(row) {
                Some(shape) => self.object(shape.columns().map(|at| &members[at]), row, depth, &mut out),
                None => self.object(members.iter(), row, depth, &mut out),
            }
            if !self.in_array {
                out.push('\n');
            }
        }
        Ok(Encoded::Bytes { bytes: out.into_bytes(), rows: batch.rows })
    }
}

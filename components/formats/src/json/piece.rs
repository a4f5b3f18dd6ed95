//! Turns a run of JSON records into batches.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use compact_str::CompactString;
use leat_record::json::{Cell, Parser, Stop};
use leat_record::{Batch, BatchBuilder, Error, Places, Position, Rejected, Result, Wanted, excerpt};

/// Whole records, with commas between them if they are `in_array`.
pub struct Run {
    pub text: Arc<String>,
    pub first_line: u64,
    pub in_array: bool,
    pub wanted: Option<Wanted>,
}

impl Run {
    pub fn decode(&self) -> Result<Vec<Batch>> {
        let text = self.text.as_str();
        let mut batches = Vec::new();
        let mut builder = BatchBuilder::default();
        let mut spans = Vec::new();
        let mut rejected = Vec::new();
        let mut lines = Lines { text, offset: 0, line: self.first_line };
        let mut cells = Vec::new();
        let mut scratch = Vec::new();
        let mut selection = Selection::default();
        let mut at = 0;
        while at < text.len() {
            let mut parser = Parser::new(&text[at..], true);
            let parsed = parser.cells(&mut cells, &mut scratch, self.in_array);
            let end = at + parser.offset();
            match parsed.and_then(|()| Ok(selection.update(&cells, self.wanted.as_ref())?)) {
                Ok(()) => {
                    for ((name, cell), field) in
                        cells.iter().zip(&mut selection.fields).filter(|(_, field)| field.is_wanted)
                    {
                        let column = *field.column.get_or_insert_with(|| builder.column(name));
                        match cell {
                            Cell::Text(text, form) => builder.set_text_at(column, text, *form),
                            Cell::Other(value) => builder.set_at(column, value),
                        }
                    }
                    builder.end_row();
                    spans.push((at as u32, end as u32));
                    at = self.next_start(end, &mut lines)?;
                }
                Err(stop) => {
                    let (bad, next) = self.pass_over(at, end, stop, &mut lines)?;
                    rejected.push(bad);
                    at = next;
                }
            }
            if builder.is_full() || at == text.len() {
                let places = Places::in_text(self.text.clone(), self.first_line, std::mem::take(&mut spans));
                batches.push(Batch { rejected: std::mem::take(&mut rejected), ..builder.finish(places)? });
                selection = Selection::default();
            }
        }
        Ok(batches)
    }

    /// Where the record after the one that ends at `end` starts.
    #[inline]
    fn next_start(&self, end: usize, lines: &mut Lines) -> Result<usize> {
        let past_spaces = |at: usize| self.text.len() - self.text[at..].trim_ascii_start().len();
        let at = past_spaces(end);
        match self.text.as_bytes().get(at) {
            Some(b',') if self.in_array => Ok(past_spaces(at + 1)),
            Some(_) if self.in_array => {
                Err(Error::data("expected `,` or `]` after a record").at(Position::Line(lines.at(at))))
            }
            _ => Ok(at),
        }
    }

    /// In JSON Lines a bad record ends with its line. Elsewhere nothing tells where the next one starts.
    fn pass_over(&self, start: usize, fault: usize, stop: Stop, lines: &mut Lines) -> Result<(Rejected, usize)> {
        let line = lines.at(start);
        let rest = &self.text[start..];
        let (own, later) = rest.split_once('\n').unwrap_or((rest, ""));
        let reason = match (stop, line + count_lines(&self.text[start..fault])) {
            (Stop::Incomplete, _) => "the record is never closed; the JSON is cut short".into(),
            (Stop::Invalid(error), same) if same == line => error.to_string(),
            (Stop::Invalid(error), other) => format!("in the record that starts here, on line {other}: {error}"),
        };
        let bad = Rejected { position: Position::Line(line), text: own.trim_end().into(), reason };
        let is_own_line = !self.in_array && !later.starts_with([' ', '\t', '"', '}']);
        if is_own_line { Ok((bad, self.text.len() - later.trim_ascii_start().len())) } else { Err(bad.error()) }
    }
}

/// The fields of the last record. Most records have those of the one before.
#[derive(Default)]
struct Selection {
    fields: Vec<Known>,
}

struct Known {
    name: CompactString,
    is_wanted: bool,
    column: Option<usize>,
}

impl Selection {
    #[inline]
    fn update(&mut self, cells: &[(Cow<str>, Cell)], wanted: Option<&Wanted>) -> Result<()> {
        let names = || cells.iter().map(|(name, _)| &**name);
        let same = names().zip(&self.fields).take_while(|(name, known)| known.name == *name).count();
        if same < cells.len() {
            let mut seen = HashSet::<_, foldhash::fast::RandomState>::default();
            if let Some(name) = names().find(|name| !seen.insert(*name)) {
                return Err(Error::data(format!("the field {} appears twice in one object", excerpt(name))));
            }
            let known = |name: &str| Known {
                name: name.into(),
                is_wanted: wanted.is_none_or(|wanted| wanted(name)),
                column: None,
            };
            self.fields.truncate(same);
            self.fields.extend(names().skip(same).map(known));
        }
        Ok(())
    }
}

/// Counts lines, going only forward.
struct Lines<'a> {
    text: &'a str,
    offset: usize,
    line: u64,
}

impl Lines<'_> {
    fn at(&mut self, offset: usize) -> u64 {
        self.line += count_lines(&self.text[self.offset..offset]);
        self.offset = offset;
        self.line
    }
}

fn count_lines(text: &str) -> u64 {
    text.matches('\n').count() as u64
}

//! Turns a piece of CSV into a batch.

use std::sync::Arc;

use arrow_array::StringArray;
use arrow_array::builder::StringBuilder;
use arrow_buffer::{BooleanBuffer, OffsetBuffer};
use leat_record::{Batch, Column, Error, Form, Names, Places, Result, excerpt};

use super::Rules;
use super::layout::refuse_stray_quotes;
use super::rows::{Dialect, Row};
use crate::cells::{SHORT_BYTES, append};
use crate::marks::Marks;
use crate::table::{END_ROWS, Header, SampleRow, Strays};

/// What all the pieces of one file share.
pub struct Body {
    pub dialect: Dialect,
    pub header: Header,
    pub rules: Arc<Rules>,
    strays: Option<Strays>,
    /// The fields that are wanted, and the cell that each is in.
    names: Names,
    cells: Vec<usize>,
    /// The cells before the last field's that have no name, and must be empty.
    nameless: Vec<usize>,
}

type Span = (u32, u32);

/// Where the rows of a piece and their cells are.
#[derive(Default)]
struct Index {
    width: usize,
    rows: Vec<Span>,
    /// `width` for each row. One that starts past the end of the piece lies in `unquoted`.
    cells: Vec<Span>,
    /// The cells that are no plain part of the piece, such as those with a doubled quote.
    unquoted: String,
    bad: Vec<(usize, Error)>,
}

impl Body {
    pub fn new(dialect: Dialect, header: Header, strays: Option<Strays>, rules: Arc<Rules>) -> Self {
        let (cells, nameless) = (0..header.width()).partition(|cell| header.field(*cell).is_some());
        Self { dialect, names: header.names.clone(), header, rules, strays, cells, nameless }
    }

    pub fn select(&mut self, wanted: &dyn Fn(&str) -> bool) {
        if !self.names.iter().all(|name| wanted(name)) {
            let fields = self.names.iter().cloned().zip(self.cells.iter().copied());
            let (names, cells) = fields.filter(|(name, _)| wanted(name)).unzip();
            self.names = Names::new(names).expect("some of a list of distinct names");
            self.cells = cells;
        }
    }

    /// `before` is the piece before this one.
    pub fn decode(&self, text: Arc<String>, first_line: u64, before: &str) -> Result<Batch> {
        let mut index = self.index(&text, first_line)?;
        self.mark_strays(&text, first_line, before, &mut index)?;
        let columns = self.cells.iter().map(|cell| self.column(&text, &index, *cell)).collect();
        let batch = Batch::new(self.names.clone(), columns, index.rows.len());
        Batch { places: Places::in_text(text, first_line, index.rows), ..batch }.reject(index.bad)
    }

    fn mark_strays(&self, text: &Arc<String>, first_line: u64, before: &str, index: &mut Index) -> Result<()> {
        let Some(strays) = self.strays.as_ref().filter(|_| index.width > 0) else { return Ok(()) };
        let mut found = Vec::new();
        for (row, cells) in index.cells.chunks_exact(index.width).enumerate() {
            let first = cells.iter().find(|(start, end)| start < end);
            if !first.is_some_and(|span| strays.may_start_with(index.text(text, *span).as_bytes())) {
                continue;
            }
            let above = || {
                let mut above = Vec::new();
                if row < END_ROWS {
                    let earlier = self.index(before, 1)?;
                    above = earlier.samples_before(before, earlier.rows.len(), END_ROWS - row);
                }
                above.extend(index.samples_before(text, row, END_ROWS));
                Ok(above)
            };
            let place = || Places::in_text(text.clone(), first_line, vec![index.rows[row]]).position(0);
            let fault = strays.check(&index.sample(text, row), above);
            let fault = fault.map_err(|error| error.at(place().expect("a place in a text")))?;
            found.extend(fault.map(|reason| (row, Error::data(reason))));
        }
        index.bad.append(&mut found);
        index.bad.sort_by_key(|(row, _)| *row);
        index.bad.dedup_by_key(|(row, _)| *row);
        Ok(())
    }

    fn column(&self, text: &str, index: &Index, cell: usize) -> Column {
        let spans = || index.cells.iter().skip(cell).step_by(index.width);
        let bytes = spans().map(|(start, end)| (end - start) as usize).sum();
        let form = if self.rules.infer_types { Form::Untyped } else { Form::Native };
        if bytes <= index.rows.len() * SHORT_BYTES && !self.rules.trim && self.rules.null.is_empty() {
            return Column::text(index.short_cells(text, cell, bytes), form);
        }
        let mut texts = StringBuilder::with_capacity(index.rows.len(), bytes);
        for span in spans() {
            let cell = index.text(text, *span);
            let cell = if self.rules.trim { cell.trim() } else { cell };
            if cell.is_empty() || cell == self.rules.null {
                texts.append_null();
            } else {
                texts.append_value(cell);
            }
        }
        Column::text(texts.finish(), form)
    }

    fn index(&self, text: &str, first_line: u64) -> Result<Index> {
        let mut index = Index { width: self.header.width(), ..Index::default() };
        index.cells.reserve(text.len() / 6);
        let simple = self.dialect.simple().filter(|_| self.nameless.is_empty());
        let mut marks =
            simple.map(|(separator, quote)| (Marks::new(text.as_bytes(), [separator, quote, b'\n', b'\r']), quote));
        let mut row = Row::default();
        let mut at = 0;
        while at < text.len() {
            let cells_before = index.cells.len();
            if let Some((marks, quote)) = &mut marks
                && let Some(end) = plain_row(text.as_bytes(), at, *quote, marks, &mut index.cells)
                && index.cells.len() - cells_before == index.width
                && index.cells[cells_before..].iter().any(|span| !index.text(text, *span).trim_start().is_empty())
            {
                index.rows.push((at as u32, end as u32));
                at = end;
                continue;
            }
            index.cells.truncate(cells_before);
            let (length, fault) = self.dialect.split_or_skip(&text[at..], true, &mut row);
            let Some(length) = length else {
                let unclosed = fault.expect("at the end of the text, a row is whole or at fault");
                // A bad row before it may be the cause.
                let earlier = index.bad.into_iter().next().map(|(row, error)| (index.rows[row].0, error));
                let (start, error) = earlier.unwrap_or((at as u32, unclosed));
                let place = Places::in_text(Arc::new(text.into()), first_line, vec![(start, start)]);
                return Err(error.at(place.position(0).expect("a place in a text")));
            };
            if fault.is_some() || !row.is_blank() {
                let fault = fault.or_else(|| self.check(&row, &text[at..at + length]).err());
                index.bad.extend(fault.map(|fault| (index.rows.len(), fault)));
                index.push(&row, text.len(), (at as u32, (at + length) as u32));
            }
            at += length;
            if let Some((marks, _)) = &mut marks {
                marks.seek(at);
            }
        }
        Ok(index)
    }

    fn check(&self, row: &Row, text: &str) -> Result<()> {
        let wanted = self.header.width();
        if row.width() < wanted && !self.rules.allow_short_rows {
            let found = row.width();
            return Err(Error::data(format!(
                "the row has {found} of {wanted} fields; if the missing ones are meant to be empty, set `allow_short_rows`"
            )));
        }
        let is_stray = |(column, cell): &(usize, &str)| self.header.field(*column).is_none() && !cell.trim().is_empty();
        if let Some((column, cell)) = row.cells().enumerate().find(is_stray) {
            return Err(Error::data(format!(
                "field {}, {}, has no column in the header; put a value that holds {:?} in quotes, \
                 or set `value_separator`, or `skip_lines` if the file starts with a title",
                column + 1,
                excerpt(cell),
                self.dialect.separator
            )));
        }
        if self.rules.trust_quotes { Ok(()) } else { refuse_stray_quotes(text, row.width(), &self.dialect) }
    }
}

impl Index {
    #[inline]
    fn text<'a>(&'a self, piece: &'a str, (start, end): Span) -> &'a str {
        match (start as usize).checked_sub(piece.len() + 1) {
            None => &piece[start as usize..end as usize],
            Some(from) => &self.unquoted[from..from + (end - start) as usize],
        }
    }

    /// Faster than Arrow's builder where copying is most of the work. An empty cell is null.
    fn short_cells(&self, piece: &str, cell: usize, bytes: usize) -> StringArray {
        let mut values = Vec::with_capacity(bytes + SHORT_BYTES);
        let mut offsets = Vec::with_capacity(self.rows.len() + 1);
        let mut has_empty = false;
        offsets.push(0);
        for row in self.cells.chunks_exact(self.width) {
            let (start, end) = row[cell];
            if end as usize <= piece.len() {
                append(&mut values, piece.as_bytes(), start as usize, end as usize);
            } else {
                values.extend_from_slice(self.text(piece, row[cell]).as_bytes());
            }
            has_empty |= start == end;
            offsets.push(values.len() as i32);
        }
        let nulls =
            has_empty.then(|| BooleanBuffer::collect_bool(self.rows.len(), |row| offsets[row] < offsets[row + 1]));
        StringArray::new(OffsetBuffer::new(offsets.into()), values.into(), nulls.map(Into::into))
    }

    fn sample(&self, piece: &str, row: usize) -> SampleRow {
        let cells = self.cells[row * self.width..][..self.width].iter().map(|span| self.text(piece, *span).into());
        SampleRow { cells: cells.collect(), ..SampleRow::default() }
    }

    fn samples_before(&self, piece: &str, row: usize, count: usize) -> Vec<SampleRow> {
        (row.saturating_sub(count)..row).map(|row| self.sample(piece, row)).collect()
    }

    fn push(&mut self, row: &Row, piece_length: usize, span: Span) {
        for cell in row.cells().chain(std::iter::repeat("")).take(self.width) {
            let start = (piece_length + 1 + self.unquoted.len()) as u32;
            self.unquoted.push_str(cell);
            self.cells.push((start, start + cell.len() as u32));
        }
        self.rows.push(span);
    }
}

/// Adds the cells of the row at `start`, and gives its end. `None` unless each cell is a plain part of one line:
/// [`Dialect::split`] has the rules for all others.
#[inline]
fn plain_row(bytes: &[u8], mut start: usize, quote: u8, marks: &mut Marks<4>, cells: &mut Vec<Span>) -> Option<usize> {
    loop {
        let mut end = marks.next()?;
        let mut cell = (start as u32, end as u32);
        if bytes[end] == quote {
            let closing = marks.find(|at| matches!(bytes[*at], b'\n' | b'\r') || bytes[*at] == quote)?;
            cell = (start as u32 + 1, closing as u32);
            let is_whole_cell = end == start && bytes[closing] == quote;
            end = marks.next().filter(|at| is_whole_cell && *at == closing + 1 && bytes[*at] != quote)?;
        }
        cells.push(cell);
        start = end + 1;
        match bytes[end] {
            b'\n' => return Some(start),
            b'\r' if bytes.get(start) == Some(&b'\n') => return marks.next().map(|feed| feed + 1),
            b'\r' => return Some(start),
            _ => {}
        }
    }
}

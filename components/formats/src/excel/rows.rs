//! Gathers the cells of a sheet into rows, and gives a merged cell's value to each row that it covers.

use std::ops::Range;

use calamine::Dimensions;
use leat_codec::table::SampleRow;
use leat_record::limits::{self, MAX_FIELDS};
use leat_record::{Result, Value};

use super::details::CellAt;

/// A row that is not empty.
#[derive(Default)]
pub struct Row {
    /// Counted from 1.
    pub number: u64,
    pub cells: Vec<Value>,
    /// Why it is no data, though it stands among the data.
    pub fault: Option<String>,
    after_empty_row: bool,
    spans: Vec<Range<usize>>,
    joins_row_above: bool,
}

impl Row {
    /// The row as text, in at least `width` cells.
    pub fn sample(&self, width: usize) -> SampleRow {
        let mut cells: Vec<_> = self.cells.iter().map(|cell| cell.to_text().into()).collect();
        cells.resize(width.max(cells.len()), Default::default());
        let Self { number, after_empty_row, joins_row_above, .. } = *self;
        SampleRow { number, cells, after_empty_row, spans: self.spans.clone(), joins_row_above }
    }

    fn set(&mut self, column: usize, value: Value) {
        if self.cells.len() <= column {
            self.cells.resize(column + 1, Value::Null);
        }
        self.cells[column] = value;
    }
}

pub struct Rows {
    open: Option<Row>,
    /// The last row that a row before the open one reaches, counted from 1.
    reached: Option<u64>,
    /// Those that start further down, the last first.
    coming: Vec<Dimensions>,
    /// Those that have started, with their values.
    current: Vec<(Dimensions, Value)>,
}

impl Rows {
    pub fn new(mut merges: Vec<Dimensions>) -> Self {
        merges.sort_by_key(|merge| std::cmp::Reverse(merge.start));
        Self { open: None, reached: None, coming: merges, current: Vec::new() }
    }

    /// Takes the next cell, and gives the row before it if the cell starts another.
    pub fn push(&mut self, (row, column): CellAt, value: Value) -> Result<Option<Row>> {
        if value.is_null() {
            return Ok(None);
        }
        if column as usize >= MAX_FIELDS {
            return Err(limits::too_many_fields());
        }
        let number = u64::from(row) + 1;
        let complete = if self.open.as_ref().is_some_and(|open| open.number != number) { self.finish() } else { None };
        self.open.get_or_insert_with(|| Row { number, ..Row::default() }).set(column as usize, value);
        Ok(complete)
    }

    /// Gives the open row, unless it shows nothing of its own.
    pub fn finish(&mut self) -> Option<Row> {
        let mut row = self.open.take()?;
        let index = (row.number - 1) as u32;
        self.current.retain(|(merge, _)| merge.end.0 >= index);
        while let Some(merge) = self.coming.pop_if(|merge| merge.start.0 <= index) {
            let value = row.cells.get(merge.start.1 as usize).filter(|_| merge.start.0 == index);
            if let Some(value) = value.filter(|value| !value.is_null()) {
                self.current.push((merge, value.clone()));
            }
        }
        // A file may keep the values that a merge hides.
        for (merge, _) in &self.current {
            let first_hidden = merge.start.1 as usize + usize::from(merge.start.0 == index);
            for cell in row.cells.iter_mut().take(merge.end.1 as usize + 1).skip(first_hidden) {
                *cell = Value::Null;
            }
        }
        if row.cells.iter().all(|cell| cell.is_null() || cell.as_str().is_some_and(|text| text.trim().is_empty())) {
            return None;
        }
        row.after_empty_row = self.reached.is_some_and(|reached| reached + 1 < row.number);
        let mut bottom = row.number;
        for (merge, value) in &self.current {
            let column = merge.start.1 as usize;
            if merge.end.1 > merge.start.1 {
                row.spans.push(column..merge.end.1 as usize + 1);
            }
            if merge.start.0 < index {
                row.joins_row_above = true;
                row.set(column, value.clone());
            }
            bottom = bottom.max(u64::from(merge.end.0) + 1);
        }
        self.reached = Some(bottom);
        Some(row)
    }
}

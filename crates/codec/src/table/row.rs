use std::ops::Range;

use compact_str::CompactString;

use super::cell::{is_figure, is_words};

/// A row that is not empty, and is looked at closely: mostly one near the start or the end of a table.
#[derive(Clone, Default)]
pub struct SampleRow {
    /// Its line, or its row in a sheet, counted from 1.
    pub number: u64,
    pub cells: Vec<CompactString>,
    pub after_empty_row: bool,
    /// The columns of each cell that is merged across several.
    pub spans: Vec<Range<usize>>,
    /// One of its cells is merged with the cell above.
    pub joins_row_above: bool,
}

impl SampleRow {
    pub(super) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }

    pub(super) fn is_filled(&self, column: usize) -> bool {
        !self.cell(column).is_empty()
    }

    /// The cells that are not empty, with their columns.
    pub(super) fn entries(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(|cell| cell.trim()).enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    pub(super) fn filled(&self) -> usize {
        self.entries().count()
    }

    pub(super) fn first(&self) -> (usize, &str) {
        self.entries().next().unwrap_or_default()
    }

    pub(super) fn has_figure(&self) -> bool {
        self.entries().any(|(_, cell)| is_figure(cell))
    }

    pub fn text(&self) -> String {
        self.entries().map(|(_, cell)| cell).collect::<Vec<_>>().join(", ")
    }
}

/// Whether a column holds figures in the first of `rows`. A totals row may put a word among them.
pub fn is_figure_column(rows: &[SampleRow], column: usize) -> bool {
    let cells = rows.iter().take(12).map(|row| row.cell(column));
    let figures = cells.clone().filter(|cell| is_figure(cell)).count();
    figures > 0 && figures >= 3 * cells.filter(|cell| is_words(cell)).count()
}

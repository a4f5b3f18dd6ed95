//! Finds the header of a table as spreadsheets hold it, for CSV and xlsx alike.

use compact_str::{CompactString, format_compact};
use leat_record::limits::{self, MAX_FIELDS};
use leat_record::{Error, Names, Result, Value, excerpt};

/// How many rows are looked at to find the separator and the header.
pub const SAMPLE_ROWS: usize = 100;

/// One of the first rows that are not empty.
pub struct SampleRow {
    pub cells: Vec<CompactString>,
    pub after_empty_row: bool,
}

impl SampleRow {
    fn is_filled(&self, column: usize) -> bool {
        self.cells.get(column).is_some_and(|cell| !cell.trim().is_empty())
    }

    fn filled(&self) -> usize {
        (0..self.cells.len()).filter(|column| self.is_filled(*column)).count()
    }

    fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| Value::lenient_number(&cell.replace(',', ".")).is_some())
    }
}

/// The value that occurs most often, the larger on a tie, and how often.
pub fn commonest(values: &[usize]) -> (usize, usize) {
    let count = |value: &usize| values.iter().filter(|other| *other == value).count();
    values.iter().map(|value| (count(value), *value)).max().map_or((0, 0), |(count, value)| (value, count))
}

/// Which row is the header: the first that is not a title. `Err` has a row that may be the
/// header as well as the first row may.
pub fn header_row(rows: &[SampleRow]) -> Result<usize, usize> {
    let (width, _) = commonest(&rows.iter().map(SampleRow::filled).collect::<Vec<_>>());
    // A table of two columns may leave the first unnamed, as data frames do their index.
    let is_indexed = width == 2 && rows.last().is_some_and(|row| row.is_filled(0));
    let is_title = |row: &SampleRow| row.filled() * 2 <= width && (!is_indexed || row.is_filled(0));
    let at = rows.iter().position(|row| !is_title(row)).unwrap_or(0);
    let stands_out = || rows[at].after_empty_row || rows[at + 1..].iter().any(SampleRow::has_number);
    if at == 0 || (!rows[at].has_number() && stands_out()) { Ok(at) } else { Err(at) }
}

/// The fields of a table, and the cells that they come from.
#[derive(Clone, Default)]
pub struct Header {
    pub names: Names,
    /// For each cell of a row, its field.
    fields: Vec<Option<usize>>,
}

impl Header {
    /// A column with no name is `column_3`, by its place, unless it is empty in `rows` as well.
    pub fn read(header: &SampleRow, rows: &[SampleRow], allow_duplicates: bool) -> Result<Self> {
        if header.cells.len() > MAX_FIELDS {
            return Err(limits::too_many_fields());
        }
        let mut names = Vec::new();
        let mut fields = vec![None; header.cells.len()];
        for (column, name) in header.cells.iter().enumerate() {
            if header.is_filled(column) || rows.iter().any(|row| row.is_filled(column)) {
                fields[column] = Some(names.len());
                names.push(if header.is_filled(column) { name.trim().into() } else { numbered(column) });
            }
        }
        if !allow_duplicates && let Err(name) = Names::new(names.clone()) {
            let name = excerpt(&name);
            return Err(Error::data(format!(
                "two columns are named {name}, and `allow_duplicate_header_names` is off"
            )));
        }
        let names = Names::renaming(names, |name, attempt| format_compact!("{name}_{}", attempt + 2));
        Ok(Self { names, fields })
    }

    /// One field for each cell, in order.
    pub fn positional(names: Names) -> Self {
        Self { fields: (0..names.len()).map(Some).collect(), names }
    }

    pub fn numbered(width: usize) -> Self {
        Self::positional(Names::new((0..width.min(MAX_FIELDS)).map(numbered).collect()).unwrap_or_default())
    }

    #[inline]
    pub fn field(&self, column: usize) -> Option<usize> {
        *self.fields.get(column)?
    }

    /// How many cells a row needs to reach the last field.
    pub fn width(&self) -> usize {
        self.fields.iter().rposition(Option::is_some).map_or(0, |last| last + 1)
    }
}

fn numbered(column: usize) -> CompactString {
    format_compact!("column_{}", column + 1)
}

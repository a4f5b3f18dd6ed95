//! The names of a table's columns.

use std::collections::BTreeSet;

use compact_str::{CompactString, format_compact};
use leat_record::limits::{self, MAX_FIELDS};
use leat_record::{Error, Names, Result, excerpt};

use super::SampleRow;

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

    /// Whether both name the same columns, in any order. Columns with no name do not count.
    pub fn has_columns_of(&self, other: &Self) -> bool {
        self.given_names() == other.given_names()
    }

    fn given_names(&self) -> BTreeSet<&str> {
        let columns = self.fields.iter().enumerate().filter(|(_, field)| field.is_some());
        let named = columns.zip(self.names.iter()).filter(|((column, _), name)| **name != numbered(*column));
        named.map(|(_, name)| name.as_str()).collect()
    }

    /// How many cells a row needs to reach the last field.
    pub fn width(&self) -> usize {
        self.fields.iter().rposition(Option::is_some).map_or(0, |last| last + 1)
    }
}

fn numbered(column: usize) -> CompactString {
    format_compact!("column_{}", column + 1)
}

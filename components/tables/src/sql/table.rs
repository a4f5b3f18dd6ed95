//! A stream of records as a table.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use compact_str::{CompactString, format_compact};
use indexmap::IndexMap;
use leat_record::{Error, Record, RecordStream, Result, Type};

use super::column::Column;
use super::token::quote_name;

/// SQLite's own limit.
const MAX_COLUMNS: usize = 2000;

/// SQL has no table without columns. This one is left out of every result.
pub const PLACEHOLDER: &str = "leat no columns";

/// Records under the name by which a query knows them.
pub struct Source<'a> {
    pub name: &'static str,
    pub open: &'a dyn Fn() -> Result<Box<dyn RecordStream>>,
}

/// The fields of a source, as far as it has been read.
#[derive(Clone, Default)]
pub struct Profile {
    pub columns: IndexMap<CompactString, Column>,
    pub has_records: bool,
    lowercase_names: HashSet<CompactString>,
}

impl Profile {
    pub fn of(stream: &dyn RecordStream) -> Result<Self> {
        let mut profile = Self::default();
        for field in stream.schema().iter().flat_map(|schema| schema.fields()) {
            profile.add(&field.name, Some(field.kind.clone()))?;
        }
        Ok(profile)
    }

    pub fn observe(&mut self, record: &Record) -> Result<()> {
        self.has_records = true;
        for (place, (name, value)) in record.iter().enumerate() {
            let in_place = self.columns.get_index(place).is_some_and(|(known, _)| known == name);
            let at = if in_place { Some(place) } else { self.columns.get_index_of(name) };
            let at = at.map_or_else(|| self.add(name, None), Ok)?;
            self.columns[at].observe(value);
        }
        Ok(())
    }

    pub fn add(&mut self, name: &str, declared: Option<Type>) -> Result<usize> {
        if self.columns.len() == MAX_COLUMNS {
            return Err(Error::data(format!(
                "the records have more fields than the limit of {MAX_COLUMNS} for this query"
            )));
        }
        let mut sql_name = CompactString::from(name);
        while !self.lowercase_names.insert(sql_name.to_ascii_lowercase()) {
            sql_name = format_compact!("{sql_name}_");
        }
        Ok(self.columns.insert_full(name.into(), Column::new(name, sql_name, declared)).0)
    }

    /// The columns as `CREATE TABLE` lists them. Each type ends in `_table_column`.
    pub fn declaration(&self, table: usize) -> String {
        let declare = |(at, column): (usize, &Column)| {
            format!("{} {}", quote_name(&column.sql_name), column.sql_type(&format!("_{table}_{at}")))
        };
        let columns: Vec<_> = self.columns.values().enumerate().map(declare).collect();
        if columns.is_empty() { quote_name(PLACEHOLDER) } else { columns.join(", ") }
    }
}

/// The table and the column that a declared type belongs to.
pub fn origin(declared_type: &str) -> Option<(usize, usize)> {
    let mut numbers = declared_type.split('_').skip(1).map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

/// The records of one scan, shared by SQLite's cursor and the code that reads the results.
#[derive(Default)]
pub struct Scan {
    /// Read already, to see what the fields are.
    pub sample: VecDeque<Record>,
    pub stream: Option<Box<dyn RecordStream>>,
    pub current: Record,
    /// Kept here because SQLite would pass on only its text.
    pub error: Option<Error>,
}

impl Scan {
    pub fn advance(&mut self) -> Result<bool> {
        if let Some(record) = self.sample.pop_front() {
            self.current = record;
            return Ok(true);
        }
        self.stream.as_mut().map_or(Ok(false), |stream| stream.read(&mut self.current))
    }
}

#[derive(Clone, Default)]
pub struct SharedScan(Arc<Mutex<Scan>>);

impl SharedScan {
    pub fn lock(&self) -> MutexGuard<'_, Scan> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

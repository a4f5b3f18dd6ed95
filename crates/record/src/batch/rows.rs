//! The rows of a batch as records, for RecordPath and for the systems that go row by row.

use std::cell::RefCell;
use std::sync::Arc;

use arrow_array::BinaryArray;
use compact_str::CompactString;

use super::{Batch, BatchBuilder, Column, Places, shape_bytes};
use crate::{Names, Record, RecordPath, Result};

/// The fields that some paths can reach. Only those need to be made values.
#[derive(Clone, Default)]
pub struct View {
    /// In lower case, since a path finds a name in any. `None` for all.
    names: Option<Arc<[CompactString]>>,
}

impl View {
    pub fn all() -> Self {
        Self::default()
    }

    pub fn of<'a>(paths: impl IntoIterator<Item = &'a RecordPath>) -> Self {
        let mut names = Vec::new();
        for path in paths {
            match path.top_fields() {
                Some(fields) => names.extend(fields.iter().map(|name| name.to_lowercase())),
                None => return Self::all(),
            }
        }
        Self { names: Some(names.into()) }
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.as_ref().is_none_or(|names| names.contains(&CompactString::from(name).to_lowercase()))
    }
}

pub struct RowView<'a> {
    batch: &'a Batch,
    is_shown: Vec<bool>,
    /// The columns of a row that has all, and their names.
    whole: (Vec<usize>, Names),
    /// The same for the last row that did not.
    last: RefCell<(Vec<usize>, Names)>,
}

impl<'a> RowView<'a> {
    pub fn of(batch: &'a Batch) -> Self {
        Self::new(batch, &View::all())
    }

    pub fn new(batch: &'a Batch, view: &View) -> Self {
        let is_shown: Vec<_> = batch.names.iter().map(|name| view.has(name)).collect();
        let columns: Vec<_> = (0..is_shown.len()).filter(|at| is_shown[*at]).collect();
        let names = if columns.len() == is_shown.len() { batch.names.clone() } else { names_of(batch, &columns) };
        Self { batch, is_shown, whole: (columns, names), last: RefCell::default() }
    }

    pub fn record(&self, row: usize) -> Result<Record> {
        let mut record = Record::default();
        self.read(row, &mut record).map(|()| record)
    }

    /// Puts a row in `record`, whose buffers it uses again.
    pub fn read(&self, row: usize, record: &mut Record) -> Result<()> {
        let mut fill = |(columns, names): &(Vec<usize>, Names)| {
            for (slot, at) in record.reshape(names).iter_mut().zip(columns) {
                self.batch.columns[*at].read(row, slot).map_err(|error| self.batch.blame(row, error))?;
            }
            Ok(())
        };
        let Some(shape) = self.batch.shape(row) else { return fill(&self.whole) };
        let shown = || shape.columns().filter(|at| self.is_shown[*at]);
        let mut last = self.last.borrow_mut();
        if !shown().eq(last.0.iter().copied()) {
            last.0 = shown().collect();
            last.1 = names_of(self.batch, &last.0);
        }
        fill(&last)
    }
}

fn names_of(batch: &Batch, columns: &[usize]) -> Names {
    Names::distinct(columns.iter().map(|at| batch.names[*at].clone()).collect())
}

impl Batch {
    /// Visits each row. An error gives the position of the row that caused it.
    pub fn for_each_row(&self, mut visit: impl FnMut(&Record) -> Result<()>) -> Result<()> {
        let rows = RowView::of(self);
        let mut record = Record::default();
        for row in 0..self.rows {
            rows.read(row, &mut record)?;
            visit(&record).map_err(|error| self.blame(row, error))?;
        }
        Ok(())
    }

    /// Has `change` work on each row, of which it sees the fields in `view`. It may add fields, and remove some only
    /// if it sees all. A row for which it fails is rejected. Also gives what it said of each other row.
    pub fn change_rows<T>(
        &self,
        view: &View,
        change: &mut dyn FnMut(usize, &mut Record) -> Result<T>,
    ) -> Result<(Self, Vec<T>)> {
        let rows = RowView::new(self, view);
        let mut builder = BatchBuilder::default();
        let mut record = Record::default();
        let mut verdicts = Vec::with_capacity(self.rows);
        let mut bad = Vec::new();
        for row in 0..self.rows {
            rows.read(row, &mut record)?;
            match change(row, &mut record) {
                Ok(verdict) => {
                    builder.push(&record);
                    verdicts.push(verdict);
                }
                Err(error) => bad.push((row, error)),
            }
        }
        let changed = builder.finish(Places::default())?;
        let is_hidden = |name: &CompactString| self.names.position(name).is_some_and(|at| !rows.is_shown[at]);
        if changed.names.iter().any(is_hidden) {
            return self.change_rows(&View::all(), change);
        }
        let before = self.clone().reject(bad)?;
        if before.rows == 0 {
            return Ok((before, verdicts));
        }
        let after = match view.names {
            None => Self { places: before.places.clone(), rejected: before.rejected.clone(), ..changed },
            Some(_) => before.overlaid(&changed),
        };
        Ok((after.respelled_as(&before)?, verdicts))
    }

    /// With the columns of `changed`, in the place of its own or after them.
    fn overlaid(&self, changed: &Self) -> Self {
        let mut names = self.names.to_vec();
        let mut columns = self.columns.clone();
        let mut moved = Vec::new();
        for (name, column) in changed.names.iter().zip(&changed.columns) {
            let at = self.names.position(name).unwrap_or(columns.len());
            if at == columns.len() {
                names.push(name.clone());
                columns.push(column.clone());
            }
            columns[at] = column.clone();
            moved.push(at);
        }
        let columns_of = |batch: &Self, row| {
            batch.shape(row).map_or_else(|| (0..batch.columns.len()).collect(), |shape| Vec::from_iter(shape.columns()))
        };
        let shapes = (self.shapes.is_some() || changed.shapes.is_some()).then(|| {
            let shape = |row| {
                let mut shape = columns_of(self, row);
                let mut added: Vec<_> = columns_of(changed, row).into_iter().map(|at| moved[at]).collect();
                added.retain(|at| !shape.contains(at));
                shape.append(&mut added);
                shape_bytes(shape)
            };
            BinaryArray::from_iter_values((0..self.rows).map(shape))
        });
        Self { names: Names::distinct(names), columns, shapes, ..self.clone() }
    }

    /// Takes back each column of `before` whose values are all the same still, so that `1204,5` stays as it came.
    fn respelled_as(mut self, before: &Self) -> Result<Self> {
        let is_same = |old: &Column, new: &Column| -> Result<bool> {
            for row in 0..before.rows {
                if old.value(row)? != new.value(row)? {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        for (name, column) in self.names.iter().zip(&mut self.columns) {
            if let Some(old) = before.column(name)
                && (old.form != column.form || old.array.data_type() != column.array.data_type())
                && is_same(old, column)?
            {
                *column = old.clone();
            }
        }
        Ok(self)
    }
}

//! Records as columns.

mod builder;
mod column;
mod native;
mod parse;
mod places;
mod print;
mod rows;
mod types;

use arrow_array::{Array, BinaryArray, UInt32Array};
use arrow_select::take::take;
use compact_str::CompactString;

pub use builder::BatchBuilder;
pub(crate) use builder::MAX_CELLS;
pub use column::{BadValue, Column, Form};
pub use places::Places;
pub use rows::{RowView, View};

use crate::{Error, Names, NumberStyle, Record, Rejected, Result, Schema, Type, Value, excerpt, json};

/// Some thousands of records.
#[derive(Clone, Default)]
pub struct Batch {
    pub names: Names,
    pub columns: Vec<Column>,
    pub rows: usize,
    /// For each row, the columns that it has, in its own order: see [`shape_bytes`]. Null if it has all, in order.
    pub shapes: Option<BinaryArray>,
    pub places: Places,
    /// The bad rows that were among these, and have been taken out.
    pub rejected: Vec<Rejected>,
}

/// The columns of one row.
#[derive(Clone, Copy)]
pub struct Shape<'a>(&'a [[u8; 4]]);

impl<'a> Shape<'a> {
    /// From an item of [`Batch::shapes`].
    #[inline]
    pub fn of(bytes: &'a [u8]) -> Self {
        Self(bytes.as_chunks().0)
    }

    pub fn columns(self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|index| u32::from_le_bytes(*index) as usize)
    }
}

/// An item of [`Batch::shapes`].
pub fn shape_bytes(columns: impl IntoIterator<Item = usize>) -> Vec<u8> {
    columns.into_iter().flat_map(|column| (column as u32).to_le_bytes()).collect()
}

impl Batch {
    pub fn new(names: Names, columns: Vec<Column>, rows: usize) -> Self {
        Self { names, columns, rows, ..Self::default() }
    }

    pub fn from_records<'a>(records: impl IntoIterator<Item = &'a Record>) -> Result<Self> {
        let mut builder = BatchBuilder::default();
        for record in records {
            builder.push(record);
        }
        builder.finish(Places::default())
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.names.position(name).map(|at| &self.columns[at])
    }

    /// `None` if the row has all the columns, in their order.
    #[inline]
    pub fn shape(&self, row: usize) -> Option<Shape<'_>> {
        let shapes = self.shapes.as_ref().filter(|shapes| shapes.is_valid(row))?;
        Some(Shape::of(shapes.value(row)))
    }

    /// Says where the row is, if that is known.
    pub fn blame(&self, row: usize, error: Error) -> Error {
        match self.places.position(row) {
            Some(position) => error.at(position),
            None => error,
        }
    }

    /// Like [`Self::take`], it leaves the rejected rows behind.
    pub fn slice(&self, start: usize, rows: usize) -> Self {
        let slice = |column: &Column| column.slice(start, rows);
        Self {
            shapes: self.shapes.as_ref().map(|shapes| shapes.slice(start, rows)),
            places: self.places.select(start..start + rows),
            ..Self::new(self.names.clone(), self.columns.iter().map(slice).collect(), rows)
        }
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        let indices = UInt32Array::from(rows.to_vec());
        let pick = |array: &dyn Array| take(array, &indices, None).expect("rows of this batch");
        let columns = self.columns.iter().map(|column| Column { array: pick(&column.array), form: column.form });
        Self {
            shapes: self.shapes.as_ref().map(|shapes| pick(shapes).to_data().into()),
            places: self.places.select(rows.iter().map(|row| *row as usize)),
            ..Self::new(self.names.clone(), columns.collect(), rows.len())
        }
    }

    /// The same rows with other columns. `moved` gives the new place of each old column that stays. A row lacks
    /// those that it lacked before, and has the `added` ones after its own.
    pub fn with_columns(&self, names: Names, columns: Vec<Column>, moved: &[Option<usize>], added: &[usize]) -> Self {
        let reshape = |old: &mut dyn Iterator<Item = usize>| {
            shape_bytes(old.filter_map(|column| moved[column]).chain(added.iter().copied()))
        };
        let whole = Some(reshape(&mut (0..moved.len()))).filter(|shape| *shape != shape_bytes(0..columns.len()));
        let shapes = (self.shapes.is_some() || whole.is_some()).then(|| {
            let of_row = |row| self.shape(row).map(|shape| reshape(&mut shape.columns())).or_else(|| whole.clone());
            (0..self.rows).map(of_row).collect()
        });
        Self { names, columns, rows: self.rows, shapes, places: self.places.clone(), rejected: self.rejected.clone() }
    }

    pub fn without(self, name: &str) -> Self {
        let Some(gone) = self.names.position(name) else { return self };
        let moved: Vec<_> =
            (0..self.columns.len()).map(|at| (at != gone).then(|| at - usize::from(at > gone))).collect();
        let names = Names::distinct([&self.names[..gone], &self.names[gone + 1..]].concat());
        self.with_columns(names, [&self.columns[..gone], &self.columns[gone + 1..]].concat(), &moved, &[])
    }

    /// Just the fields of `schema`, each in the Arrow array of its type. With `keeps_choices`, a field that has a
    /// choice of types stays as it is.
    pub fn to_native(&self, schema: &Schema, keeps_choices: bool) -> Result<Self> {
        self.require_columns_in(schema.names())?;
        let mut columns = Vec::with_capacity(schema.fields().len());
        for field in schema.fields() {
            let array = match self.column(&field.name) {
                Some(column) if keeps_choices && field.kind.has_choice() => {
                    columns.push(column.clone());
                    continue;
                }
                Some(column) => column.to_native(&field.kind),
                None => Ok(arrow_array::new_null_array(&field.kind.to_arrow(), self.rows)),
            };
            let array = array.map_err(|bad| self.blame(bad.row, bad.error(&field.name, &field.kind)))?;
            if let Some(row) = array
                .nulls()
                .filter(|_| !field.kind.is_nullable())
                .and_then(|nulls| nulls.iter().position(|is_valid| !is_valid))
            {
                return Err(self.blame(row, BadValue { row, value: Value::Null }.error(&field.name, &field.kind)));
            }
            let is_number = matches!(field.kind.single(), Some(Type::Decimal { precision: 77.., .. }));
            columns
                .push(Column { array, form: if is_number { Form::Number(NumberStyle::Plain) } else { Form::Native } });
        }
        Ok(Self { places: self.places.clone(), ..Self::new(schema.names().clone(), columns, self.rows) })
    }

    /// For a writer whose columns are fixed, so that no value is dropped.
    pub fn require_columns_in(&self, names: &Names) -> Result<()> {
        if self.names == *names {
            return Ok(());
        }
        let is_lost =
            |(name, column): &(&CompactString, &Column)| names.position(name).is_none() && !column.is_all_null();
        match self.names.iter().zip(&self.columns).find(is_lost) {
            Some((name, _)) => Err(Error::data(format!("the field {} has no column", excerpt(name)))),
            None => Ok(()),
        }
    }

    /// Takes out rows, given in order with what is wrong with each. An error that is not the data's is passed on.
    pub fn reject(mut self, bad: Vec<(usize, Error)>) -> Result<Self> {
        if bad.is_empty() {
            return Ok(self);
        }
        let mut rejected = std::mem::take(&mut self.rejected);
        let mut good = Vec::new();
        let mut next = 0;
        let view = RowView::of(&self);
        for (row, error) in bad {
            let Error::Data { message, .. } = error else { return Err(error) };
            let text = self.places.text(row).map_or_else(
                || view.record(row).map(|record| json::to_string(&Value::Record(record))),
                |text| Ok(text.to_owned()),
            )?;
            let position = self.places.position(row).unwrap_or(crate::Position::Record(row as u64 + 1));
            rejected.push(Rejected { position, text, reason: message });
            good.extend(next..row as u32);
            next = row as u32 + 1;
        }
        good.extend(next..self.rows as u32);
        rejected.sort_by(|a, b| a.position.cmp(&b.position));
        Ok(Self { rejected, ..self.take(&good) })
    }

    /// Does `work` on the rows for which it does not fail, and gives the others with the rows rejected before.
    pub fn salvage<T>(self, work: impl Fn(&Self) -> Result<T>) -> Result<(T, Vec<Rejected>)> {
        let error = match work(&self) {
            Ok(done) => return Ok((done, self.rejected)),
            Err(error @ Error::Data { .. }) => error,
            Err(fault) => return Err(fault),
        };
        // What fails with no rows at all is the fault of none of them.
        if work(&self.slice(0, 0)).is_err() {
            return Err(error);
        }
        let mut bad = Vec::new();
        let mut suspects = vec![(0, self.rows)];
        while let Some((start, rows)) = suspects.pop() {
            match work(&self.slice(start, rows)) {
                Ok(_) => {}
                Err(error) if rows <= 1 => bad.push((start, error)),
                Err(_) => suspects.extend([(start + rows / 2, rows - rows / 2), (start, rows / 2)]),
            }
        }
        let rest = self.reject(bad)?;
        Ok((work(&rest)?, rest.rejected))
    }
}

//! Gathers rows into columns.

use arrow_array::builder::{ArrayBuilder, StringBuilder};
use compact_str::CompactString;
use indexmap::IndexMap;

use super::column::read_text;
use super::{Batch, Column, Form, Places, shape_bytes};
use crate::{Names, NumberStyle, Record, Result, Value};

/// Bounds a batch whose rows each have fields of their own.
pub(crate) const MAX_CELLS: usize = 1 << 19;
const MAX_BYTES: usize = 1 << 20;

/// Takes rows of any fields in any order.
#[derive(Default)]
pub struct BatchBuilder {
    columns: IndexMap<CompactString, Cells, foldhash::fast::RandomState>,
    rows: usize,
    bytes: usize,
    /// The columns of the row in hand.
    shape: Vec<usize>,
    /// Each run of rows that have the same columns, with the row at which it starts.
    runs: Vec<(usize, Vec<usize>)>,
}

enum Cells {
    Empty,
    Text(Form, StringBuilder),
    Values(Vec<Value>),
}

impl BatchBuilder {
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= MAX_BYTES || self.rows * self.columns.len().max(1) >= MAX_CELLS
    }

    pub fn push(&mut self, record: &Record) {
        self.push_with_texts_as(record, |_| Form::Native);
    }

    pub(crate) fn push_with_texts_as(&mut self, record: &Record, form: impl Fn(usize) -> Form) {
        for (field, (name, value)) in record.iter().enumerate() {
            let column = self.column(name);
            match value {
                Value::Text(text) => self.set_text_at(column, text, form(field)),
                _ => self.set_at(column, value),
            }
        }
        self.end_row();
    }

    /// A row must not be given one name twice.
    pub fn set(&mut self, name: &str, value: &Value) {
        let column = self.column(name);
        self.set_at(column, value);
    }

    /// As [`Self::set`], with the place that [`Self::column`] gave since the builder was last empty.
    pub fn set_at(&mut self, column: usize, value: &Value) {
        let number = Form::Number(NumberStyle::Plain);
        match value {
            Value::Null => self.shape.push(column),
            Value::Text(text) => self.set_text_at(column, text, Form::Native),
            Value::Int(integer) => self.set_text_at(column, itoa::Buffer::new().format(*integer), number),
            Value::Decimal(decimal) => self.set_text_at(column, decimal.as_str(), number),
            _ => {
                self.bytes += weight(value);
                self.shape.push(column);
                self.columns[column].values(self.rows).push(value.clone());
            }
        }
    }

    #[inline]
    pub fn set_text_at(&mut self, column: usize, text: &str, form: Form) {
        self.bytes += text.len() + size_of::<i32>();
        let row = self.rows;
        self.shape.push(column);
        let cells = &mut self.columns[column];
        if matches!(cells, Cells::Empty) {
            *cells = Cells::Text(form, StringBuilder::with_capacity(0, 0));
        }
        match cells {
            Cells::Text(own, texts) if *own == form => {
                let filled = texts.offsets_slice().len() - 1;
                if filled < row {
                    texts.append_nulls(row - filled);
                }
                texts.append_value(text);
            }
            _ => cells.values(row).push(to_value(text, form)),
        }
    }

    /// The place of a column, which is added if it is new.
    #[inline]
    pub fn column(&mut self, name: &str) -> usize {
        let next = self.shape.last().map_or(0, |last| last + 1);
        match self.columns.get_index(next) {
            Some((known, _)) if known == name => next,
            _ => match self.columns.get_index_of(name) {
                Some(at) => at,
                None => self.columns.insert_full(name.into(), Cells::Empty).0,
            },
        }
    }

    #[inline]
    pub fn end_row(&mut self) {
        if self.runs.last().is_none_or(|(_, shape)| *shape != self.shape) {
            self.runs.push((self.rows, self.shape.clone()));
        }
        self.shape.clear();
        self.rows += 1;
    }

    /// Leaves the builder empty.
    pub fn finish(&mut self, places: Places) -> Result<Batch> {
        let Self { columns, rows, runs, .. } = std::mem::take(self);
        if columns.len() > crate::limits::MAX_FIELDS {
            return Err(crate::limits::too_many_fields());
        }
        let names = Names::distinct(columns.keys().cloned().collect());
        let is_whole = |shape: &[usize]| shape.iter().copied().eq(0..names.len());
        let shapes = (!runs.iter().all(|(_, shape)| is_whole(shape))).then(|| {
            let shapes: Vec<_> =
                runs.iter().map(|(_, shape)| (!is_whole(shape)).then(|| shape_bytes(shape.iter().copied()))).collect();
            (0..rows).map(|row| shapes[runs.partition_point(|(start, _)| *start <= row) - 1].as_ref()).collect()
        });
        let columns = columns.into_values().map(|cells| cells.finish(rows)).collect();
        Ok(Batch { names, columns, rows, shapes, places, rejected: Vec::new() })
    }
}

impl Cells {
    /// The cells of the rows before `row`, as values.
    fn values(&mut self, row: usize) -> &mut Vec<Value> {
        match self {
            Self::Empty => *self = Self::Values(Vec::new()),
            Self::Text(form, texts) => {
                let value = |text: Option<&str>| text.map_or(Value::Null, |text| to_value(text, *form));
                *self = Self::Values(texts.finish().iter().map(value).collect());
            }
            Self::Values(_) => {}
        }
        let Self::Values(values) = self else { unreachable!("made so above") };
        values.resize(row, Value::Null);
        values
    }

    fn finish(mut self, rows: usize) -> Column {
        match self {
            Self::Empty => Column::text(arrow_array::StringArray::new_null(rows), Form::Native),
            Self::Text(form, mut texts) => {
                texts.append_nulls(rows - texts.len());
                Column::text(texts.finish(), form)
            }
            Self::Values(_) => Column::from_values(self.values(rows)),
        }
    }
}

fn to_value(text: &str, form: Form) -> Value {
    let mut value = Value::Null;
    read_text(text, form, &mut value).expect("the reader has parsed this text before");
    value
}

fn weight(value: &Value) -> usize {
    let own = match value {
        Value::Text(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Record(record) => record.values().iter().map(weight).sum(),
        _ => 0,
    };
    size_of::<Value>() + own
}

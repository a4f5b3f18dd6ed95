//! A table as the plan sees it: its columns by number, then each row's place and shape.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, UInt64Array, new_null_array};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::logical_expr::TableSource;
use leat_record::{Batch, Result};

use crate::kernels::convert::spelling;

pub struct Scan {
    /// Which of the query's sources it is.
    pub source: usize,
    records: Arc<leat_record::Schema>,
    schema: SchemaRef,
}

impl Scan {
    pub const ROW: &str = "row";
    pub const SHAPE: &str = "shape";

    pub fn new(source: usize, records: &Arc<leat_record::Schema>) -> Self {
        let columns = records.fields().iter().enumerate();
        let columns = columns.map(|(at, field)| Field::new(at.to_string(), field.to_arrow(), field.kind.is_nullable()));
        let hidden = [Field::new(Self::ROW, DataType::UInt64, false), Field::new(Self::SHAPE, DataType::Binary, true)];
        Self { source, records: records.clone(), schema: Schema::new(columns.chain(hidden).collect::<Vec<_>>()).into() }
    }

    /// The column at `index`, for a batch whose rows are numbered from `first`.
    pub fn array(&self, index: usize, batch: &Batch, first: u64) -> Result<ArrayRef> {
        let Some(field) = self.records.fields().get(index) else {
            return Ok(match &batch.shapes {
                _ if index == batch.columns.len() => {
                    Arc::new(UInt64Array::from_iter_values(first..first + batch.rows as u64))
                }
                Some(shapes) => Arc::new(shapes.clone()),
                None => new_null_array(&DataType::Binary, batch.rows),
            });
        };
        // A column that only passes through to a writer of text has not been given one form.
        match &batch.columns[index] {
            column if column.form == field.form && column.array.data_type() == self.schema.field(index).data_type() => {
                Ok(column.array.clone())
            }
            column if field.is_text() => spelling(column),
            column => Ok(column.to_form(field).map_err(|bad| bad.error(&field.name, &field.kind))?.array),
        }
    }
}

impl TableSource for Scan {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

//! Orders rows by partition in bounded memory, so that the parts can be written one after another.
//!
//! Rows are gathered up to a limit, ordered, and put aside as a run in the flow's own content store. Each part then
//! takes its rows from the head of every run.

use std::io;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_array::{Array, ArrayRef, BinaryArray, RecordBatch, UInt32Array};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_select::interleave::interleave;
use leat_record::{Batch, Column, Error, Form, Names, Result};
use leat_sdk::Transaction;

const RUN_BYTES: usize = 40 << 20;
/// A run is read back in batches of about this size.
const BATCH_BYTES: usize = 256 << 10;

/// Takes batches that all have the same columns and forms.
#[derive(Default)]
pub struct Sorter {
    names: Names,
    forms: Vec<Form>,
    /// The arrays of each batch: its columns, its shapes and its partitions.
    gathered: Vec<Vec<ArrayRef>>,
    bytes: usize,
    runs: Vec<Run>,
}

pub struct Run {
    batches: Box<dyn Iterator<Item = Result<RecordBatch>>>,
    names: Names,
    forms: Vec<Form>,
    head: Option<(Batch, UInt32Array)>,
    taken: usize,
}

impl Sorter {
    pub fn add(&mut self, batch: Batch, partitions: Vec<u32>, tx: &Transaction) -> Result<()> {
        if batch.rows == 0 {
            return Ok(());
        }
        self.forms = batch.columns.iter().map(|column| column.form).collect();
        self.names = batch.names;
        let mut arrays: Vec<_> = batch.columns.into_iter().map(|column| column.array).collect();
        arrays.push(Arc::new(batch.shapes.unwrap_or_else(|| BinaryArray::new_null(batch.rows))));
        arrays.push(Arc::new(UInt32Array::from(partitions)));
        self.bytes += arrays.iter().map(|array| array.get_array_memory_size()).sum::<usize>();
        self.gathered.push(arrays);
        if self.bytes < RUN_BYTES { Ok(()) } else { self.put_aside(tx) }
    }

    fn put_aside(&mut self, tx: &Transaction) -> Result<()> {
        let mut batches = self.ordered();
        let first = batches.next().expect("some rows were gathered")?;
        let mut stream = StreamWriter::try_new(tx.writer(), &first.schema()).map_err(fault)?;
        for batch in std::iter::once(Ok(first)).chain(batches) {
            stream.write(&batch?).map_err(fault)?;
        }
        let content = stream.into_inner().map_err(fault)?.finish().map_err(io::Error::other)?;
        let stream = StreamReader::try_new(tx.read_content(&content), None).map_err(fault)?;
        self.add_run(stream.map(|batch| batch.map_err(fault)));
        Ok(())
    }

    /// The last run stays in memory.
    pub fn finish(mut self) -> Vec<Run> {
        if !self.gathered.is_empty() {
            let batches = self.ordered();
            self.add_run(batches);
        }
        self.runs
    }

    fn add_run(&mut self, batches: impl Iterator<Item = Result<RecordBatch>> + 'static) {
        let batches = Box::new(batches);
        self.runs.push(Run { batches, names: self.names.clone(), forms: self.forms.clone(), head: None, taken: 0 });
    }

    /// Takes what is gathered.
    fn ordered(&mut self) -> impl Iterator<Item = Result<RecordBatch>> + use<> {
        let gathered = std::mem::take(&mut self.gathered);
        let mut rows = Vec::new();
        for (batch, arrays) in (0_u32..).zip(&gathered) {
            let partitions = arrays[arrays.len() - 1].as_primitive::<UInt32Type>().values();
            rows.extend(partitions.iter().zip(0_u32..).map(|(partition, row)| (*partition, batch, row)));
        }
        rows.sort_by_key(|(partition, ..)| *partition);
        let step = (rows.len() * BATCH_BYTES / std::mem::take(&mut self.bytes)).max(1);
        (0..rows.len()).step_by(step).map(move |start| {
            let picks = rows[start..].iter().take(step).map(|(_, batch, row)| (*batch as usize, *row as usize));
            let picks: Vec<_> = picks.collect();
            let pick = |at: usize| {
                let arrays: Vec<_> = gathered.iter().map(|arrays| &*arrays[at]).collect();
                Ok((at.to_string(), interleave(&arrays, &picks).map_err(Error::data)?, true))
            };
            let arrays = (0..gathered[0].len()).map(pick).collect::<Result<Vec<_>>>()?;
            RecordBatch::try_from_iter_with_nullable(arrays).map_err(Error::data)
        })
    }
}

impl Run {
    /// Some more rows of a partition. They must be asked for in their order.
    pub fn take(&mut self, partition: u32) -> Result<Option<Batch>> {
        if self.head.as_ref().is_none_or(|(batch, _)| batch.rows == self.taken) {
            self.head = self.batches.next().transpose()?.map(|stored| self.restore(&stored));
            self.taken = 0;
        }
        let Some((batch, partitions)) = &self.head else { return Ok(None) };
        let rows = partitions.values()[self.taken..].partition_point(|own| *own == partition);
        self.taken += rows;
        Ok((rows > 0).then(|| batch.slice(self.taken - rows, rows)))
    }

    fn restore(&self, stored: &RecordBatch) -> (Batch, UInt32Array) {
        let columns = stored.columns().iter().zip(&self.forms);
        let columns = columns.map(|(array, form)| Column { array: array.clone(), form: *form }).collect();
        let shapes = stored.column(self.forms.len()).as_binary::<i32>();
        let shapes = (shapes.null_count() < shapes.len()).then(|| shapes.clone());
        let batch = Batch { shapes, ..Batch::new(self.names.clone(), columns, stored.num_rows()) };
        (batch, stored.column(self.forms.len() + 1).as_primitive().clone())
    }
}

/// Only the store can fail here.
fn fault(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    io::Error::other(error).into()
}

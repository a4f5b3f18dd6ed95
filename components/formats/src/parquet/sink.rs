use std::io::Write;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{Schema as ArrowSchema, SchemaRef};
use leat_record::{Batch, BatchEncoder, BatchSink, Encoded, Error, Output, Result, Schema};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::library_fault;

const LEAST_GROUP_BYTES: usize = 256 << 10;
const LEAST_MEMORY_BYTES: usize = 8 << 20;
/// A column with more distinct values than fit in this gains little from a dictionary, and hashing them is slow.
const DICTIONARY_BYTES: usize = 128 << 10;

/// Gathers one row group in memory.
pub struct ParquetSink {
    file: ArrowWriter<Output>,
    arrow: SchemaRef,
    encoder: Arc<Typed>,
    row_group_bytes: Arc<usize>,
}

struct Typed(Arc<Schema>);

impl ParquetSink {
    /// The sinks that share `row_group_bytes` divide it among them, which bounds their memory.
    pub fn open(
        output: Output,
        schema: Arc<Schema>,
        compression: Compression,
        row_group_bytes: Arc<usize>,
    ) -> Result<Self> {
        let arrow = Arc::new(ArrowSchema::new(schema.to_arrow()));
        let properties =
            WriterProperties::builder().set_compression(compression).set_dictionary_page_size_limit(DICTIONARY_BYTES);
        let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let file = ArrowWriter::try_new_with_options(output, arrow.clone(), options.with_schema_root("record".into()));
        Ok(Self { file: file.map_err(library_fault)?, arrow, encoder: Arc::new(Typed(schema)), row_group_bytes })
    }
}

impl BatchEncoder for Typed {
    fn encode(&self, batch: &Batch) -> Result<Encoded> {
        if self.0.fields().is_empty() && batch.rows > 0 {
            return Err(Error::data("Parquet cannot store a record that has no fields"));
        }
        batch.to_native(&self.0, false).map(Encoded::Batch)
    }
}

impl BatchSink for ParquetSink {
    fn encoder(&self) -> Arc<dyn BatchEncoder> {
        self.encoder.clone()
    }

    fn write(&mut self, encoded: Encoded) -> Result<()> {
        let arrays = encoded.into_batch().columns.into_iter().map(|column| column.array).collect();
        self.file
            .write(&RecordBatch::try_new(self.arrow.clone(), arrays).map_err(Error::data)?)
            .map_err(library_fault)?;
        let sinks = Arc::strong_count(&self.row_group_bytes).saturating_sub(1).max(1);
        let share = (*self.row_group_bytes / sinks).max(LEAST_GROUP_BYTES);
        // The open pages and the dictionaries of many columns take more than what is encoded.
        if self.file.in_progress_size() >= share || self.file.memory_size() >= 2 * share.max(LEAST_MEMORY_BYTES) {
            self.file.flush().map_err(library_fault)?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Vec<(&'static str, String)>> {
        self.file.into_inner().map_err(library_fault)?.flush()?;
        Ok(vec![("mime.type", "application/parquet".into())])
    }
}

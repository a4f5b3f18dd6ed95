//! Cuts a Parquet file into pieces: a row group each if it is small, and else the batches of one.

use std::io::{self, BufReader, Read, SeekFrom};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::TimestampMillisecondType;
use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType, Field as ArrowField, FieldRef, Schema as ArrowSchema, TimeUnit};
use bytes::Bytes;
use leat_codec::binary::guarded;
use leat_record::{About, Batch, Column, Error, Input, Names, Piece, Pieces, Places, Result, Schema, Source, Wanted};
use parking_lot::Mutex;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type as Physical;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use super::library_fault;

const BATCH_BYTES: u64 = 512 << 10;
const MAX_BATCH_ROWS: u64 = 8192;
/// A row group of about this size in memory is decoded at once, on any core.
const PIECE_BYTES: u64 = 4 << 20;

pub fn open(mut input: Box<dyn Input>) -> Result<Source<'static>> {
    let length = input.seek(SeekFrom::End(0))?;
    let content = Range { input: Arc::new(Mutex::new(input)), at: 0, length };
    guarded("Parquet", || {
        // Arrow's own notes would give dictionaries and views, which the batches do not hold.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let footer = super::footer::read(&content).map_err(library_fault)?;
        let metadata = ArrowReaderMetadata::try_new(footer.into(), options).map_err(library_fault)?;
        let mut file = File { content, mask: ProjectionMask::all(), leaves: Vec::new(), metadata };
        file.leaves = (0..file.metadata.parquet_schema().num_columns()).collect();
        file.settle_int96()?;
        let schema = Schema::from_arrow(file.metadata.schema().fields())?;
        let pieces = Groups { file, next_group: 0, next_record: 1, large: None, has_given: false };
        Ok(Source::new(About::declared(schema.map(Arc::new)), pieces))
    })
}

#[derive(Clone)]
struct File {
    content: Range,
    metadata: ArrowReaderMetadata,
    mask: ProjectionMask,
    leaves: Vec<usize>,
}

impl File {
    fn builder(&self) -> ParquetRecordBatchReaderBuilder<Range> {
        ParquetRecordBatchReaderBuilder::new_with_metadata(self.content.clone(), self.metadata.clone())
            .with_projection(self.mask.clone())
    }

    /// The rows of a group, and about how much memory its wanted columns take.
    fn measure(&self, group: usize) -> (u64, u64) {
        let group = self.metadata.metadata().row_group(group);
        let bytes = |leaf: &usize| {
            let column = group.column(*leaf);
            let plain = column.unencoded_byte_array_data_bytes().unwrap_or(0).max(column.uncompressed_size());
            plain.unsigned_abs().saturating_add(column.num_values().unsigned_abs().saturating_mul(8))
        };
        (group.num_rows().unsigned_abs(), self.leaves.iter().map(bytes).fold(0, u64::saturating_add))
    }

    fn read_group(&self, group: usize) -> Result<ParquetRecordBatchReader> {
        let (rows, bytes) = self.measure(group);
        let batch_rows = (BATCH_BYTES / (bytes / rows.max(1)).max(1)).clamp(1, MAX_BATCH_ROWS);
        self.builder().with_row_groups(vec![group]).with_batch_size(batch_rows as usize).build().map_err(library_fault)
    }

    /// INT96 is an instant in nanoseconds, which wrap round outside the years 1678 to 2262. A file that has such a
    /// time is read in microseconds.
    fn settle_int96(&mut self) -> Result<()> {
        let columns = self.metadata.parquet_schema().columns();
        let is_int96: Vec<_> = columns.iter().map(|column| column.physical_type() == Physical::INT96).collect();
        if !is_int96.contains(&true) {
            return Ok(());
        }
        let in_unit = |unit| {
            let mut leaves = is_int96.iter();
            let fields = self.metadata.schema().fields().iter().map(|field| with_int96(field, unit, &mut leaves));
            let options = ArrowReaderOptions::new().with_schema(ArrowSchema::new(fields.collect::<Vec<_>>()).into());
            ArrowReaderMetadata::try_new(self.metadata.metadata().clone(), options).map_err(library_fault)
        };
        let leaves = (0..is_int96.len()).filter(|leaf| is_int96[*leaf]);
        let mask = ProjectionMask::leaves(self.metadata.parquet_schema(), leaves);
        let probe = Self { metadata: in_unit(TimeUnit::Millisecond)?, mask, ..self.clone() };
        let mut is_far = false;
        for batch in probe.builder().build().map_err(library_fault)? {
            is_far |= batch.map_err(Error::data)?.columns().iter().any(|array| has_far_time(array));
        }
        self.metadata = in_unit(if is_far { TimeUnit::Microsecond } else { TimeUnit::Nanosecond })?;
        Ok(())
    }
}

fn with_int96(field: &FieldRef, unit: TimeUnit, is_int96: &mut std::slice::Iter<bool>) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|field| with_int96(field, unit, is_int96)).collect())
        }
        DataType::List(item) => DataType::List(with_int96(item, unit, is_int96)),
        DataType::Map(entry, is_sorted) => DataType::Map(with_int96(entry, unit, is_int96), *is_sorted),
        _ if is_int96.next() == Some(&true) => DataType::Timestamp(unit, Some("+00:00".into())),
        other => other.clone(),
    };
    Arc::new(ArrowField::clone(field).with_data_type(data_type))
}

fn has_far_time(array: &dyn Array) -> bool {
    match array.as_primitive_opt::<TimestampMillisecondType>() {
        Some(times) => times.iter().flatten().any(|time| time.unsigned_abs() >= i64::MAX as u64 / 1_000_000),
        None => array.to_data().child_data().iter().any(|child| has_far_time(&arrow_array::make_array(child.clone()))),
    }
}

struct Groups {
    file: File,
    next_group: usize,
    next_record: u64,
    large: Option<ParquetRecordBatchReader>,
    has_given: bool,
}

impl Groups {
    fn cut(&mut self) -> Result<Option<Piece>> {
        loop {
            let first = self.next_record;
            if let Some(batch) = self.large.as_mut().and_then(Iterator::next) {
                let batch = batch.map_err(Error::data)?;
                self.next_record += batch.num_rows() as u64;
                return Ok(Some(Box::new(move || Ok(vec![convert(&batch, first)?]))));
            }
            self.large = None;
            let group = self.next_group;
            if group == self.file.metadata.metadata().num_row_groups() {
                return Ok(None);
            }
            self.next_group += 1;
            let (rows, bytes) = self.file.measure(group);
            if bytes > PIECE_BYTES {
                self.large = Some(self.file.read_group(group)?);
            } else if rows > 0 {
                self.next_record += rows;
                let file = self.file.clone();
                return Ok(Some(Box::new(move || guarded("Parquet", || read_whole(&file, group, first)))));
            }
        }
    }
}

impl Pieces for Groups {
    fn next(&mut self) -> Result<Option<Piece>> {
        let piece = guarded("Parquet", || self.cut())?;
        if std::mem::replace(&mut self.has_given, true) || piece.is_some() {
            return Ok(piece);
        }
        let empty = RecordBatch::new_empty(self.file.metadata.schema().clone());
        Ok(Some(Box::new(move || Ok(vec![convert(&empty, 1)?]))))
    }

    fn select(&mut self, wanted: Wanted) {
        let schema = self.file.metadata.parquet_schema();
        self.file.leaves.retain(|leaf| wanted(schema.get_column_root(*leaf).name()));
        self.file.mask = ProjectionMask::leaves(schema, self.file.leaves.iter().copied());
    }
}

fn read_whole(file: &File, group: usize, mut first: u64) -> Result<Vec<Batch>> {
    let mut batches = Vec::new();
    for batch in file.read_group(group)? {
        let batch = convert(&batch.map_err(Error::data)?, first)?;
        first += batch.rows as u64;
        batches.push(batch);
    }
    Ok(batches)
}

fn convert(batch: &RecordBatch, first: u64) -> Result<Batch> {
    let fields = batch.schema_ref().fields();
    let names = Names::new(fields.iter().map(|field| field.name().into()).collect());
    let names = names.map_err(|name| Error::data(format!("the file has two columns named `{name}`")))?;
    let columns = batch.columns().iter().zip(fields).map(|(array, field)| Column::from_arrow(array.clone(), field));
    Ok(Batch {
        places: Places::numbered(first),
        ..Batch::new(names, columns.collect::<Result<_>>()?, batch.num_rows())
    })
}

/// A place in content that the readers of all columns share.
#[derive(Clone)]
struct Range {
    input: Arc<Mutex<Box<dyn Input>>>,
    at: u64,
    length: u64,
}

impl Read for Range {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut input = self.input.lock();
        input.seek(SeekFrom::Start(self.at.min(self.length)))?;
        input.read(buffer).inspect(|count| self.at += *count as u64)
    }
}

impl Length for Range {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for Range {
    type T = BufReader<Self>;

    fn get_read(&self, at: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::with_capacity(1024, Self { at, ..self.clone() }))
    }

    fn get_bytes(&self, at: u64, length: usize) -> Result<Bytes, ParquetError> {
        if at.saturating_add(length as u64) > self.length {
            return Err(ParquetError::EOF("a page lies beyond the end of the file".into()));
        }
        let mut bytes = vec![0; length];
        Self { at, ..self.clone() }.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

use std::io::{self, BufReader, Read, SeekFrom};
use std::sync::Arc;

use bytes::Bytes;
use leat_codec::binary::{from_integer, guarded};
use leat_record::{Error, Input, Position, Record, RecordStream, Result, Schema, Value};
use parking_lot::Mutex;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{DataType, Int96};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};

use super::leaf::Leaf;
use super::library_fault;
use super::tree::{Node, Shape, Tree};

const BATCH_RECORDS: usize = 128;

/// Reads a page of each column at a time.
pub struct ParquetStream {
    file: SerializedFileReader<Range>,
    tree: Tree,
    columns: Vec<Column>,
    next_group: usize,
    left_in_batch: usize,
    count: u64,
}

impl ParquetStream {
    pub fn open(mut input: Box<dyn Input>) -> Result<Self> {
        let length = input.seek(SeekFrom::End(0))?;
        guarded("Parquet", || {
            let content = Range { input: Arc::new(Mutex::new(input)), at: 0, length };
            let file = SerializedFileReader::new(content).map_err(library_fault)?;
            let tree = Tree::of(file.metadata().file_metadata().schema())?;
            Ok(Self { file, tree, columns: Vec::new(), next_group: 0, left_in_batch: 0, count: 0 })
        })
    }

    fn next_record(&mut self) -> Result<Option<Value>> {
        while self.left_in_batch == 0 {
            let counts = (self.columns.iter_mut().zip(&self.tree.leaves)).map(|(column, leaf)| column.load(leaf));
            let counts = counts.collect::<Result<Vec<_>>>()?;
            self.left_in_batch = counts.first().copied().unwrap_or(0);
            if counts.iter().any(|count| *count != self.left_in_batch) {
                return Err(Error::data("the Parquet file is damaged: its columns differ in length"));
            }
            if self.left_in_batch == 0 && !self.open_group()? {
                return Ok(None);
            }
        }
        self.left_in_batch -= 1;
        assemble(&self.tree.root, &mut self.columns).map(Some)
    }

    fn open_group(&mut self) -> Result<bool> {
        if self.next_group == self.file.num_row_groups() {
            return Ok(false);
        }
        let group = self.file.get_row_group(self.next_group).map_err(library_fault)?;
        self.next_group += 1;
        let column = |at| {
            let reader = group.get_column_reader(at).map_err(library_fault)?;
            Ok(Column { reader, levels: Levels::default(), values: Vec::new().into_iter() })
        };
        self.columns = (0..self.tree.leaves.len()).map(column).collect::<Result<_>>()?;
        Ok(true)
    }
}

impl RecordStream for ParquetStream {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        self.count += 1;
        match guarded("Parquet", || self.next_record()).map_err(|error| error.at(self.position()))? {
            Some(Value::Record(next)) => *record = next,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn position(&self) -> Position {
        Position::Record(self.count)
    }

    fn schema(&self) -> Option<Arc<Schema>> {
        // What a column of JSON holds is known only by reading it.
        (!self.tree.leaves.iter().any(|leaf| leaf.is_json)).then(|| self.tree.schema.clone())
    }
}

fn assemble(node: &Node, columns: &mut [Column]) -> Result<Value> {
    let first = node.columns.start;
    let defined = columns[first].levels.defined();
    let mut absent = |value| {
        for column in columns[node.columns.clone()].iter_mut() {
            column.levels.at += 1;
        }
        Ok(value)
    };
    match &node.shape {
        _ if defined < node.defined => absent(Value::Null),
        Shape::Repeated { is_map: true, .. } if defined == node.defined => absent(Value::Record(Record::default())),
        Shape::Repeated { .. } if defined == node.defined => absent(Value::Array(Vec::new())),
        Shape::Leaf => {
            columns[first].levels.at += 1;
            (columns[first].values.next())
                .ok_or_else(|| Error::data("the Parquet file is damaged: a column lacks values"))
        }
        Shape::Record(schema, fields) => {
            let values = fields.iter().map(|field| assemble(field, columns)).collect::<Result<_>>()?;
            Ok(Value::Record(Record::new(schema.names().clone(), values)))
        }
        Shape::Repeated { item, level, is_map } => {
            let mut items = vec![assemble(item, columns)?];
            while columns[first].levels.repeated() >= *level {
                items.push(assemble(item, columns)?);
            }
            if !is_map {
                return Ok(Value::Array(items));
            }
            let pairs = items.iter().filter_map(Value::as_record).map(Record::values);
            Ok(Value::Record(pairs.map(|pair| (pair[0].to_text(), pair[1].clone())).collect()))
        }
    }
}

/// Empty for a column that is neither optional nor repeated.
#[derive(Default)]
struct Levels {
    definition: Vec<i16>,
    repetition: Vec<i16>,
    at: usize,
}

impl Levels {
    fn defined(&self) -> i16 {
        self.definition.get(self.at).copied().unwrap_or(0)
    }

    fn repeated(&self) -> i16 {
        self.repetition.get(self.at).copied().unwrap_or(0)
    }
}

/// One column's part of a batch of records.
struct Column {
    reader: ColumnReader,
    levels: Levels,
    values: std::vec::IntoIter<Value>,
}

impl Column {
    /// Reads the next batch, and gives the number of its records.
    fn load(&mut self, leaf: &Leaf) -> Result<usize> {
        use ColumnReader as C;
        self.levels = Levels::default();
        let levels = &mut self.levels;
        let (count, values) = match &mut self.reader {
            C::BoolColumnReader(reader) => batch(reader, levels, |flag| Ok(Value::Bool(flag))),
            C::Int32ColumnReader(reader) => batch(reader, levels, |n| leaf.integer(n.into(), n.cast_unsigned().into())),
            C::Int64ColumnReader(reader) => batch(reader, levels, |n| leaf.integer(n, n.cast_unsigned())),
            C::Int96ColumnReader(reader) => batch(reader, levels, |time| from_integer(nanoseconds(&time), &leaf.kind)),
            C::FloatColumnReader(reader) => batch(reader, levels, |float| Ok(Value::from_f32(float))),
            C::DoubleColumnReader(reader) => batch(reader, levels, |float| Ok(Value::Float(float))),
            C::ByteArrayColumnReader(reader) => batch(reader, levels, |bytes| leaf.decode(bytes.data())),
            C::FixedLenByteArrayColumnReader(reader) => batch(reader, levels, |bytes| leaf.decode(bytes.data())),
        }?;
        self.values = values.into_iter();
        Ok(count)
    }
}

fn batch<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    levels: &mut Levels,
    convert: impl Fn(T::T) -> Result<Value>,
) -> Result<(usize, Vec<Value>)> {
    let mut values = Vec::new();
    let (count, ..) = reader
        .read_records(BATCH_RECORDS, Some(&mut levels.definition), Some(&mut levels.repetition), &mut values)
        .map_err(library_fault)?;
    Ok((count, values.into_iter().map(convert).collect::<Result<_>>()?))
}

/// The library's own count wraps outside the years 1678 to 2262.
fn nanoseconds(time: &Int96) -> i128 {
    const JULIAN_DAY_OF_EPOCH: i128 = 2_440_588;
    let part = |at: usize| i128::from(time.data()[at]);
    (part(2) - JULIAN_DAY_OF_EPOCH) * 86_400_000_000_000 + (part(1) << 32) + part(0)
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

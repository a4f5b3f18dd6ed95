use std::io::Write;
use std::sync::Arc;

use leat_codec::binary::{misfit, to_integer};
use leat_record::{Error, Output, Record, RecordSink, Result, Schema, Value};
use parquet::basic::{Compression, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, FloatType, Int32Type, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};

use super::leaf::{self, Leaf};
use super::library_fault;
use super::tree::{Node, Shape, Tree};

const LEAST_GROUP_BYTES: usize = 256 << 10;

/// Gathers one row group in memory, column by column. Takes records that fit its schema.
pub struct ParquetSink {
    file: SerializedFileWriter<Output>,
    root: Node,
    group: RowGroup,
    row_group_bytes: Arc<usize>,
}

struct RowGroup {
    leaves: Vec<Leaf>,
    columns: Vec<Column>,
    bytes: usize,
}

/// Uses the one list of values that suits its physical type.
#[derive(Default)]
struct Column {
    definition: Vec<i16>,
    repetition: Vec<i16>,
    flags: Vec<bool>,
    ints: Vec<i32>,
    longs: Vec<i64>,
    floats: Vec<f32>,
    doubles: Vec<f64>,
    arrays: Vec<ByteArray>,
}

impl ParquetSink {
    /// The sinks that share `row_group_bytes` divide it among them, which bounds their memory.
    pub fn open(
        output: Output,
        schema: &Schema,
        compression: Compression,
        row_group_bytes: Arc<usize>,
    ) -> Result<Self> {
        let message = Arc::new(leaf::message(schema)?);
        let Tree { root, leaves, .. } = Tree::of(&message)?;
        let properties = Arc::new(WriterProperties::builder().set_compression(compression).build());
        let file = SerializedFileWriter::new(output, message, properties).map_err(library_fault)?;
        let columns = leaves.iter().map(|_| Column::default()).collect();
        Ok(Self { file, root, group: RowGroup { leaves, columns, bytes: 0 }, row_group_bytes })
    }

    fn write_group(&mut self) -> parquet::errors::Result<()> {
        if std::mem::take(&mut self.group.bytes) == 0 {
            return Ok(());
        }
        let mut group = self.file.next_row_group()?;
        for (column, leaf) in self.group.columns.iter_mut().zip(&self.group.leaves) {
            let writer = group.next_column()?.expect("the file has a column for each leaf");
            std::mem::take(column).write(leaf.physical, writer)?;
        }
        group.close().map(drop)
    }
}

impl RecordSink for ParquetSink {
    fn write(&mut self, record: &Record) -> Result<()> {
        match &self.root.shape {
            Shape::Record(_, fields) if !fields.is_empty() => self.group.fields(fields, record.values(), 0, 0)?,
            _ => return Err(Error::data("Parquet cannot store a record that has no fields")),
        }
        let sinks = Arc::strong_count(&self.row_group_bytes).saturating_sub(1).max(1);
        if self.group.bytes >= (*self.row_group_bytes / sinks).max(LEAST_GROUP_BYTES) {
            self.write_group().map_err(library_fault)?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<(&'static str, String)>> {
        self.write_group().map_err(library_fault)?;
        self.file.into_inner().map_err(library_fault)?.flush()?;
        Ok(vec![("mime.type", "application/parquet".into())])
    }
}

impl RowGroup {
    fn fields(&mut self, nodes: &[Node], values: &[Value], defined: i16, repeated: i16) -> Result<()> {
        nodes.iter().zip(values).try_for_each(|(node, value)| self.shred(node, value, defined, repeated))
    }

    /// `outer` is the definition level of the container, and `repeated` the level at which
    /// this value starts a new item.
    fn shred(&mut self, node: &Node, value: &Value, outer: i16, repeated: i16) -> Result<()> {
        match (&node.shape, value) {
            (_, Value::Null) => self.levels(node, outer, repeated),
            (Shape::Leaf, _) => {
                self.levels(node, node.defined, repeated);
                self.bytes += self.columns[node.columns.start].push(value, &self.leaves[node.columns.start])?;
            }
            (Shape::Record(_, fields), Value::Record(record)) => {
                self.fields(fields, record.values(), node.defined, repeated)?
            }
            (Shape::Repeated { item, level, .. }, Value::Array(items)) => {
                for (at, value) in items.iter().enumerate() {
                    self.shred(item, value, node.defined + 1, if at == 0 { repeated } else { *level })?;
                }
                if items.is_empty() {
                    self.levels(node, node.defined, repeated);
                }
            }
            (Shape::Repeated { is_map: true, .. }, Value::Record(map)) => {
                let pair = |(key, value): (&str, &Value)| {
                    Value::Record(Record::from_iter([("key", key.into()), ("value", value.clone())]))
                };
                self.shred(node, &Value::Array(map.iter().map(pair).collect()), outer, repeated)?;
            }
            _ => return Err(Error::data(format!("{} does not fit the schema", value.describe()))),
        }
        Ok(())
    }

    fn levels(&mut self, node: &Node, defined: i16, repeated: i16) {
        for column in &mut self.columns[node.columns.clone()] {
            column.definition.push(defined);
            column.repetition.push(repeated);
            self.bytes += 2 * size_of::<i16>();
        }
    }
}

impl Column {
    /// Gives the memory that the value takes.
    fn push(&mut self, value: &Value, leaf: &Leaf) -> Result<usize> {
        match (leaf.physical, value) {
            (Physical::BOOLEAN, Value::Bool(flag)) => self.flags.push(*flag),
            (Physical::INT32, _) => self.ints.push(to_integer(value, &leaf.kind)?),
            (Physical::INT64, _) => self.longs.push(to_integer(value, &leaf.kind)?),
            (Physical::FLOAT, Value::Float(float)) => self.floats.push(*float as f32),
            (Physical::DOUBLE, Value::Float(float)) => self.doubles.push(*float),
            (Physical::BYTE_ARRAY, _) => {
                let bytes = leaf.encode(value)?;
                let size = size_of::<ByteArray>() + bytes.len();
                self.arrays.push(bytes.into());
                return Ok(size);
            }
            _ => return Err(misfit(value, &leaf.kind)),
        }
        Ok(size_of::<i64>())
    }

    fn write(self, physical: Physical, mut writer: SerializedColumnWriter) -> parquet::errors::Result<()> {
        let definition = Some(&self.definition[..]);
        let repetition = Some(&self.repetition[..]);
        match physical {
            Physical::BOOLEAN => writer.typed::<BoolType>().write_batch(&self.flags, definition, repetition),
            Physical::INT32 => writer.typed::<Int32Type>().write_batch(&self.ints, definition, repetition),
            Physical::INT64 => writer.typed::<Int64Type>().write_batch(&self.longs, definition, repetition),
            Physical::FLOAT => writer.typed::<FloatType>().write_batch(&self.floats, definition, repetition),
            Physical::DOUBLE => writer.typed::<DoubleType>().write_batch(&self.doubles, definition, repetition),
            _ => writer.typed::<ByteArrayType>().write_batch(&self.arrays, definition, repetition),
        }?;
        writer.close()
    }
}

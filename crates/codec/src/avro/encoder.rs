use std::io::Write;
use std::sync::Arc;

use apache_avro::Codec;
use apache_avro::types::Value as Avro;
use apache_avro::writer::datum::GenericDatumWriter;
use leat_expr::Attributes;
use leat_record::{Error, Output, Record, RecordSink, RecordWriter, Result, Schema};
use parking_lot::Mutex;

use super::values;
use crate::service::{Encoder, Needs, SchemaWriteStrategy, writer};

/// Roughly how much of the records' values goes into one block of a file.
const BLOCK_BYTES: usize = 64 << 10;

/// Writes Avro files with the records' own schema.
pub fn avro_writer() -> Arc<dyn RecordWriter> {
    writer(AvroEncoder::new(Some(Codec::Null)), Default::default(), SchemaWriteStrategy::NoSchema)
}

/// The schema as it was given, if Avro allows its names, or else as Leat prints it.
pub fn library_schema(schema: &Schema) -> Result<apache_avro::Schema> {
    let given = schema.source().and_then(|source| apache_avro::Schema::parse_str(source).ok());
    let parsed = given.map_or_else(|| apache_avro::Schema::parse_str(&schema.to_avro()), Ok);
    parsed.map_err(|error| Error::data(format!("the schema is not valid in Avro: {error}")))
}

pub struct AvroEncoder {
    /// `None` for bare records.
    codec: Option<Codec>,
    /// The splits of one FlowFile have one schema, which is parsed once.
    last: Mutex<Option<(Arc<Schema>, Arc<apache_avro::Schema>)>>,
}

impl AvroEncoder {
    pub fn new(codec: Option<Codec>) -> Self {
        Self { codec, last: Mutex::default() }
    }
}

impl Encoder for AvroEncoder {
    const NEEDS: Needs = Needs::Types;

    fn encode(&self, output: Output, schema: Arc<Schema>, _: &dyn Attributes) -> Result<Box<dyn RecordSink>> {
        let mut last = self.last.lock();
        let avro = match &*last {
            Some((known, avro)) if *known == schema => avro.clone(),
            _ => last.insert((schema.clone(), library_schema(&schema)?.into())).1.clone(),
        };
        Ok(Box::new(AvroSink {
            output,
            schema,
            avro,
            codec: self.codec,
            marker: fastrand::u128(..).to_le_bytes(),
            has_header: false,
            values: values::Encoder::default(),
            block: Vec::new(),
        }))
    }
}

struct AvroSink {
    output: Output,
    schema: Arc<Schema>,
    avro: Arc<apache_avro::Schema>,
    codec: Option<Codec>,
    marker: [u8; 16],
    has_header: bool,
    values: values::Encoder,
    block: Vec<Avro>,
}

impl AvroSink {
    /// The library's writers borrow their schema, so each block gets a writer of its own.
    fn write_block(&mut self) -> Result<()> {
        let mut bytes = Vec::new();
        let mut records = self.block.drain(..);
        let written = match self.codec {
            None => GenericDatumWriter::builder(&self.avro)
                .build()
                .and_then(|writer| records.try_for_each(|record| writer.write_value(&mut bytes, record).map(drop))),
            Some(codec) => apache_avro::Writer::builder()
                .schema(&self.avro)
                .writer(&mut bytes)
                .codec(codec)
                .block_size(BLOCK_BYTES)
                .marker(self.marker)
                .has_header(std::mem::replace(&mut self.has_header, true))
                .build()
                .and_then(|mut writer| {
                    records.try_for_each(|record| writer.unvalidated_append_value(record).map(drop))?;
                    writer.into_inner().map(drop)
                }),
        };
        written.map_err(|error| Error::data(format!("the Avro cannot be written: {error}")))?;
        self.values.bytes = 0;
        Ok(self.output.write_all(&bytes)?)
    }
}

impl RecordSink for AvroSink {
    fn write(&mut self, record: &Record) -> Result<()> {
        self.block.push(self.values.record(record, &self.schema)?);
        if self.values.bytes < BLOCK_BYTES { Ok(()) } else { self.write_block() }
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<(&'static str, String)>> {
        self.write_block()?;
        self.output.flush()?;
        Ok(vec![("mime.type", "application/avro-binary".into())])
    }
}

use std::io::Write;
use std::sync::Arc;

use apache_avro::types::Value as Avro;
use apache_avro::writer::datum::GenericDatumWriter;
use apache_avro::{Codec, DeflateSettings};
use leat_expr::Attributes;
use leat_record::{DateFormats, Error, Output, Record, RecordSink, RecordWriter, Result, Schema};
use leat_sdk::{ConfigError, Service, Setup, Spec};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::values;
use crate::service::{Encoder, Needs, SchemaSettings, SchemaWriteStrategy, WriterStrategy, example, writer};

/// Roughly how much of the records' values goes into one block of a file.
const BLOCK_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Compression {
    /// Not compressed.
    None,
    /// Smaller.
    Deflate,
    /// Faster.
    Snappy,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum SchemaPlace {
    /// In the content, which is an Avro file.
    AvroEmbedded,
    /// In the attribute `avro.schema`. The content is bare records.
    FullSchemaAttribute,
    /// Its name alone, in the attribute `schema.name`. The content is bare records.
    SchemaName,
    /// Nowhere. The content is bare records.
    NoSchema,
}

/// Writes Avro.
///
/// A name that Avro does not allow, such as `First Name`, is written as `First_Name`; AvroReader
/// gives it back as it was.
#[derive(Deserialize, JsonSchema)]
pub struct AvroRecordSetWriter {
    /// How the blocks of an Avro file are compressed.
    #[schemars(extend("default" = "none"))]
    compression_format: Compression,
    /// Where the fields and their types come from.
    #[schemars(extend("default" = "inherit-record-schema"))]
    schema_access_strategy: WriterStrategy,
    #[serde(flatten)]
    schema: SchemaSettings,
    /// Where the schema is written.
    #[schemars(extend("default" = "avro-embedded", "advanced" = true))]
    schema_write_strategy: SchemaPlace,
}

impl Service for AvroRecordSetWriter {
    type Provides = dyn RecordWriter;

    fn spec() -> Spec {
        let writer = "type = \"AvroRecordSetWriter\"\nproperties.compression_format = \"snappy\"";
        Spec::service("AvroRecordSetWriter").example(
            example("Write a compressed Avro file", crate::csv::READER, writer)
                .input(&[], "id,price\n1,4.50\n2,0.99\n")
                .output_attributes("success", &[("mime.type", "application/avro-binary"), ("record.count", "2")]),
        )
    }

    fn build(self, setup: &mut Setup) -> Result<Arc<dyn RecordWriter>, ConfigError> {
        let codec = match (self.schema_write_strategy, self.compression_format) {
            (SchemaPlace::AvroEmbedded, Compression::None) => Some(Codec::Null),
            (SchemaPlace::AvroEmbedded, Compression::Deflate) => Some(Codec::Deflate(DeflateSettings::default())),
            (SchemaPlace::AvroEmbedded, Compression::Snappy) => Some(Codec::Snappy),
            (_, Compression::None) => None,
            _ => {
                return Err(ConfigError::property(
                    "compression_format",
                    "Bare records cannot be compressed. Embed the schema.",
                ));
            }
        };
        let announce = match self.schema_write_strategy {
            SchemaPlace::FullSchemaAttribute => SchemaWriteStrategy::FullSchemaAttribute,
            SchemaPlace::SchemaName => SchemaWriteStrategy::SchemaName,
            SchemaPlace::AvroEmbedded | SchemaPlace::NoSchema => SchemaWriteStrategy::NoSchema,
        };
        let schema = self.schema.build(self.schema_access_strategy, DateFormats::default(), setup)?;
        Ok(writer(AvroEncoder { codec, last: Mutex::default() }, schema, announce))
    }
}

/// Writes Avro files with the records' own schema.
pub fn avro_writer() -> Arc<dyn RecordWriter> {
    let encoder = AvroEncoder { codec: Some(Codec::Null), last: Mutex::default() };
    writer(encoder, Default::default(), SchemaWriteStrategy::NoSchema)
}

/// The schema as it was given, if Avro allows its names, or else as Leat prints it.
pub fn library_schema(schema: &Schema) -> Result<apache_avro::Schema> {
    let given = schema.source().and_then(|source| apache_avro::Schema::parse_str(source).ok());
    let parsed = given.map_or_else(|| apache_avro::Schema::parse_str(&schema.to_avro()), Ok);
    parsed.map_err(|error| Error::data(format!("the schema is not valid in Avro: {error}")))
}

struct AvroEncoder {
    /// `None` for bare records.
    codec: Option<Codec>,
    /// The splits of one FlowFile have one schema, which is parsed once.
    last: Mutex<Option<(Arc<Schema>, Arc<apache_avro::Schema>)>>,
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

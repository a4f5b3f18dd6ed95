use std::io::{BufRead, Read, Seek};
use std::sync::Arc;

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value as Avro;
use apache_avro::util::{max_allocation_bytes, max_decode_recursion_depth};
use leat_expr::Attributes;
use leat_record::limits::{MAX_DEPTH, MAX_RECORD_BYTES};
use leat_record::{
    DateFormats, Error, Input, Position, Record, RecordReader, RecordStream, Result, Schema, Type, Value,
};
use leat_sdk::{ConfigError, Service, Setup, Spec};
use schemars::JsonSchema;
use serde::Deserialize;

use super::values::decode;
use crate::binary::guarded;
use crate::service::{Decoder, SchemaSettings, example, reader, strategies};

strategies!(Strategy {
    /// The schema that the file holds.
    EmbeddedAvroSchema,
});

/// Reads Avro files, plain or compressed with deflate or Snappy.
///
/// With a given schema, a file's records are converted to it, and content that is no Avro file is
/// read as bare records of that schema.
#[derive(Deserialize, JsonSchema)]
pub struct AvroReader {
    /// Where the names and types of the fields come from.
    #[schemars(extend("default" = "embedded-avro-schema"))]
    schema_access_strategy: Strategy,
    #[serde(flatten)]
    schema: SchemaSettings,
}

impl Service for AvroReader {
    type Provides = dyn RecordReader;

    fn spec() -> Spec {
        let reader = r#"
            type = "AvroReader"
            properties.schema_access_strategy = "schema-text-property"
            properties.schema_text = '{"type":"record","name":"Reading","fields":[{"name":"level","type":"long"}]}'"#;
        Spec::service("AvroReader").example(
            example("Read bare Avro records, as messages carry them", reader, crate::json::WRITER)
                .input(&[], [0x80, 0x01, 0x03])
                .output("success", &[], r#"[{"level":64},{"level":-2}]"#),
        )
    }

    fn build(self, setup: &mut Setup) -> Result<Arc<dyn RecordReader>, ConfigError> {
        Ok(reader(AvroDecoder, self.schema.build(self.schema_access_strategy, DateFormats::default(), setup)?))
    }
}

struct AvroDecoder;

type Datums = Box<dyn Iterator<Item = Result<Avro>> + Send>;

impl Decoder for AvroDecoder {
    fn decode(
        &self,
        mut input: Box<dyn Input>,
        given: Option<&Schema>,
        _: &dyn Attributes,
    ) -> Result<Box<dyn RecordStream>> {
        // The library keeps the first limits that it is told. A block may hold several records,
        // and each level of a record may be inside a choice.
        max_allocation_bytes(2 * MAX_RECORD_BYTES);
        max_decode_recursion_depth(2 * MAX_DEPTH + 2);
        let mut magic = Vec::new();
        input.by_ref().take(4).read_to_end(&mut magic)?;
        input.rewind()?;
        let (schema, datums) = guarded("Avro", || match given {
            _ if magic == b"Obj\x01" => container(input),
            Some(schema) => Ok((schema.clone(), bare(input, schema)?)),
            None => Err(Error::data("this is not an Avro file; if it is bare Avro records, give their schema")),
        })?;
        let schema = Arc::new(schema);
        Ok(Box::new(AvroStream { datums, kind: Type::Record(schema.clone()), schema, count: 0 }))
    }
}

fn damaged(error: apache_avro::Error) -> Error {
    Error::data(format!("the Avro cannot be read: {error}"))
}

fn container(input: Box<dyn Input>) -> Result<(Schema, Datums)> {
    let file = apache_avro::Reader::new(input).map_err(damaged)?;
    // Printed directly, a fixed decimal would have some keys twice.
    let schema = Schema::parse(&serde_json::to_value(file.writer_schema()).map_err(Error::data)?.to_string())?;
    Ok((schema, Box::new(file.map(|datum| datum.map_err(damaged)))))
}

fn bare(mut input: Box<dyn Input>, schema: &Schema) -> Result<Datums> {
    let avro = super::writer::library_schema(schema)?;
    let mut next = move || {
        if input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        // One byte more than the content tells a record that is cut short from one that ends with it.
        let mut rest = input.by_ref().chain(&[0][..]).take(MAX_RECORD_BYTES as u64);
        let datum = GenericDatumReader::builder(&avro).build().and_then(|reader| reader.read_value(&mut rest));
        match (rest.get_ref().get_ref().1.is_empty(), rest.limit()) {
            (true, _) => Err(Error::data("the Avro is cut short, or is not of the given schema")),
            (_, 0) => Err(leat_record::limits::too_large("check that the schema is the right one")),
            (_, left) if left == MAX_RECORD_BYTES as u64 => {
                Err(Error::data("records of the given schema take no bytes"))
            }
            _ => datum.map(Some).map_err(damaged),
        }
    };
    Ok(Box::new(std::iter::from_fn(move || next().transpose())))
}

struct AvroStream {
    datums: Datums,
    schema: Arc<Schema>,
    kind: Type,
    count: u64,
}

impl RecordStream for AvroStream {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        self.count += 1;
        let next = guarded("Avro", || self.datums.next().map(|datum| decode(datum?, &self.kind)).transpose());
        let Some(Value::Record(next)) = next.map_err(|error| error.at(self.position()))? else {
            return Ok(false);
        };
        *record = next;
        Ok(true)
    }

    fn position(&self) -> Position {
        Position::Record(self.count)
    }

    fn schema(&self) -> Option<Arc<Schema>> {
        Some(self.schema.clone())
    }
}

use std::sync::Arc;

use leat_expr::Attributes;
use leat_record::{Conformer, Error, Output, Record, RecordSink, RecordWriter, Result, Schema};

use super::{GivenSchema, SchemaWriteStrategy};

/// What a format must know before its first record.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Nothing,
    Names,
    /// Its sink is handed records that are conformed to the schema.
    Types,
}

/// The writing half of a format.
pub trait Encoder: Send + Sync + 'static {
    const NEEDS: Needs;

    fn encode(&self, output: Output, schema: Arc<Schema>, attributes: &dyn Attributes) -> Result<Box<dyn RecordSink>>;
}

pub fn writer(encoder: impl Encoder, schema: GivenSchema, announce: SchemaWriteStrategy) -> Arc<dyn RecordWriter> {
    Arc::new(Writer { encoder, schema, announce })
}

struct Writer<E> {
    encoder: E,
    schema: GivenSchema,
    announce: SchemaWriteStrategy,
}

impl<E: Encoder> RecordWriter for Writer<E> {
    fn needs_schema(&self) -> bool {
        !self.schema.is_set() && (E::NEEDS != Needs::Nothing || self.announce != SchemaWriteStrategy::NoSchema)
    }

    fn open(
        &self,
        output: Output,
        inherited: Option<Arc<Schema>>,
        attributes: &dyn Attributes,
    ) -> Result<Box<dyn RecordSink>> {
        let schema = self.schema.resolve(attributes)?.or(inherited).unwrap_or_default();
        let attribute = match (self.announce, &schema.name) {
            (SchemaWriteStrategy::NoSchema, _) => None,
            (SchemaWriteStrategy::FullSchemaAttribute, _) => {
                Some(("avro.schema", schema.source().map_or_else(|| schema.to_avro(), String::from)))
            }
            (SchemaWriteStrategy::SchemaName, Some(name)) => Some(("schema.name", name.clone())),
            (SchemaWriteStrategy::SchemaName, None) => {
                return Err(Error::data("an inferred schema has no name to write; change `schema_write_strategy`"));
            }
        };
        let sink = self.encoder.encode(output, schema.clone(), attributes)?;
        let conformer = (self.schema.is_set() || E::NEEDS == Needs::Types).then(|| self.schema.conformer.clone());
        Ok(Box::new(Sink { sink, schema, conformer, attribute }))
    }
}

struct Sink {
    sink: Box<dyn RecordSink>,
    schema: Arc<Schema>,
    conformer: Option<Conformer>,
    attribute: Option<(&'static str, String)>,
}

impl RecordSink for Sink {
    fn write(&mut self, record: &Record) -> Result<()> {
        let Some(conformer) = &self.conformer else {
            return self.sink.write(record);
        };
        let mut conformed = record.clone();
        conformer.conform(&mut conformed, &self.schema)?;
        self.sink.write(&conformed)
    }

    fn finish(self: Box<Self>) -> Result<Vec<(&'static str, String)>> {
        Ok(self.sink.finish()?.into_iter().chain(self.attribute).collect())
    }
}

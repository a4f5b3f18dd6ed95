use std::sync::Arc;

use leat_expr::Attributes;
use leat_record::{
    Batch, BatchEncoder, BatchSink, Conformer, Encoded, Error, Needs, Output, RecordSink, RecordWriter, Result, Schema,
};

use super::{GivenSchema, SchemaWriteStrategy};

/// The writing half of a format.
pub trait Encoder: Send + Sync + 'static {
    fn needs(&self) -> Needs;

    fn encode(&self, output: Output, schema: Arc<Schema>, attributes: &dyn Attributes) -> Result<Box<dyn BatchSink>>;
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
    fn needs(&self) -> Needs {
        match self.announce {
            _ if self.schema.is_set() => Needs::Nothing,
            SchemaWriteStrategy::NoSchema => self.encoder.needs(),
            _ => Needs::Types,
        }
    }

    fn open(&self, output: Output, inherited: Arc<Schema>, attributes: &dyn Attributes) -> Result<Box<dyn BatchSink>> {
        let schema = self.schema.resolve(attributes)?.unwrap_or(inherited);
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
        let mut encoder = sink.encoder();
        if self.schema.is_set() {
            encoder = Arc::new(Conforming { encoder, schema, conformer: self.schema.conformer.clone() });
        }
        Ok(Box::new(Sink { sink, encoder, attribute }))
    }
}

struct Conforming {
    encoder: Arc<dyn BatchEncoder>,
    schema: Arc<Schema>,
    conformer: Conformer,
}

impl BatchEncoder for Conforming {
    fn encode(&self, batch: &Batch) -> Result<Encoded> {
        let conformed = self.conformer.conform_batch(Batch { rejected: Vec::new(), ..batch.clone() }, &self.schema)?;
        match conformed.rejected.first() {
            Some(bad) => Err(bad.error()),
            None if conformed.rows == 0 => Ok(Encoded::Batch(conformed)),
            None => self.encoder.encode(&conformed),
        }
    }
}

struct Sink {
    sink: Box<dyn BatchSink>,
    encoder: Arc<dyn BatchEncoder>,
    attribute: Option<(&'static str, String)>,
}

impl BatchSink for Sink {
    fn encoder(&self) -> Arc<dyn BatchEncoder> {
        self.encoder.clone()
    }

    fn write(&mut self, encoded: Encoded) -> Result<()> {
        self.sink.write(encoded)
    }

    fn finish(self: Box<Self>) -> Result<Vec<(&'static str, String)>> {
        Ok(self.sink.finish()?.into_iter().chain(self.attribute).collect())
    }
}

/// For a format that is written row by row.
pub fn row_sink(sink: impl RecordSink + 'static) -> Box<dyn BatchSink> {
    Box::new(RowSink(Box::new(sink)))
}

struct RowSink(Box<dyn RecordSink>);

struct Unchanged;

impl BatchEncoder for Unchanged {
    fn encode(&self, batch: &Batch) -> Result<Encoded> {
        Ok(Encoded::Batch(batch.clone()))
    }
}

impl BatchSink for RowSink {
    fn encoder(&self) -> Arc<dyn BatchEncoder> {
        Arc::new(Unchanged)
    }

    fn write(&mut self, encoded: Encoded) -> Result<()> {
        encoded.into_batch().for_each_row(|record| self.0.write(record))
    }

    fn finish(self: Box<Self>) -> Result<Vec<(&'static str, String)>> {
        self.0.finish()
    }
}

/// For a format whose content is its encoded batches, one after another.
pub struct ByteSink {
    pub output: Output,
    pub encoder: Arc<dyn BatchEncoder>,
    pub mime_type: &'static str,
}

impl BatchSink for ByteSink {
    fn encoder(&self) -> Arc<dyn BatchEncoder> {
        self.encoder.clone()
    }

    fn write(&mut self, encoded: Encoded) -> Result<()> {
        Ok(self.output.write_all(&encoded.into_bytes())?)
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<(&'static str, String)>> {
        self.output.flush()?;
        Ok(vec![("mime.type", self.mime_type.into())])
    }
}

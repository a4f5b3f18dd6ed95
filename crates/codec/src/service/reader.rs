use std::sync::Arc;

use leat_expr::Attributes;
use leat_record::{Conformer, Input, Position, Record, RecordReader, RecordStream, Rejected, Result, Schema};

use super::GivenSchema;

/// The reading half of a format.
pub trait Decoder: Send + Sync + 'static {
    /// With a `given` schema, values may be left as text: they are converted to it afterwards.
    fn decode(
        &self,
        input: Box<dyn Input>,
        given: Option<&Schema>,
        attributes: &dyn Attributes,
    ) -> Result<Box<dyn RecordStream>>;
}

pub fn reader(decoder: impl Decoder, schema: GivenSchema) -> Arc<dyn RecordReader> {
    Arc::new(Reader { decoder, schema })
}

struct Reader<D> {
    decoder: D,
    schema: GivenSchema,
}

impl<D: Decoder> Reader<D> {
    fn stream(
        &self,
        input: Box<dyn Input>,
        attributes: &dyn Attributes,
        checked: bool,
    ) -> Result<Box<dyn RecordStream>> {
        let given = self.schema.resolve(attributes)?;
        let stream = self.decoder.decode(input, given.as_deref(), attributes)?;
        Ok(match given {
            Some(schema) => Box::new(Conformed { stream, schema, conformer: self.schema.conformer.clone(), checked }),
            None => stream,
        })
    }
}

impl<D: Decoder> RecordReader for Reader<D> {
    fn open(&self, input: Box<dyn Input>, attributes: &dyn Attributes) -> Result<Box<dyn RecordStream>> {
        self.stream(input, attributes, true)
    }

    fn open_unchecked(&self, input: Box<dyn Input>, attributes: &dyn Attributes) -> Result<Box<dyn RecordStream>> {
        self.stream(input, attributes, false)
    }
}

struct Conformed {
    stream: Box<dyn RecordStream>,
    schema: Arc<Schema>,
    conformer: Conformer,
    checked: bool,
}

impl RecordStream for Conformed {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        let more = self.stream.read(record)?;
        if more && self.checked {
            self.conformer.conform(record, &self.schema).map_err(|error| error.at(self.position()))?;
        }
        Ok(more)
    }

    fn position(&self) -> Position {
        self.stream.position()
    }

    fn take_rejected(&mut self) -> Vec<Rejected> {
        self.stream.take_rejected()
    }

    fn schema(&self) -> Option<Arc<Schema>> {
        Some(self.schema.clone())
    }

    fn conformer(&self) -> Conformer {
        self.conformer.clone()
    }

    fn is_untyped(&self) -> bool {
        self.stream.is_untyped()
    }
}

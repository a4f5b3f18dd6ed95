//! Finds the types of the results that only their values tell, such as those of RPATH, for a writer that needs them.

use std::sync::Arc;

use leat_expr::Attributes;
use leat_record::{
    Batch, BatchEncoder, BatchSink, Detail, Encoded, Inference, Needs, Output, RecordWriter, Result, Schema, Type,
};
use parking_lot::Mutex;

use super::Layout;

/// A writer that writes nothing. It keeps what it saw of each result, in the order in which they were opened.
#[derive(Default)]
pub struct Survey(Mutex<Vec<Arc<Mutex<Inference>>>>);

struct Sink(Arc<Mutex<Inference>>);

struct Unchanged;

/// Whether it is a choice of types, or holds one.
pub fn is_open(kind: &Type) -> bool {
    match kind.single() {
        None => kind.branches().len() > 1,
        Some(Type::Array(inner) | Type::Map(inner)) => is_open(inner),
        Some(Type::Record(schema)) => schema.fields().iter().any(|field| is_open(&field.kind)),
        Some(_) => false,
    }
}

impl Survey {
    /// The schema of a result, with the types that were found for its open fields.
    pub fn settled(&self, index: usize, Layout { schema, open_fields, .. }: &Layout) -> Result<Arc<Schema>> {
        let found = self.0.lock()[index].lock().finish();
        let mut fields = schema.fields().to_vec();
        for at in open_fields {
            let field = &mut fields[*at];
            field.kind = found.field(&field.name).map_or(Type::Null, |found| found.kind.clone().or_null());
        }
        let mut settled = Schema::new(fields)?;
        settled.name = schema.name.clone();
        Ok(settled.into())
    }
}

impl RecordWriter for Survey {
    fn needs(&self) -> Needs {
        Needs::Types
    }

    fn open(&self, _: Output, _: Arc<Schema>, _: &dyn Attributes) -> Result<Box<dyn BatchSink>> {
        let seen = Arc::<Mutex<Inference>>::default();
        self.0.lock().push(seen.clone());
        Ok(Box::new(Sink(seen)))
    }
}

impl BatchSink for Sink {
    fn encoder(&self) -> Arc<dyn BatchEncoder> {
        Arc::new(Unchanged)
    }

    fn write(&mut self, encoded: Encoded) -> Result<()> {
        let Encoded::Batch(batch) = encoded else { return Ok(()) };
        self.0.lock().observe_batch(&batch, &|_| Detail::Kinds)
    }

    fn finish(self: Box<Self>) -> Result<Vec<(&'static str, String)>> {
        Ok(Vec::new())
    }
}

impl BatchEncoder for Unchanged {
    fn encode(&self, batch: &Batch) -> Result<Encoded> {
        Ok(Encoded::Batch(batch.clone()))
    }
}

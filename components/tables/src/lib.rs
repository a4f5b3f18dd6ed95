//! Working with the records of a FlowFile: SQL, the record processors and lookups.

mod join_enrichment;
mod limit;
pub mod lookup;
mod query_record;
pub mod records;
mod sql;

use std::sync::Arc;

use leat_record::flow::{Emit, Writing, Written, schema_for};
use leat_record::{RecordWriter, Result, Schema};
use leat_sdk::{FlowFile, Registry, Transaction};

pub fn register(registry: &mut Registry) {
    lookup::register(registry);
    records::register(registry);
    register_queries(registry);
}

pub fn register_queries(registry: &mut Registry) {
    registry.processor::<join_enrichment::JoinEnrichment>().processor::<query_record::QueryRecord>();
}

/// Writes all that `produce` gives. It runs twice if the writer needs a schema.
fn write_all(
    writer: &dyn RecordWriter,
    declared: Arc<Schema>,
    flowfile: &FlowFile,
    tx: &Transaction,
    mut produce: impl FnMut(Emit) -> Result<()>,
) -> Result<Written> {
    let schema = schema_for(writer, Some(declared), &mut produce)?;
    let mut writing = Writing::start(writer, schema, flowfile, tx)?;
    produce(&mut |record| writing.write(record))?;
    writing.finish()
}

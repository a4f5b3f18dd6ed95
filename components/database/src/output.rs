//! Writes rows as the content of FlowFiles.

use std::sync::Arc;

use leat_record::flow::{Writing, Written};
use leat_record::{Field, Record, RecordWriter, Schema, valid_name};
use leat_sdk::{FlowFile, Result, Spec, Transaction};

pub fn writes_rows(spec: Spec) -> Spec {
    spec.writes("record.count", "How many rows it holds.")
        .writes("mime.type", "The media type of the format.")
        .writes("fragment.identifier", "With a limit on rows, the same for all FlowFiles of one result.")
        .writes("fragment.index", "With a limit on rows, the FlowFile's number in the result, from 0.")
        .writes("fragment.count", "With a limit on rows, how many FlowFiles the result has.")
}

/// NiFi's database processors count from 0, unlike most of those that split.
pub fn number_fragment(flowfile: &mut FlowFile, identifier: &str, index: usize, count: usize) {
    flowfile.set("fragment.identifier", identifier);
    flowfile.set("fragment.index", index.to_string());
    flowfile.set("fragment.count", count.to_string());
}

pub struct Pieces<'a> {
    writer: &'a dyn RecordWriter,
    attributes: &'a dyn leat_expr::Attributes,
    /// Zero for no limit.
    rows_each: u64,
    /// Whether column names are made fit for Avro, and the schema that comes of it.
    normalizes: bool,
    normalized: Option<Arc<Schema>>,
    open: Option<Writing>,
    done: Vec<Written>,
}

impl<'a> Pieces<'a> {
    pub fn new(writer: &'a dyn RecordWriter, flowfile: Option<&'a FlowFile>, rows_each: u64, normalizes: bool) -> Self {
        let attributes = flowfile.map_or(&() as &dyn leat_expr::Attributes, |flowfile| flowfile);
        Self { writer, attributes, rows_each, normalizes, normalized: None, open: None, done: Vec::new() }
    }

    pub fn write(&mut self, schema: &Arc<Schema>, row: &Record, tx: &Transaction) -> Result<()> {
        let mut writing = self.open.take().map_or_else(|| self.start(schema, tx), Ok)?;
        match &self.normalized {
            Some(schema) => writing.write(&Record::new(schema.names().clone(), row.values().to_vec()))?,
            None => writing.write(row)?,
        }
        match writing.count() == self.rows_each {
            true => self.done.push(writing.finish()?),
            false => self.open = Some(writing),
        }
        Ok(())
    }

    /// With a schema, no rows give one piece all the same.
    pub fn finish(mut self, if_empty: Option<&Arc<Schema>>, tx: &Transaction) -> Result<Vec<Written>> {
        if let Some(schema) = if_empty.filter(|_| self.open.is_none() && self.done.is_empty()) {
            self.open = Some(self.start(schema, tx)?);
        }
        self.done.extend(self.open.map(Writing::finish).transpose()?);
        Ok(self.done)
    }

    fn start(&mut self, schema: &Arc<Schema>, tx: &Transaction) -> Result<Writing> {
        if self.normalizes && self.normalized.is_none() {
            let plain =
                |field: &Field| Field::new(valid_name(&field.name, |c| c.is_ascii_alphanumeric()), field.kind.clone());
            self.normalized = Some(Schema::new(schema.fields().iter().map(plain).collect())?.into());
        }
        let schema = self.normalized.as_ref().unwrap_or(schema);
        Ok(Writing::start(self.writer, schema.clone(), self.attributes, tx)?)
    }
}

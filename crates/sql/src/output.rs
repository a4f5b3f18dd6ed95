//! Writes rows as the content of FlowFiles.

use std::sync::Arc;

use leat_record::flow::{Writing, Written};
use leat_record::{Record, RecordWriter, Schema};
use leat_sdk::{FlowFile, Result, Transaction};

pub struct Pieces<'a> {
    writer: &'a dyn RecordWriter,
    attributes: &'a dyn leat_expr::Attributes,
    /// Zero for no limit.
    rows_each: u64,
    open: Option<Writing>,
    done: Vec<Written>,
}

impl<'a> Pieces<'a> {
    pub fn new(writer: &'a dyn RecordWriter, flowfile: Option<&'a FlowFile>, rows_each: u64) -> Self {
        let attributes = flowfile.map_or(&() as &dyn leat_expr::Attributes, |flowfile| flowfile);
        Self { writer, attributes, rows_each, open: None, done: Vec::new() }
    }

    pub fn write(&mut self, schema: &Arc<Schema>, row: &Record, tx: &Transaction) -> Result<()> {
        let mut writing = self.open.take().map_or_else(|| self.start(schema, tx), Ok)?;
        writing.write(row)?;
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

    fn start(&self, schema: &Arc<Schema>, tx: &Transaction) -> Result<Writing> {
        Ok(Writing::start(self.writer, Some(schema.clone()), self.attributes, tx)?)
    }
}

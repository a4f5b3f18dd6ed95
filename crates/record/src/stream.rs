//! The traits that reader, writer and lookup services implement.

use std::io::{BufRead, Seek, Write};
use std::sync::Arc;

use leat_expr::Attributes;
use leat_sdk::ServiceKind;

use crate::{Conformer, Position, Record, Result, Schema, Value};

/// Content to read records from. A reader may go over it more than once.
pub trait Input: BufRead + Seek + Send + 'static {}

impl<T: BufRead + Seek + Send + 'static> Input for T {}

pub type Output = Box<dyn Write + Send>;

/// Opens content of one format as records.
pub trait RecordReader: Send + Sync + 'static {
    /// `attributes` are those of the FlowFile, for settings that are expressions.
    fn open(&self, input: Box<dyn Input>, attributes: &dyn Attributes) -> Result<Box<dyn RecordStream>>;

    /// As [`Self::open`], but a record that does not fit the given schema comes as it is.
    fn open_unchecked(&self, input: Box<dyn Input>, attributes: &dyn Attributes) -> Result<Box<dyn RecordStream>> {
        self.open(input, attributes)
    }
}

/// Records as they are read, one at a time.
pub trait RecordStream: Send {
    /// Puts the next record in `record`, whose buffers it uses again. False at the end.
    fn read(&mut self, record: &mut Record) -> Result<bool>;

    /// Where the record that was read last starts.
    fn position(&self) -> Position;

    /// The schema of every record, if the content or the settings tell it.
    fn schema(&self) -> Option<Arc<Schema>> {
        None
    }

    /// How values were converted to the types of [`Self::schema`], or would be.
    fn conformer(&self) -> Conformer {
        Conformer::default()
    }

    /// Whether the format has only text, so that a value's type is no more than a reading of it.
    fn is_untyped(&self) -> bool {
        false
    }
}

/// Writes records as content of one format.
pub trait RecordWriter: Send + Sync + 'static {
    /// Whether [`Self::open`] must be given a schema that holds every record to come.
    fn needs_schema(&self) -> bool;

    fn open(
        &self,
        output: Output,
        schema: Option<Arc<Schema>>,
        attributes: &dyn Attributes,
    ) -> Result<Box<dyn RecordSink>>;
}

/// One piece of content as it is written.
pub trait RecordSink: Send {
    fn write(&mut self, record: &Record) -> Result<()>;

    /// Completes the content, and gives the attributes that describe it, such as `mime.type`.
    fn finish(self: Box<Self>) -> Result<Vec<(&'static str, String)>>;
}

/// Finds a value, or a whole record, by a key.
pub trait LookupService: Send + Sync + 'static {
    /// The names of the coordinates that [`Self::lookup`] needs.
    fn required_keys(&self) -> &[&str] {
        &["key"]
    }

    /// Called before each FlowFile, to take up changes at the source.
    fn refresh(&self) -> Result<()> {
        Ok(())
    }

    fn lookup(&self, coordinates: &Record) -> Result<Option<Value>>;
}

/// Holds schemas by name.
pub trait SchemaRegistry: Send + Sync + 'static {
    fn schema(&self, name: &str) -> Result<Arc<Schema>>;
}

impl ServiceKind for dyn RecordReader {
    const KIND: &'static str = "record-reader";
}

impl ServiceKind for dyn RecordWriter {
    const KIND: &'static str = "record-writer";
}

impl ServiceKind for dyn LookupService {
    const KIND: &'static str = "lookup-service";
}

impl ServiceKind for dyn SchemaRegistry {
    const KIND: &'static str = "schema-registry";
}

//! Records in FlowFiles: what every processor of records needs.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use leat_expr::Attributes;
use leat_sdk::{ConfigError, Content, ContentWriter, Expr, FlowFile, ServiceRef, Setup, Spec, Transaction};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    Error, Inference, ReadAhead, Record, RecordPath, RecordReader, RecordSink, RecordStream, RecordWriter, Result,
    Schema,
};

/// Records to read, and the schema with which to write them.
type Opened = (Box<dyn RecordStream>, Option<Arc<Schema>>);

/// Takes the records that a step produces.
pub type Emit<'a> = &'a mut dyn FnMut(&Record) -> Result<()>;

// The two properties of a processor that reads and writes records, to be flattened into its own.
#[derive(Deserialize, JsonSchema)]
pub struct FormatSettings {
    /// The service that reads the content.
    record_reader: ServiceRef<dyn RecordReader>,
    /// The service that writes the result.
    record_writer: ServiceRef<dyn RecordWriter>,
}

impl FormatSettings {
    pub fn build(&self, setup: &mut Setup) -> Result<Formats, ConfigError> {
        Ok(Formats { reader: setup.service(&self.record_reader)?, writer: setup.service(&self.record_writer)? })
    }
}

/// Adds to a specification what all processors that write records have in common.
pub fn writes_records(spec: Spec) -> Spec {
    spec.side_effect_free()
        .parks("failure", "FlowFiles that could not be read or written, whole and unchanged.")
        .writes("record.count", "The number of records in the content.")
        .writes("mime.type", "The media type of the writer's format.")
}

pub struct Formats {
    pub reader: Arc<dyn RecordReader>,
    pub writer: Arc<dyn RecordWriter>,
}

impl Formats {
    pub fn read(&self, flowfile: &FlowFile, tx: &Transaction) -> Result<Box<dyn RecordStream>> {
        Ok(Box::new(ReadAhead::new(self.reader.open(Box::new(tx.read(flowfile)), flowfile)?)))
    }

    /// Opens a FlowFile whose records are to be written unchanged, with the schema for that.
    pub fn read_to_copy(&self, flowfile: &FlowFile, tx: &Transaction) -> Result<Opened> {
        let mut stream = self.read(flowfile, tx)?;
        match stream.schema() {
            None if self.writer.needs_schema() => {
                let schema = schema_for(&*self.writer, None, |emit| for_each(&mut *stream, |record| emit(record)))?;
                Ok((self.read(flowfile, tx)?, schema))
            }
            known => Ok((stream, known)),
        }
    }

    /// Opens a FlowFile whose records are to be changed and then written, with the schema for that.
    pub fn read_to_change(
        &self,
        flowfile: &FlowFile,
        tx: &Transaction,
        mut change: impl FnMut(&mut Record) -> Result<()>,
    ) -> Result<Opened> {
        let mut stream = self.read(flowfile, tx)?;
        let schema = schema_for(&*self.writer, stream.schema(), |emit| {
            for_each(&mut *stream, |record| change(record).and_then(|()| emit(record)))
        })?;
        Ok((if schema.is_some() { self.read(flowfile, tx)? } else { stream }, schema))
    }
}

/// Visits each record. An error gives the position of the record that caused it.
#[inline]
pub fn for_each(stream: &mut dyn RecordStream, mut visit: impl FnMut(&mut Record) -> Result<()>) -> Result<()> {
    let mut record = Record::default();
    while stream.read(&mut record)? {
        visit(&mut record).map_err(|error| error.at(stream.position()))?;
    }
    Ok(())
}

pub fn count_records(stream: &mut dyn RecordStream) -> Result<u64> {
    let mut record = Record::default();
    let mut count = 0;
    while stream.read(&mut record)? {
        count += 1;
    }
    Ok(count)
}

/// If the writer needs a schema, runs `produce` once for no other purpose than to infer it.
/// Fields keep their types from `declared` where they can.
pub fn schema_for(
    writer: &dyn RecordWriter,
    declared: Option<Arc<Schema>>,
    produce: impl FnOnce(Emit) -> Result<()>,
) -> Result<Option<Arc<Schema>>> {
    if !writer.needs_schema() {
        return Ok(None);
    }
    let mut inference = Inference::new(declared);
    produce(&mut |record| inference.observe(record))?;
    Ok(Some(inference.finish()))
}

/// New content, as records are written to it.
pub struct Writing {
    sink: Box<dyn RecordSink>,
    content: SharedWriter,
    count: u64,
}

impl Writing {
    pub fn start(
        writer: &dyn RecordWriter,
        schema: Option<Arc<Schema>>,
        attributes: &dyn Attributes,
        tx: &Transaction,
    ) -> Result<Self> {
        let content = SharedWriter(Arc::new(Mutex::new(tx.writer())));
        Ok(Self { sink: writer.open(Box::new(content.clone()), schema, attributes)?, content, count: 0 })
    }

    #[inline]
    pub fn write(&mut self, record: &Record) -> Result<()> {
        self.count += 1;
        self.sink.write(record)
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn finish(self) -> Result<Written> {
        let attributes = self.sink.finish()?;
        let writer = Arc::into_inner(self.content.0).expect("a finished sink has let go of its output");
        let content = writer.into_inner().finish().map_err(io::Error::other)?;
        Ok(Written { content, count: self.count, attributes })
    }
}

/// Finished content, and what the writer says of it.
pub struct Written {
    content: Content,
    pub count: u64,
    attributes: Vec<(&'static str, String)>,
}

impl Written {
    /// Makes this the content of `flowfile`.
    pub fn replace(self, mut flowfile: FlowFile) -> FlowFile {
        flowfile.set_content(self.content);
        flowfile.set("record.count", self.count.to_string());
        for (name, value) in self.attributes.iter() {
            flowfile.set(name, value);
        }
        flowfile
    }

    pub fn fork(self, parent: &FlowFile, tx: &mut Transaction) -> FlowFile {
        self.replace(tx.fork(parent, Content::Empty))
    }

    pub fn join(self, parents: &[FlowFile], tx: &mut Transaction) -> FlowFile {
        self.replace(tx.join(parents, Content::Empty))
    }
}

/// The sink owns its output, and the content must be finished after it.
#[derive(Clone)]
struct SharedWriter(Arc<Mutex<ContentWriter>>);

impl Write for SharedWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.lock().flush()
    }
}

/// A property that is a RecordPath, perhaps with expressions in it.
pub enum PathSetting {
    Fixed(RecordPath),
    Varying(Expr),
}

impl PathSetting {
    pub fn new(setting: Expr) -> Result<Self> {
        match setting.as_literal() {
            Some(path) => RecordPath::parse(path).map(Self::Fixed),
            None => Ok(Self::Varying(setting)),
        }
    }

    /// For a path that is written to, which a function's result cannot be.
    pub fn location(setting: Expr) -> Result<Self> {
        match Self::new(setting)? {
            Self::Fixed(path) => path.require_location().map(|()| Self::Fixed(path)),
            varying => Ok(varying),
        }
    }

    /// The dynamic properties, each of which is a path.
    pub fn dynamic(setup: &Setup) -> Result<Vec<(String, Self)>, ConfigError> {
        let read = |(name, setting): (String, Expr)| match Self::new(setting) {
            Ok(path) => Ok((name, path)),
            Err(error) => Err(ConfigError::dynamic(&name, error)),
        };
        setup.dynamic()?.into_iter().map(read).collect()
    }

    pub fn resolve(&self, attributes: &dyn Attributes) -> Result<Cow<'_, RecordPath>> {
        match self {
            Self::Fixed(path) => Ok(Cow::Borrowed(path)),
            Self::Varying(setting) => {
                RecordPath::parse(&setting.evaluate_cow(attributes).map_err(Error::data)?).map(Cow::Owned)
            }
        }
    }
}

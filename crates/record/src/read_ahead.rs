//! Reads a long stream on a second core, while the first works on the records that are read.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread::JoinHandle;

use crate::{Conformer, Position, Record, RecordStream, Result, Schema, Value};

/// A stream shorter than this is not worth a thread.
const READ_IN_PLACE: u32 = 4096;
/// A batch ends at about this much memory. There are four at most.
const BATCH_BYTES: usize = 256 << 10;
/// A record's buffers are used again unless it was larger than this, or every slot would in time be that large.
const KEPT_BYTES: usize = 4 << 10;

/// Gives the same records, positions and error as the stream that it wraps.
pub struct ReadAhead {
    state: State,
    schema: Option<Arc<Schema>>,
    conformer: Conformer,
    is_untyped: bool,
}

enum State {
    InPlace(Box<dyn RecordStream>, u32),
    Ahead(Follower),
    HandingOver,
}

#[derive(Default)]
struct Batch {
    /// Those from `count` on are spare.
    records: Vec<(Record, Position)>,
    count: usize,
    has_large: bool,
    /// How the stream ended after these, if it did.
    end: Option<Result<()>>,
}

struct Follower {
    batch: Batch,
    next: usize,
    position: Position,
    has_ended: bool,
    spare: Sender<Batch>,
    // Dropped first, which ends the thread.
    full: Receiver<Batch>,
    reader: Reader,
}

/// Waits for the thread, so that nothing reads once its transaction is over.
struct Reader(Option<JoinHandle<()>>);

impl ReadAhead {
    pub fn new(stream: Box<dyn RecordStream>) -> Self {
        let schema = stream.schema();
        let conformer = stream.conformer();
        let is_untyped = stream.is_untyped();
        Self { state: State::InPlace(stream, 0), schema, conformer, is_untyped }
    }
}

impl RecordStream for ReadAhead {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        match &mut self.state {
            State::Ahead(follower) => follower.read(record),
            State::InPlace(stream, count) if *count < READ_IN_PLACE => {
                *count += 1;
                stream.read(record)
            }
            _ => {
                let State::InPlace(stream, _) = std::mem::replace(&mut self.state, State::HandingOver) else {
                    return Err(std::io::Error::other("no thread could be started to read the records").into());
                };
                self.state = State::Ahead(Follower::start(stream)?);
                self.read(record)
            }
        }
    }

    fn position(&self) -> Position {
        match &self.state {
            State::InPlace(stream, _) => stream.position(),
            State::Ahead(follower) => follower.position.clone(),
            State::HandingOver => Position::Record(READ_IN_PLACE.into()),
        }
    }

    fn schema(&self) -> Option<Arc<Schema>> {
        self.schema.clone()
    }

    fn conformer(&self) -> Conformer {
        self.conformer.clone()
    }

    fn is_untyped(&self) -> bool {
        self.is_untyped
    }
}

impl Follower {
    fn start(stream: Box<dyn RecordStream>) -> Result<Self> {
        let (filled, full) = sync_channel(2);
        let (spare, emptied) = channel();
        let position = stream.position();
        let thread = std::thread::Builder::new().name("leat-read".into());
        let reader = Reader(Some(thread.spawn(move || read_all(stream, &filled, &emptied))?));
        Ok(Self { batch: Batch::default(), next: 0, position, has_ended: false, spare, full, reader })
    }

    fn read(&mut self, record: &mut Record) -> Result<bool> {
        while self.next == self.batch.count {
            if self.has_ended || self.batch.end.is_some() {
                self.has_ended = true;
                return self.batch.end.take().unwrap_or(Ok(())).map(|()| false);
            }
            let Ok(batch) = self.full.recv() else {
                let panic = self.reader.0.take().and_then(|thread| thread.join().err());
                std::panic::resume_unwind(panic.unwrap_or_else(|| Box::new("the reader has gone")));
            };
            let used = std::mem::replace(&mut self.batch, batch);
            if !used.has_large {
                // The reader may have reached the end.
                let _ = self.spare.send(used);
            }
            self.next = 0;
        }
        let (read, position) = &mut self.batch.records[self.next];
        std::mem::swap(record, read);
        std::mem::swap(&mut self.position, position);
        self.next += 1;
        Ok(true)
    }
}

fn read_all(mut stream: Box<dyn RecordStream>, filled: &SyncSender<Batch>, emptied: &Receiver<Batch>) {
    loop {
        let mut batch = Batch { count: 0, ..emptied.try_recv().unwrap_or_default() };
        let mut bytes = 0;
        while bytes < BATCH_BYTES && batch.end.is_none() {
            if batch.count == batch.records.len() {
                batch.records.push((Record::default(), Position::Record(0)));
            }
            let (record, position) = &mut batch.records[batch.count];
            match stream.read(record) {
                Ok(true) => {
                    let weight = size_of::<Record>() + weigh(record.values());
                    *position = stream.position();
                    bytes += weight;
                    batch.has_large |= weight > KEPT_BYTES;
                    batch.count += 1;
                }
                end => batch.end = Some(end.map(drop)),
            }
        }
        let is_last = batch.end.is_some();
        if filled.send(batch).is_err() || is_last {
            return;
        }
    }
}

fn weigh(values: &[Value]) -> usize {
    let own = |value: &Value| match value {
        Value::Text(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::Array(items) => weigh(items),
        Value::Record(record) => weigh(record.values()),
        _ => 0,
    };
    size_of_val(values) + values.iter().map(own).sum::<usize>()
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.0.take().map(JoinHandle::join);
    }
}

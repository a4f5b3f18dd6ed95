//! Carries the batches of a pipeline to DataFusion's executor.
//!
//! A table is read once, however many scans a plan has of it. What a scan is not yet asked for waits here, and goes
//! to a file when it is much.

use std::collections::VecDeque;
use std::io::Cursor;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::ipc::reader::StreamReader;
use datafusion::arrow::ipc::writer::StreamWriter;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::PartitionStream;
use futures_util::stream::poll_fn;
use parking_lot::Mutex;

use super::executor::Shared;
use super::spill::TempFile;

const HELD_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Feed(Mutex<State>);

#[derive(Default)]
struct State {
    waiting: VecDeque<Waiting>,
    held_bytes: usize,
    /// The most that the rows of one batch took on average.
    row_bytes: usize,
    file: Option<TempFile>,
    has_ended: bool,
    /// The plan needs no more, as after a LIMIT.
    is_closed: bool,
    /// The scan, if it found nothing waiting.
    starved: Option<Waker>,
    /// Whoever would bring more.
    supplier: Option<Waker>,
}

enum Waiting {
    Held(RecordBatch),
    Stored { file: TempFile, offset: u64, length: u64 },
}

impl Feed {
    pub fn push(&self, batch: RecordBatch) -> Result<()> {
        let state = &mut *self.0.lock();
        if state.is_closed || batch.num_rows() == 0 {
            return Ok(());
        }
        state.row_bytes = state.row_bytes.max(batch.get_array_memory_size() / batch.num_rows());
        if state.held_bytes < HELD_BYTES {
            state.held_bytes += batch.get_array_memory_size();
            state.waiting.push_back(Waiting::Held(batch));
        } else {
            let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema())?;
            writer.write(&batch)?;
            let bytes = writer.into_inner()?;
            let file = state.file.clone().map_or_else(TempFile::new, Ok)?;
            state.file = Some(file.clone());
            state.waiting.push_back(Waiting::Stored { offset: file.append(&bytes)?, length: bytes.len() as u64, file });
        }
        wake(&mut state.starved);
        Ok(())
    }

    pub fn row_bytes(&self) -> usize {
        self.0.lock().row_bytes
    }

    pub fn end(&self) {
        let state = &mut *self.0.lock();
        state.has_ended = true;
        wake(&mut state.starved);
    }

    /// Whether the plan waits for more. If not, `supplier` is woken when it does.
    pub fn is_starved(&self, supplier: &Waker) -> bool {
        let state = &mut *self.0.lock();
        state.supplier = Some(supplier.clone());
        state.starved.is_some()
    }

    fn poll(&self, context: &Context) -> Poll<Option<Result<RecordBatch>>> {
        let state = &mut *self.0.lock();
        match state.waiting.pop_front() {
            Some(Waiting::Held(batch)) => {
                state.held_bytes -= batch.get_array_memory_size();
                Poll::Ready(Some(Ok(batch)))
            }
            Some(Waiting::Stored { file, offset, length }) => Poll::Ready(read(&file, offset, length).transpose()),
            None if state.has_ended => Poll::Ready(None),
            None => {
                state.starved = Some(context.waker().clone());
                wake(&mut state.supplier);
                Poll::Pending
            }
        }
    }
}

fn wake(slot: &mut Option<Waker>) {
    if let Some(waker) = slot.take() {
        waker.wake();
    }
}

fn read(file: &TempFile, offset: u64, length: u64) -> Result<Option<RecordBatch>> {
    Ok(StreamReader::try_new(Cursor::new(file.read_at(offset, length)?), None)?.next().transpose()?)
}

/// The place in a plan where the feed of this number comes in.
#[derive(Debug)]
pub struct Inlet {
    pub feed: usize,
    pub schema: SchemaRef,
}

impl PartitionStream for Inlet {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let reader = Reader(Shared::of(&context).feeds[self.feed].clone());
        let schema = self.schema.clone();
        let batches = poll_fn(move |context| reader.poll(context, &schema));
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), batches))
    }
}

struct Reader(Arc<Feed>);

impl Reader {
    fn poll(&self, context: &Context, schema: &SchemaRef) -> Poll<Option<Result<RecordBatch>>> {
        let named = |batch: RecordBatch| super::pipeline::rows_of(schema, batch.columns().to_vec(), batch.num_rows());
        self.0.poll(context).map(|next| next.map(|batch| batch.and_then(named)))
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let state = &mut *self.0.0.lock();
        *state = State { is_closed: true, row_bytes: state.row_bytes, ..State::default() };
    }
}

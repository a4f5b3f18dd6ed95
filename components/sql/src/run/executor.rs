//! Runs what is left of a plan above its pipelines: the sorts, totals, joins and windows.
//!
//! It runs on the caller's thread, in turn with the scan that feeds it.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, LazyLock, OnceLock};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::Thread;

use datafusion::arrow::array::RecordBatch;
use datafusion::error::DataFusionError;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::execution_plan::reset_plan_states;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use futures_util::StreamExt;
use leat_record::{Error, Result};
use tokio::runtime::{Builder, Runtime};

use super::budget::Lease;
use super::feed::Feed;
use super::pool::Pool;
use super::{failure, session};
use crate::kernels::convert::Misfit;
use crate::limit::Deadline;

/// A merge holds a few batches of each spill file, so batches of wide rows must have fewer.
const BATCHES_IN_MEMORY: usize = 128;
const LEAST_BATCH_ROWS: usize = 2;
const MOST_BATCH_ROWS: usize = 8192;

/// For the few tasks that DataFusion spawns: the parts of a union, and reading ahead in a spill file.
static TASKS: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(2).thread_name("leat-sql").build().expect("a thread can be started")
});

/// What the steps of a running plan find in their context.
pub struct Shared {
    pub feeds: Vec<Arc<Feed>>,
    pub deadline: Deadline,
}

impl Shared {
    fn row_bytes(&self) -> usize {
        self.feeds.iter().map(|feed| feed.row_bytes()).sum()
    }

    pub fn of(context: &TaskContext) -> Arc<Self> {
        context.session_config().get_extension().expect("`Execution::start` made this context")
    }
}

/// What a run may use. One that lacks memory is tried again with more effort.
#[derive(Clone, Copy)]
pub struct Effort {
    pub memory: usize,
    /// Joins sort and merge.
    pub merges: bool,
    /// The least that a row is expected to take.
    pub row_bytes: usize,
}

/// The failures about which more can be done than to report them.
pub enum Cause {
    /// With the bytes that a row was expected to take, and those that one turned out to.
    Memory {
        expected: usize,
        found: usize,
    },
    Value(Misfit),
}

pub struct Execution {
    /// `None` once it has ended.
    stream: Option<SendableRecordBatchStream>,
    shared: Arc<Shared>,
    row_bytes: usize,
    cause: Arc<OnceLock<Cause>>,
    _memory: Lease,
}

impl Execution {
    /// `cause` is set if it fails for one of those reasons.
    pub fn start(
        plan: &Arc<dyn ExecutionPlan>,
        shared: Shared,
        Effort { memory, row_bytes, .. }: Effort,
        cause: Arc<OnceLock<Cause>>,
    ) -> Result<Self> {
        let lease = Lease::take(memory, &shared.deadline)?;
        let state = &session::get().state;
        let shared = Arc::new(shared);
        let row_bytes = row_bytes.max(shared.row_bytes());
        let rows = (memory / BATCHES_IN_MEMORY / row_bytes.max(1)).clamp(LEAST_BATCH_ROWS, MOST_BATCH_ROWS);
        let config = state.config().clone().with_batch_size(rows).with_extension(shared.clone());
        let runtime = RuntimeEnv { memory_pool: Arc::new(Pool::new(memory)), ..RuntimeEnv::clone(state.runtime_env()) };
        let context = TaskContext::new(
            None,
            String::new(),
            config,
            HashMap::new(),
            HashMap::new(),
            HashMap::new(),
            HashMap::new(),
            runtime.into(),
        );
        let _tasks = TASKS.enter();
        let stream =
            reset_plan_states(plan.clone()).and_then(|plan| execute_stream(plan, context.into())).map_err(failure)?;
        Ok(Self { stream: Some(stream), shared, row_bytes, cause, _memory: lease })
    }

    /// `None` at the end, and when it needs more input.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let Some(stream) = &mut self.stream else { return Ok(None) };
        self.shared.deadline.check()?;
        let next = block_on(std::future::poll_fn(|context| match stream.poll_next_unpin(context) {
            Poll::Pending if self.shared.feeds.iter().any(|feed| feed.is_starved(context.waker())) => Poll::Ready(None),
            polled => polled.map(Some),
        }));
        match next {
            None => Ok(None),
            Some(None) => {
                self.stream = None;
                Ok(None)
            }
            Some(Some(batch)) => batch.map(Some).map_err(|error| self.explain(error)),
        }
    }

    fn explain(&self, error: DataFusionError) -> Error {
        match error.find_root() {
            DataFusionError::ResourcesExhausted(_) => {
                self.cause.get_or_init(|| Cause::Memory { expected: self.row_bytes, found: self.shared.row_bytes() });
                return Error::data(
                    "the query needs more memory for a step that cannot use the disk; raise `memory_limit`",
                );
            }
            DataFusionError::External(inner) if let Some(misfit) = inner.downcast_ref::<Misfit>() => {
                self.cause.get_or_init(|| Cause::Value(misfit.clone()));
            }
            _ => {}
        }
        failure(error)
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Tokio's own refuses to run inside a task, which is where processors are called.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let _tasks = TASKS.enter();
    let waker = Waker::from(Arc::new(Unpark(std::thread::current())));
    let mut future = pin!(tokio::task::unconstrained(future));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => std::thread::park(),
        }
    }
}

//! Runs that only compute take turns on as many threads as there are cores. With a thread for each,
//! they would evict each other's data from the caches, and each thread would keep memory of its own.
//!
//! A turn is short, but one large FlowFile can take minutes. So a run that has waited a while gets
//! a thread after all, and nothing starves.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tokio::runtime::Handle;

const PATIENCE: Duration = Duration::from_millis(40);
/// A thread with nothing to do ends after this.
const IDLE_TIME: Duration = Duration::from_secs(5);

type Job = Box<dyn FnOnce() + Send>;

pub struct ComputePool {
    runtime: Handle,
    state: Mutex<State>,
    has_work: Condvar,
}

struct State {
    /// How many more threads may be started.
    unstarted: usize,
    idle: usize,
    waiting: VecDeque<(Instant, Job)>,
    last_turn: Instant,
    is_watched: bool,
}

impl ComputePool {
    pub fn new(runtime: Handle) -> Arc<Self> {
        let unstarted = std::thread::available_parallelism().map_or(1, usize::from);
        let state =
            State { unstarted, idle: 0, waiting: VecDeque::new(), last_turn: Instant::now(), is_watched: false };
        Arc::new(Self { runtime, state: state.into(), has_work: Condvar::new() })
    }

    pub fn run(self: &Arc<Self>, job: impl FnOnce() + Send + 'static) {
        let mut state = self.state.lock();
        if state.idle + state.unstarted == 0 && state.last_turn.elapsed() > PATIENCE {
            return drop(self.runtime.spawn_blocking(job));
        }
        state.waiting.push_back((Instant::now(), Box::new(job)));
        if state.idle >= state.waiting.len() {
            self.has_work.notify_one();
            return;
        }
        if state.unstarted > 0 {
            let pool = self.clone();
            let thread = std::thread::Builder::new().name("leat-core".into());
            let started = thread.spawn(move || {
                for job in std::iter::from_fn(|| pool.next_turn()) {
                    job();
                }
            });
            state.unstarted -= usize::from(started.is_ok());
        }
        if !std::mem::replace(&mut state.is_watched, true) {
            self.runtime.spawn(self.clone().relieve());
        }
    }

    fn next_turn(&self) -> Option<Job> {
        let mut state = self.state.lock();
        state.idle += 1;
        self.has_work.wait_while_for(&mut state, |state| state.waiting.is_empty(), IDLE_TIME);
        let job = state.waiting.pop_front();
        state.idle -= 1;
        state.last_turn = Instant::now();
        state.unstarted += usize::from(job.is_none());
        job.map(|(_, job)| job)
    }

    async fn relieve(self: Arc<Self>) {
        while let Some(due) = self.start_the_overdue() {
            tokio::time::sleep_until(due.into()).await;
        }
    }

    /// Gives the time at which the next is overdue.
    fn start_the_overdue(&self) -> Option<Instant> {
        let mut state = self.state.lock();
        while let Some((_, job)) = state.waiting.pop_front_if(|(since, _)| since.elapsed() >= PATIENCE) {
            self.runtime.spawn_blocking(job);
        }
        state.is_watched = !state.waiting.is_empty();
        state.waiting.front().map(|(since, _)| *since + PATIENCE)
    }
}

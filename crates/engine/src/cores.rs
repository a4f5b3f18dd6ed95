//! Runs that only compute take turns on as many threads as there are cores. With a thread for each,
//! they would evict each other's data from the caches, and each thread would keep memory of its own.
//!
//! A turn is short, but one large FlowFile can take minutes. So a run that has waited a while gets
//! a thread after all, and nothing starves.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::runtime::Handle;

const PATIENCE: Duration = Duration::from_millis(40);

type Job = Box<dyn FnOnce() + Send>;

pub struct Cores {
    runtime: Handle,
    state: Mutex<State>,
}

struct State {
    free: usize,
    waiting: VecDeque<(Instant, Job)>,
    last_turn: Instant,
    is_watched: bool,
}

impl Cores {
    pub fn new(runtime: Handle) -> Arc<Self> {
        let free = std::thread::available_parallelism().map_or(1, usize::from);
        let state = State { free, waiting: VecDeque::new(), last_turn: Instant::now(), is_watched: false };
        Arc::new(Self { runtime, state: state.into() })
    }

    pub fn run(self: &Arc<Self>, job: impl FnOnce() + Send + 'static) {
        let (mut state, cores) = (self.state.lock(), self.clone());
        if state.free > 0 {
            (state.free, state.last_turn) = (state.free - 1, Instant::now());
            self.runtime.spawn_blocking(move || {
                job();
                std::iter::from_fn(|| cores.next_turn()).for_each(|job| job());
            });
        } else if state.last_turn.elapsed() > PATIENCE {
            self.runtime.spawn_blocking(job);
        } else {
            state.waiting.push_back((Instant::now(), Box::new(job)));
            if !std::mem::replace(&mut state.is_watched, true) {
                self.runtime.spawn(cores.relieve());
            }
        }
    }

    fn next_turn(&self) -> Option<Job> {
        let mut state = self.state.lock();
        let job = state.waiting.pop_front();
        state.free += usize::from(job.is_none());
        state.last_turn = Instant::now();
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

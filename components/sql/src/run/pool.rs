//! Divides the memory of one query among its steps.
//!
//! DataFusion's fair pool bounds only the steps that can spill. The merge of a sort is not one of those, and takes
//! all that it is given, which leaves nothing for the other sort of a join.

use std::collections::HashMap;
use std::fmt;

use datafusion::common::resources_err;
use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};
use parking_lot::Mutex;

#[derive(Debug)]
pub struct Pool {
    limit: usize,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    by_consumer: HashMap<usize, usize>,
    total: usize,
    spilling_steps: usize,
}

impl Pool {
    pub fn new(limit: usize) -> Self {
        Self { limit, state: Mutex::default() }
    }
}

impl State {
    fn add(&mut self, reservation: &MemoryReservation, bytes: usize) {
        *self.by_consumer.entry(reservation.consumer().id()).or_default() += bytes;
        self.total += bytes;
    }
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        "query"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.state.lock().spilling_steps += usize::from(consumer.can_spill());
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.state.lock().spilling_steps -= usize::from(consumer.can_spill());
    }

    fn grow(&self, reservation: &MemoryReservation, bytes: usize) {
        self.state.lock().add(reservation, bytes);
    }

    fn shrink(&self, reservation: &MemoryReservation, bytes: usize) {
        let state = &mut *self.state.lock();
        *state.by_consumer.entry(reservation.consumer().id()).or_default() -= bytes;
        state.total -= bytes;
    }

    fn try_grow(&self, reservation: &MemoryReservation, bytes: usize) -> Result<()> {
        let state = &mut *self.state.lock();
        // The last quarter is for what a full step needs in order to spill.
        let share = self.limit / 4 * 3 / state.spilling_steps.max(1);
        let own = state.by_consumer.get(&reservation.consumer().id()).copied().unwrap_or(0);
        if own.saturating_add(bytes) > share || state.total.saturating_add(bytes) > self.limit {
            return resources_err!("{} cannot have {bytes} more bytes", reservation.consumer().name());
        }
        state.add(reservation, bytes);
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.state.lock().total
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.limit)
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

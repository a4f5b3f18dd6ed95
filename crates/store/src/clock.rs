//! Keeps waits true when the clock is set back.
//!
//! Queues store when an entry arrived and when its penalty ends on a time line that never goes back: the clock plus an
//! offset, which grows by each step back. Callers see only clock times, so after a step back the earlier times have moved
//! with the clock. A step forward counts as time that has passed, as it does after a laptop has slept.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::ledger::Ledger;
use crate::log::Op;
use crate::{Entry, QueueSummary, Store};

const SCOPE: &str = "clock";
const KEY: &str = "offset";
/// A smaller step delays nothing that matters.
const TOLERANCE_MILLIS: i64 = 1000;

pub(crate) struct ClockWatch {
    latest: Mutex<i64>,
    offset: AtomicI64,
}

impl ClockWatch {
    /// Goes on from the newest entry, so that a step back while the store was closed is noticed too.
    pub fn resume(ledger: &Ledger) -> Self {
        let offset = ledger.state_value(SCOPE, KEY).and_then(|text| text.parse().ok()).unwrap_or(0);
        let entries = ledger.queues.values().flat_map(|queue| queue.resident.values());
        let latest = entries.map(|slot| slot.entry.queued_at - offset).max().unwrap_or(0);
        Self { latest: latest.into(), offset: offset.into() }
    }
}

impl Store {
    /// Looks at the clock, and says by how many milliseconds it has been set back in the life of this store.
    pub fn watch_clock(&self) -> i64 {
        let watch = &self.0.clock_watch;
        // The clock is read under the lock, or a thread that was held up would take its old reading for a step back.
        let mut latest = watch.latest.lock();
        let now = self.now();
        let step_back = *latest - now;
        if step_back <= TOLERANCE_MILLIS {
            *latest = now.max(*latest);
            return self.clock_offset();
        }
        *latest = now;
        let offset = watch.offset.fetch_add(step_back, Relaxed) + step_back;
        let note = Op::SetState(SCOPE.into(), vec![(KEY.into(), Some(offset.to_string()))]);
        if let Err(error) = self.commit(vec![note], Vec::new(), Vec::new(), |_| Ok(())) {
            tracing::debug!("The clock's step back is not saved: {error}");
        }
        offset
    }

    pub(crate) fn clock_offset(&self) -> i64 {
        self.0.clock_watch.offset.load(Relaxed)
    }
}

impl Entry {
    #[inline]
    pub(crate) fn shift_times(&mut self, millis: i64) {
        self.queued_at += millis;
        self.not_before = shift_penalty(self.not_before, millis);
    }
}

impl QueueSummary {
    pub(crate) fn shifted(self, millis: i64) -> Self {
        Self {
            ready_at: self.ready_at.map(|time| shift_penalty(time, millis)),
            queued_at: self.queued_at.map(|time| time + millis),
            ..self
        }
    }
}

/// Zero means that there is no penalty.
#[inline]
fn shift_penalty(until: i64, millis: i64) -> i64 {
    if until == 0 { 0 } else { until.saturating_add(millis).max(1) }
}

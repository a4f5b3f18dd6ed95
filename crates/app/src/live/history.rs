//! The recent past of one component, for charts. Only steps in which something happened are kept.

use std::collections::VecDeque;

use crate::{History, HistoryPoint};

const STEP_MS: i64 = 5_000;
const KEPT_MS: i64 = 15 * 60 * 1000;

#[derive(Default)]
pub(super) struct Series(VecDeque<HistoryPoint>);

fn step_of(time_ms: i64) -> i64 {
    time_ms - time_ms.rem_euclid(STEP_MS)
}

/// A step in which nothing was done, and the levels stayed those of `point`.
fn quiet_after(point: &HistoryPoint, at: i64) -> HistoryPoint {
    HistoryPoint {
        at,
        queued: point.queued,
        backlog_flowfiles: point.backlog_flowfiles,
        backlog_bytes: point.backlog_bytes,
        ..HistoryPoint::default()
    }
}

impl Series {
    /// Takes what was done since the last call, and the levels now.
    pub fn record(&mut self, mut point: HistoryPoint) {
        let last = self.0.back().copied().unwrap_or_default();
        if point == quiet_after(&last, point.at) {
            return;
        }
        // Never before the last step, in case the clock was set back.
        point.at = step_of(point.at).max(last.at);
        if point.at == last.at {
            point.taken += last.taken;
            point.sent += last.sent;
            point.errors += last.errors;
            point.busy_micros += last.busy_micros;
            self.0.pop_back();
        }
        self.0.push_back(point);
        // One step from before the window stays, for the levels at its start.
        while self.0.get(1).is_some_and(|second| second.at <= point.at - KEPT_MS) {
            self.0.pop_front();
        }
    }

    pub fn history(&self, since_ms: i64, now_ms: i64) -> History {
        let first = step_of(since_ms.max(now_ms - KEPT_MS + STEP_MS));
        let point = |at: i64| match self.0.partition_point(|point| point.at <= at).checked_sub(1) {
            Some(index) if self.0[index].at == at => self.0[index],
            Some(index) => quiet_after(&self.0[index], at),
            None => HistoryPoint { at, ..HistoryPoint::default() },
        };
        History { step_ms: STEP_MS, points: (first..=now_ms).step_by(STEP_MS as usize).map(point).collect() }
    }
}

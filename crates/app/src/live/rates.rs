//! How fast one processor works, and which way its backlog goes.

use std::collections::VecDeque;

use leat_flow::{BacklogReport, Load};

use crate::BacklogTrend;

const SPARKLINE_SECONDS: i64 = 20;
/// A rate covers this many whole seconds, and the part of the present one that has passed.
const RATE_SECONDS: i64 = 2;
/// A trend is taken over this long, and lapses when the backlog has not changed for as long.
const TREND_MS: i64 = 5_000;

/// What was done in each recent second in which anything was done.
#[derive(Default)]
pub(super) struct Throughput(VecDeque<(i64, Load)>);

impl Throughput {
    pub fn record(&mut self, done: Load, now_ms: i64) {
        let now = now_ms.div_euclid(1000);
        // The upper bound drops what a clock that was set back has left in the future.
        self.0.retain(|(second, _)| (now - SPARKLINE_SECONDS..=now).contains(second));
        match self.0.back_mut() {
            _ if done == Load::default() => {}
            Some((second, load)) if *second == now => *load += done,
            _ => self.0.push_back((now, done)),
        }
    }

    pub fn is_flat(&self) -> bool {
        self.0.is_empty()
    }

    /// FlowFiles and bytes a second.
    pub fn rates(&self, now_ms: i64) -> (f64, f64) {
        let first = now_ms.div_euclid(1000) - RATE_SECONDS;
        let mut done = Load::default();
        for (_, load) in self.0.iter().filter(|(second, _)| *second >= first) {
            done += *load;
        }
        let seconds = (now_ms - first * 1000) as f64 / 1000.0;
        let rate = |amount: u64| (amount as f64 / seconds * 10.0).round() / 10.0;
        (rate(done.flowfiles), rate(done.bytes))
    }

    /// Leaves out the present second, which would always look like a drop.
    pub fn sparkline(&self, now_ms: i64) -> Vec<u64> {
        let now = now_ms.div_euclid(1000);
        let mut line = Vec::new();
        for (second, load) in self.0.iter().filter(|(second, _)| *second < now) {
            line.resize(SPARKLINE_SECONDS as usize, 0);
            line[(second - now + SPARKLINE_SECONDS) as usize] = load.flowfiles;
        }
        line
    }
}

#[derive(Default)]
pub(super) struct Trend {
    amount: Option<u64>,
    /// Each recent change: when, and the amount before it.
    changes: VecDeque<(i64, u64)>,
    /// The last two answers, each with its time.
    answers: [Option<(i64, u64)>; 2],
}

impl Trend {
    pub fn record(&mut self, report: &BacklogReport, now_ms: i64) {
        let amount = match report {
            BacklogReport::Reported(backlog) => backlog.bytes.or(backlog.records).or(backlog.flowfiles),
            _ => None,
        };
        self.changes.retain(|(at, _)| amount.is_some() && (now_ms - TREND_MS..=now_ms).contains(at));
        if let Some(before) = self.amount.filter(|before| amount.is_some_and(|now| now != *before)) {
            self.changes.push_back((now_ms, before));
        }
        self.amount = amount;
    }

    pub fn is_flat(&self) -> bool {
        self.changes.is_empty()
    }

    /// Call it after [`Self::record`].
    pub fn direction(&mut self, asked_at: Option<i64>, now_ms: i64) -> Option<BacklogTrend> {
        self.slow_direction(asked_at).or(self.recent_direction(now_ms))
    }

    fn recent_direction(&self, now_ms: i64) -> Option<BacklogTrend> {
        let &(since, before) = self.changes.front()?;
        // A first change took an unknown time, which is counted as a second.
        towards(before, self.amount?, (now_ms - since).max(1000))
    }

    /// For a source that is asked seldom, from its last two answers.
    fn slow_direction(&mut self, asked_at: Option<i64>) -> Option<BacklogTrend> {
        let answer = asked_at.zip(self.amount);
        if asked_at != self.answers[1].map(|(at, _)| at) {
            self.answers = [self.answers[1], answer];
        }
        let ((since, before), (at, left)) = self.answers[0].zip(answer)?;
        towards(before, left, at - since).filter(|_| at - since > TREND_MS)
    }
}

fn towards(before: u64, left: u64, millis: i64) -> Option<BacklogTrend> {
    if left == 0 || left >= before {
        return (left > before).then_some(BacklogTrend::Growing);
    }
    let seconds_left = (left as f64 * millis as f64 / 1000.0 / (before - left) as f64).ceil() as u64;
    Some(BacklogTrend::Falling { seconds_left })
}

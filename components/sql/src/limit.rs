//! Ends a query that runs too long, or whose processor is terminated.

use std::sync::Arc;
use std::time::{Duration, Instant};

use leat_record::Error;
use leat_sdk::{TimeSpan, Transaction};
use schemars::JsonSchema;
use serde::Deserialize;

const BYTES_PER_TIME_LIMIT: u64 = 100 << 20;
const CHECK_TIME: TimeSpan = TimeSpan::from_secs(10);

/// The longest that a query may run, for each 100 MB of input or part of that.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[schemars(extend("default" = "5 min", "advanced" = true))]
pub struct TimeLimit(TimeSpan);

impl TimeLimit {
    pub fn start(self, input_bytes: u64, tx: &Transaction) -> Deadline {
        let times = u32::try_from(input_bytes.div_ceil(BYTES_PER_TIME_LIMIT)).unwrap_or(u32::MAX).max(1);
        let allowed = self.0.0.saturating_mul(times);
        Deadline { started: Instant::now(), allowed, is_terminated: Arc::new(tx.termination_check()) }
    }
}

#[derive(Clone)]
pub struct Deadline {
    started: Instant,
    allowed: Duration,
    is_terminated: Arc<dyn Fn() -> bool + Send + Sync>,
}

impl Deadline {
    /// For compiling a query that has no data.
    pub fn for_check() -> Self {
        Deadline { started: Instant::now(), allowed: CHECK_TIME.0, is_terminated: Arc::new(|| false) }
    }

    pub fn has_passed(&self) -> bool {
        self.started.elapsed() > self.allowed || (self.is_terminated)()
    }

    /// After Terminate nobody sees this.
    pub fn error(&self) -> Error {
        let limit = TimeSpan(self.allowed);
        Error::data(format!("the query ran past its time limit of {limit}; if it needs longer, raise `time_limit`"))
    }
}

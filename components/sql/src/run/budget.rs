//! The memory that all queries of the process share.
//!
//! A query takes its whole share before it starts, and waits if that is not free. So whether it succeeds does not
//! depend on what else runs.

use std::time::Duration;

use leat_record::Result;
use parking_lot::{Condvar, Mutex};

use crate::limit::Deadline;

/// Two large queries and two small ones, at the default `memory_limit`. A query that asks for more runs alone.
const SHARED_BYTES: usize = 288 << 20;
/// The share of a query of a small FlowFile, until that proves too little.
pub const SMALL_BYTES: usize = 16 << 20;
const TERMINATE_CHECK: Duration = Duration::from_millis(50);

static LEASED: Mutex<usize> = Mutex::new(0);
static RETURNED: Condvar = Condvar::new();

pub struct Lease(usize);

impl Lease {
    pub fn take(bytes: usize, deadline: &Deadline) -> Result<Self> {
        let mut leased = LEASED.lock();
        while *leased > 0 && leased.saturating_add(bytes) > SHARED_BYTES {
            deadline.not_counting(|| RETURNED.wait_for(&mut leased, TERMINATE_CHECK));
            deadline.check()?;
        }
        *leased += bytes;
        Ok(Self(bytes))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        *LEASED.lock() -= self.0;
        RETURNED.notify_all();
    }
}

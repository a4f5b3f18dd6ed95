//! The session with ZooKeeper that is in use, and for how long it can be trusted.

use std::time::Instant;

use leat_app::{ApiError, ErrorCode, Reply};
use parking_lot::Mutex;

use crate::zookeeper::ZooKeeper;

#[derive(Default)]
pub struct Connection {
    zookeeper: Mutex<Option<ZooKeeper>>,
    /// Until then, ZooKeeper cannot have given this node up.
    lease: Mutex<Option<Instant>>,
}

impl Connection {
    pub fn set(&self, zookeeper: ZooKeeper) {
        *self.zookeeper.lock() = Some(zookeeper);
    }

    pub fn extend_lease(&self, until: Instant) {
        *self.lease.lock() = Some(until);
    }

    /// Gives up the session and its lease.
    pub fn take(&self) -> Option<ZooKeeper> {
        *self.lease.lock() = None;
        self.zookeeper.lock().take()
    }

    pub fn is_in_touch(&self) -> bool {
        self.lease.lock().is_some_and(|until| Instant::now() < until)
    }

    pub fn get(&self) -> Reply<ZooKeeper> {
        let zookeeper = self.zookeeper.lock().clone();
        zookeeper.filter(|_| self.is_in_touch()).ok_or_else(|| out_of_touch("there is no session"))
    }
}

pub fn out_of_touch(cause: impl std::fmt::Display) -> ApiError {
    let message = format!("This node cannot reach ZooKeeper ({cause}). Edits, starts and stops need it.");
    ApiError::new(ErrorCode::Unreachable, message)
}

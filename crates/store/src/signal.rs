//! How the store's parts wake its background threads.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// Wakes one thread. A notification that comes before the wait is not lost.
#[derive(Default)]
pub struct Signal {
    is_set: Mutex<bool>,
    changed: Condvar,
    is_waiter_idle: AtomicBool,
}

impl Signal {
    pub fn notify(&self) {
        *self.is_set.lock() = true;
        self.changed.notify_one();
    }

    /// For what can wait until the thread's next round, as long as one is coming.
    pub fn notify_if_idle(&self) {
        if self.is_waiter_idle.swap(false, SeqCst) {
            self.notify();
        }
    }

    /// Says whether it was notified.
    pub fn wait(&self, at_most: Duration) -> bool {
        let mut is_set = self.is_set.lock();
        self.changed.wait_while_for(&mut is_set, |is_set| !*is_set, at_most);
        std::mem::take(&mut *is_set)
    }

    /// Waits, if there is nothing to do. That is asked once the thread counts as idle, so that no work is missed.
    pub fn wait_idle(&self, at_most: Duration, has_nothing_to_do: impl FnOnce() -> bool) {
        self.is_waiter_idle.store(true, SeqCst);
        if has_nothing_to_do() {
            self.wait(at_most);
        }
        self.is_waiter_idle.store(false, SeqCst);
    }
}

/// One for each background thread.
#[derive(Default)]
pub struct Signals {
    pub write: Signal,
    pub upkeep: Signal,
}

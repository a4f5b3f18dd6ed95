//! Keeping processors still for the length of an edit.

use std::sync::Arc;
use std::time::Duration;

use crate::driver::Driver;
use crate::error::{EngineError, Result};
use crate::scheduler::{Command, Scheduler};
use crate::tasks::Host;

/// How long a shutdown or an edit waits for work in hand.
pub const PATIENCE: Duration = Duration::from_secs(20);

/// Keeps processors from starting new work until it is dropped.
pub struct Pause {
    driver: Arc<Driver>,
    ids: Vec<String>,
}

impl Pause {
    /// Returns when their work in hand is done.
    pub(crate) async fn of(driver: &Arc<Driver>, ids: Vec<String>) -> Result<Self> {
        driver.command(&ids, Command::Pause);
        let pause = Self { driver: driver.clone(), ids };
        driver.runtime().timeout(PATIENCE, driver.until(|scheduler| pause.first_busy(scheduler).is_none())).await;
        match driver.read(|scheduler| pause.first_busy(scheduler).cloned()) {
            Some(id) => Err(EngineError::Busy(id)),
            None => Ok(pause),
        }
    }

    fn first_busy(&self, scheduler: &Scheduler) -> Option<&String> {
        self.ids.iter().find(|id| scheduler.node(id).is_some_and(|node| node.is_working()))
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        self.driver.command(&self.ids, Command::Resume);
    }
}

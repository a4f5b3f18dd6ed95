//! The store's two background threads: one writes the log, the other does the upkeep.
//! Both sleep until there is something to do.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::error::Result;
use crate::{Store, StoreError};

/// How often a full disk is tried again, and upkeep is done while data moves.
const SOON: Duration = Duration::from_millis(500);
/// While nothing moves, only ages change.
const SELDOM: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Alarm {
    rung: Mutex<bool>,
    bell: Condvar,
}

impl Alarm {
    pub fn ring(&self) {
        *self.rung.lock() = true;
        self.bell.notify_one();
    }

    /// Says whether it was rung.
    fn wait(&self, at_most: Duration) -> bool {
        let mut rung = self.rung.lock();
        self.bell.wait_while_for(&mut rung, |rung| !*rung, at_most);
        std::mem::take(&mut *rung)
    }
}

#[derive(Default)]
pub struct Alarms {
    pub write: Alarm,
    upkeep: Alarm,
    upkeep_dozes: AtomicBool,
    stopping: AtomicBool,
}

/// Dropping it ends the threads.
pub struct Keeper {
    store: Store,
    threads: Vec<JoinHandle<()>>,
}

impl Store {
    /// `on_change` is called when [`Store::status`] has changed.
    pub fn keep(&self, on_change: impl Fn() + Send + 'static) -> std::io::Result<Keeper> {
        let mut keeper = Keeper { store: self.clone(), threads: Vec::new() };
        let (writer, caretaker) = (self.clone(), self.clone());
        let named = |name: &str| thread::Builder::new().name(name.into());
        keeper.threads.push(named("leat-log").spawn(move || writer.write_until_stopped())?);
        keeper.threads.push(named("leat-upkeep").spawn(move || caretaker.keep_until_stopped(on_change))?);
        Ok(keeper)
    }

    /// One round of budgets, checkpoint and compaction. Says whether another is wanted soon.
    pub fn upkeep(&self) -> Result<bool> {
        self.check_folder()?;
        let has_log = self.ensure_log();
        self.manage_room()?;
        has_log?;
        let short_of_room = self.is_short_of_room();
        if self.is_checkpoint_due(short_of_room) {
            self.making_room(true, || self.checkpoint())?;
            self.manage_room()?;
        }
        Ok(self.compact(short_of_room)? || short_of_room)
    }

    pub(crate) fn request_upkeep(&self) {
        self.0.alarms.upkeep.ring();
    }

    pub(crate) fn note_activity(&self, urgent: bool) {
        if self.0.alarms.upkeep_dozes.swap(false, SeqCst) || urgent {
            self.request_upkeep();
        }
    }

    fn write_until_stopped(&self) {
        let alarms = &self.0.alarms;
        while !alarms.stopping.load(SeqCst) {
            let wait = match self.sync() {
                Ok(()) | Err(StoreError::Failed(_) | StoreError::Gone(_)) => SELDOM,
                Err(_) => SOON,
            };
            alarms.write.wait(wait);
        }
    }

    fn keep_until_stopped(&self, on_change: impl Fn()) {
        let (alarms, mut reported) = (&self.0.alarms, None);
        while !alarms.stopping.load(SeqCst) {
            let seen = self.durable_lsn();
            let outcome = self.upkeep();
            let status = Some(self.status());
            if status != reported {
                reported = status;
                on_change();
            }
            if let Err(error) = &outcome {
                tracing::debug!("Upkeep of the data folder has to wait: {error}");
                // A failure asks for upkeep itself, which must not make a busy loop.
                thread::sleep(SOON);
            }
            if alarms.upkeep.wait(SOON) {
                continue;
            }
            alarms.upkeep_dozes.store(true, SeqCst);
            if (outcome == Ok(false) && self.durable_lsn() == seen) || self.check_running().is_err() {
                alarms.upkeep.wait(SELDOM);
            }
            alarms.upkeep_dozes.store(false, SeqCst);
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let alarms = &self.store.0.alarms;
        alarms.stopping.store(true, SeqCst);
        alarms.write.ring();
        alarms.upkeep.ring();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

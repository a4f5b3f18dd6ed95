//! Whether the store may still commit, and what damage it has found.
//!
//! An open file takes writes and syncs long after it was deleted, so only its name can tell that it is gone.

use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use crate::StoreError;
use crate::error::{At, Result};
use crate::folder::Folder;
use crate::signal::Signals;

/// More than this says nothing new.
const MAX_DAMAGE_REPORTS: usize = 100;

pub struct Health {
    folder: Arc<Folder>,
    signals: Arc<Signals>,
    /// Why commits are refused: a failure, or that the store was closed.
    halted: OnceLock<StoreError>,
    failure: OnceLock<String>,
    damage: Mutex<Vec<String>>,
}

impl Health {
    pub fn new(folder: Arc<Folder>, signals: Arc<Signals>) -> Self {
        Self { folder, signals, halted: OnceLock::new(), failure: OnceLock::new(), damage: Mutex::default() }
    }

    pub fn failure(&self) -> Option<String> {
        self.failure.get().cloned()
    }

    pub fn damage(&self) -> Vec<String> {
        self.damage.lock().clone()
    }

    pub fn report_damage(&self, message: String) {
        let mut damage = self.damage.lock();
        if damage.len() < MAX_DAMAGE_REPORTS && !damage.contains(&message) {
            tracing::error!("{message}");
            damage.push(message);
        }
    }

    pub fn check_running(&self) -> Result<()> {
        self.halted.get().cloned().map_or(Ok(()), Err)
    }

    /// Halts the store unless there is a file of that name with at least that many bytes.
    pub fn check_file(&self, path: &Path, bytes: u64) -> Result<()> {
        let is_gone = match self.folder.disk.size(path).at(path) {
            Ok(size) => size < bytes,
            // Other errors, such as a lack of memory, say nothing about the folder.
            Err(error) => error.is_not_found(),
        };
        if is_gone { Err(self.halt(StoreError::Gone(path.into()))) } else { Ok(()) }
    }

    /// After a failed sync nobody knows what the disk holds, and a second try would be told
    /// that all is well. Only recovery can go on from there.
    pub fn halt_on_error<T>(&self, synced: io::Result<T>) -> Result<T> {
        synced.map_err(|cause| self.halt(StoreError::Failed(cause.to_string())))
    }

    /// Refuses all further commits. Gives the first cause that there was.
    pub fn halt(&self, cause: StoreError) -> StoreError {
        let error = self.halted.get_or_init(|| cause).clone();
        if self.failure.set(error.to_string()).is_ok() {
            tracing::error!("{error}");
        }
        self.signals.upkeep.notify();
        error
    }

    /// Refuses all further commits, and reports no failure.
    pub fn close(&self) {
        let _ = self.halted.set(StoreError::Terminated);
    }
}

//! From recovery to the first log.
//!
//! What recovery read may so far be in the page cache alone. So it is written anew, as a checkpoint, before any log begins.
//! On a full disk that has to wait. The store opens all the same: the old files are synced, sinks deliver what was durable,
//! and commits stay in memory until there is room.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::Mutex;

use super::checkpoint::Snapshot;
use super::{Generation, Log};
use crate::StoreError;
use crate::error::{At, Result};

#[derive(Default)]
pub(super) struct Opening {
    /// What recovery found, until it is written.
    unwritten: Mutex<Option<Snapshot>>,
    is_waiting: AtomicBool,
}

impl Log {
    /// Whether the disk has had no room for a log since the store was opened.
    pub fn is_without_log(&self) -> bool {
        self.opening.is_waiting.load(SeqCst)
    }

    pub(super) fn start(&self) -> Result<()> {
        let snapshot = self.snapshot(&self.parts.ledger.lock());
        let mut opened = self.start_from(&snapshot);
        // Content history is not given up yet: the state on the platter may still claim it.
        while matches!(opened, Err(StoreError::Full(_)))
            && (self.parts.space.drop_reserve() || self.parts.space.drop_oldest_segment())
        {
            opened = self.start_from(&snapshot);
        }
        if !matches!(opened, Err(StoreError::Full(_))) {
            return opened.map(|()| self.remove_finished_marks());
        }
        self.sync_recovered_files()?;
        *self.opening.unwritten.lock() = Some(snapshot);
        self.opening.is_waiting.store(true, SeqCst);
        match self.ensure_log() {
            Err(StoreError::Full(_)) => self.parts.space.manage(self.parts.clock.now(), || self.is_without_log()),
            outcome => outcome,
        }
    }

    /// Ends in [`StoreError::Full`] for as long as there is no room for the first checkpoint.
    pub fn ensure_log(&self) -> Result<()> {
        if !self.is_without_log() {
            return Ok(());
        }
        let mut unwritten = self.opening.unwritten.lock();
        if let Some(snapshot) = &*unwritten {
            self.parts.health.check_running()?;
            self.retry_when_full(|| self.start_from(snapshot))?;
        }
        *unwritten = None;
        self.opening.is_waiting.store(false, SeqCst);
        self.parts.signals.upkeep.notify();
        Ok(())
    }

    fn start_from(&self, snapshot: &Snapshot) -> Result<()> {
        let mut last = self.last_checkpoint.lock();
        let mut log = self.file.lock();
        let generation = log.generation + 1;
        if last.generation != generation {
            self.publish(&mut last, generation, snapshot)?;
        }
        self.start_log(&mut log, generation)
    }

    fn sync_recovered_files(&self) -> Result<()> {
        let folder = &self.parts.folder;
        let Generation { checkpoint, logs, .. } = Generation::open(folder)?;
        for recovered in checkpoint.iter().chain(logs.iter().map(|(_, log)| log)) {
            recovered.file.sync().at(&recovered.path)?;
        }
        folder.disk.sync_dir(&folder.log_dir()).at(&folder.log_dir())
    }
}

//! Group commit: whoever needs a commit to be durable takes all that is pending and syncs once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::MutexGuard;

use super::Log;
use crate::content::{SlabFile, Unsynced};
use crate::disk::DiskFile;
use crate::error::{At, Result};
use crate::folder::LOG_SUFFIX;
use crate::frame::{HEADER_BYTES, Header, Payload};
use crate::{Lsn, StoreError};

#[derive(Default)]
pub struct Pending {
    frames: Vec<(Header, Payload)>,
    pub unsynced: Unsynced,
    /// No longer kept open, so that deleting one makes room for the frames.
    synced: BTreeMap<u64, PathBuf>,
    pub bytes: usize,
    /// Provenance that the frames refer to and do not hold. A checkpoint must archive that too.
    spilled_bytes: u64,
}

impl Pending {
    pub fn push(&mut self, header: Header, payload: Payload, slabs: Unsynced, spilled_bytes: u64) {
        self.bytes += HEADER_BYTES + payload.bytes.len();
        self.spilled_bytes += spilled_bytes;
        self.frames.push((header, payload));
        self.unsynced.append(slabs);
    }

    fn put_before(mut self, later: &mut Pending) {
        self.frames.append(&mut later.frames);
        self.unsynced.append(std::mem::take(&mut later.unsynced));
        self.synced.append(&mut later.synced);
        self.bytes += later.bytes;
        self.spilled_bytes += later.spilled_bytes;
        *later = self;
    }
}

/// The newest log, to which commits are added.
pub(super) struct LogFile {
    pub generation: u64,
    /// `None` until recovery is done. A log from before a restart is never added to.
    file: Option<(Arc<dyn DiskFile>, PathBuf)>,
    size: u64,
    /// What the next checkpoint would retire.
    pub unarchived_bytes: u64,
}

impl LogFile {
    pub fn after(generation: u64) -> Self {
        Self { generation, file: None, size: 0, unarchived_bytes: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.size == 0
    }
}

impl Log {
    pub fn sync(&self) -> Result<()> {
        let lsn = self.parts.ledger.lock().lsn;
        self.sync_to(lsn)
    }

    pub fn sync_to(&self, lsn: Lsn) -> Result<()> {
        if self.parts.ledger.durable_lsn() >= lsn {
            return Ok(());
        }
        self.ensure_log()?;
        let mut log = self.file.lock();
        let mut written = Ok(());
        if self.parts.ledger.durable_lsn() < lsn {
            let pending = std::mem::take(&mut self.parts.ledger.lock().pending);
            written = self.write_group(&mut log, pending);
        }
        // Otherwise the background writer could keep the lock from those whom it has just served.
        MutexGuard::unlock_fair(log);
        written
    }

    pub fn sync_slab(&self, slab: &SlabFile) -> Result<()> {
        let mut named_durably = slab.named_durably.lock();
        self.parts.health.check_running()?;
        slab.unsynced_bytes.store(0, Relaxed);
        self.parts.health.halt_on_error(slab.file.sync())?;
        if let Some(dir) = slab.path.parent().filter(|_| !*named_durably) {
            self.parts.health.halt_on_error(self.parts.folder.disk.sync_dir(dir))?;
            *named_durably = true;
        }
        Ok(())
    }

    pub(super) fn write_group(&self, log: &mut LogFile, mut pending: Pending) -> Result<()> {
        self.try_write_group(log, &mut pending)
            .inspect_err(|_| pending.put_before(&mut self.parts.ledger.lock().pending))
    }

    fn try_write_group(&self, log: &mut LogFile, pending: &mut Pending) -> Result<()> {
        self.parts.health.check_running()?;
        let Some(lsn) = pending.frames.last().map(|(header, _)| header.lsn) else {
            return Ok(());
        };
        let (file, path) = log.file.clone().ok_or(StoreError::Terminated)?;
        // The frames may reach the platter the moment they are written, so content goes first.
        while let Some(slab) = pending.unsynced.pop() {
            self.sync_slab(&slab)?;
            pending.synced.insert(slab.id, slab.path.clone());
        }
        let store = self.parts.folder.id;
        let synced = self.parts.ledger.durable_lsn();
        let mut bytes = Vec::with_capacity(pending.bytes);
        for (header, payload) in &pending.frames {
            payload.write_frame(&mut bytes, store, Header { synced, ..*header });
        }
        self.parts.in_hand.write_before_log(self.parts.ids.counters().ticket);
        self.retry_when_full(|| file.write_at(&bytes, log.size).at(&path))?;
        self.parts.health.halt_on_error(file.sync())?;
        // Nothing is acknowledged into files that no restart would find.
        self.parts.health.check_file(&path, log.size + bytes.len() as u64)?;
        pending.synced.iter().try_for_each(|(id, path)| self.check_slab(*id, path))?;
        self.parts.ledger.mark_durable(lsn);
        log.size += bytes.len() as u64;
        log.unarchived_bytes += bytes.len() as u64 + pending.spilled_bytes;

        // Says that the group is synced, so that damage to it will not pass for a torn write.
        // It needs no sync of its own, and without it nothing is lost but that knowledge.
        bytes.clear();
        Payload::default().write_frame(&mut bytes, store, Header { synced: lsn, ..Header::default() });
        if file.write_at(&bytes, log.size).is_ok() {
            log.size += bytes.len() as u64;
        }
        if log.unarchived_bytes >= self.tuning.checkpoint_bytes {
            self.parts.signals.upkeep.notify();
        } else {
            self.parts.signals.upkeep.notify_if_idle();
        }
        Ok(())
    }

    /// Halts the store if a slab that is still claimed was deleted.
    fn check_slab(&self, id: u64, path: &Path) -> Result<()> {
        let is_missing = self.parts.folder.disk.size(path).at(path).is_err_and(|error| error.is_not_found());
        // One that nothing claims may have been given up as history, and has then left the ledger first.
        if is_missing && self.parts.ledger.lock().slabs.is_claimed(id) {
            return Err(self.parts.health.halt(StoreError::Gone(path.into())));
        }
        Ok(())
    }

    pub(super) fn start_log(&self, log: &mut LogFile, generation: u64) -> Result<()> {
        let folder = &self.parts.folder;
        let path = folder.generation_path(generation, LOG_SUFFIX);
        let file = folder.disk.create(&path).at(&path)?;
        self.parts.health.halt_on_error(folder.disk.sync_dir(&folder.log_dir()))?;
        log.generation = generation;
        log.file = Some((file, path));
        log.size = 0;
        Ok(())
    }
}

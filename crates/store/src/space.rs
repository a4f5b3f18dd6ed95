//! Disk use: the budgets of history, and what gives way when room runs short.
//!
//! In this order: copies of remote files, finished content, provenance, new data from sources, and last the reserve, which
//! only the log may use, so that sinks can still commit on a disk that someone else has filled.

use std::path::{Path, PathBuf};

use leat_flow::{DataSize, StorageSettings, StorageStatus};

use crate::error::{At, Result};
use crate::provenance::Segment;
use crate::{Store, StoreError};

/// Content may use free room down to here while sources are paused, so that queues can drain
/// through steps that write.
const CONTENT_FLOOR_BYTES: u64 = 64 << 20;

const NO_ROOM_FOR_A_LOG: &str = "The flow is paused because the disk is full. Sinks deliver what is queued just before them, \
    and the rest goes on when there is room.";

impl Store {
    /// Content folders are absolute paths. One that cannot be used is left out and named in the error.
    pub fn configure(&self, settings: StorageSettings) -> Result<()> {
        let mut dirs = self.folder().content_dirs()[..1].to_vec();
        let mut outcome = Ok(());
        for shared in &settings.content_folders {
            match self.folder().add_content_dir(shared.as_ref()) {
                Ok(dir) => dirs.push(dir),
                Err(error) => outcome = Err(error),
            }
        }
        *self.0.settings.lock() = (settings, dirs);
        self.ledger().slabs.close_pool();
        self.request_upkeep();
        outcome
    }

    /// Applies the budgets, measures, and pauses or resumes sources.
    pub fn manage_room(&self) -> Result<()> {
        let (settings, dirs) = self.0.settings.lock().clone();
        self.trim_cache(false);
        self.trim_content_history(settings.content_history.0, None);
        self.trim_provenance(&settings)?;
        for dir in &dirs[1..] {
            while self.free_in(dir) < settings.min_free.0 && self.drop_some_content_history(Some(dir)) {}
        }
        let mut usage = self.measure()?;
        while shortage(&settings, &usage).is_some()
            && (self.trim_cache(true) || self.drop_some_content_history(None) || self.drop_oldest_segment())
        {
            usage = self.measure()?;
        }
        let paused = if self.is_without_log() { Some(NO_ROOM_FOR_A_LOG.into()) } else { shortage(&settings, &usage) };
        if paused.is_none() {
            self.restore_reserve();
        }
        let status = &mut *self.0.status.lock();
        match &paused {
            Some(reason) if paused != status.paused => tracing::warn!("{reason}"),
            None if status.paused.is_some() => tracing::info!("There is room again, and sources go on."),
            _ => {}
        }
        *status =
            StorageStatus { paused, failed: status.failed.take(), damage: std::mem::take(&mut status.damage), ..usage };
        Ok(())
    }

    /// Runs `attempt` again for as long as the disk is full and something can give way.
    pub(crate) fn making_room<T>(&self, is_log: bool, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        loop {
            match attempt() {
                Err(StoreError::Full(_))
                    if self.trim_cache(true)
                        || self.drop_some_content_history(None)
                        || self.drop_oldest_segment()
                        || (is_log && (self.drop_reserve() || self.give_up_finished_slab())) => {}
                result => return result.inspect_err(|_| self.request_upkeep()),
            }
        }
    }

    /// Slabs go to the folders in turn, passing over those that are short of room.
    pub(crate) fn choose_content_folder(&self, slab: u64) -> Result<PathBuf> {
        let (settings, mut dirs) = self.0.settings.lock().clone();
        let turn = slab as usize % dirs.len();
        dirs.rotate_left(turn);
        let roomy = dirs.iter().find(|dir| self.free_in(dir) >= settings.min_free.0);
        if roomy.is_none() {
            self.request_upkeep();
        }
        let dir = roomy.or_else(|| dirs.iter().max_by_key(|dir| self.free_in(dir))).unwrap_or(&dirs[0]);
        self.ensure_room_for_content(dir).map(|()| dir.clone())
    }

    pub(crate) fn ensure_room_for_content(&self, dir: &Path) -> Result<()> {
        let floor = CONTENT_FLOOR_BYTES.min(self.0.settings.lock().0.min_free.0 / 2);
        self.making_room(false, || if self.free_in(dir) >= floor { Ok(()) } else { Err(StoreError::Full(dir.into())) })
    }

    /// Whether that much more could be written without a shortage.
    pub(crate) fn has_room_for(&self, bytes: u64) -> bool {
        let (settings, mut usage) = (self.0.settings.lock().0.clone(), self.status());
        usage.free_bytes = self.free_in(&self.folder().root).saturating_sub(bytes);
        usage.content_bytes = usage.content_bytes.saturating_add(bytes);
        shortage(&settings, &usage).is_none()
    }

    pub(crate) fn drop_reserve(&self) -> bool {
        self.folder().disk.remove(&self.folder().reserve_path()).is_ok()
    }

    pub(crate) fn drop_oldest_segment(&self) -> bool {
        let oldest = Segment::list(self.folder()).ok().and_then(|segments| segments.into_iter().next());
        oldest.is_some_and(|segment| self.folder().disk.remove(&segment.path).is_ok())
    }

    fn restore_reserve(&self) {
        let (disk, path) = (&self.folder().disk, self.folder().reserve_path());
        let wanted = self.tuning().reserve_bytes;
        if !disk.open(&path).and_then(|file| file.size()).is_ok_and(|size| size >= wanted) {
            // Without one the store works the same until the disk is full.
            let _ = disk.create(&path).and_then(|file| file.allocate(wanted));
        }
    }

    /// A folder that cannot be asked has no room.
    fn free_in(&self, dir: &Path) -> u64 {
        self.folder().disk.free_bytes(dir).unwrap_or(0)
    }

    /// Drops the oldest quarter or so: few rounds, and not much more than is needed.
    fn drop_some_content_history(&self, within: Option<&Path>) -> bool {
        self.ledger().slabs.close_pool();
        let kept: u64 = self.history_slabs(within).iter().map(|(_, size)| size).sum();
        self.trim_content_history(kept / 4 * 3, within)
    }

    /// Says whether any slab went.
    fn trim_content_history(&self, budget: u64, within: Option<&Path>) -> bool {
        let history = self.history_slabs(within);
        let mut kept: u64 = history.iter().map(|(_, size)| size).sum();
        let mut dropped = false;
        for (id, size) in history {
            if kept <= budget && size > 0 {
                continue;
            }
            let path = {
                // Looked at again, since it may have been claimed anew.
                let (durable, slabs) = (self.durable_lsn(), &mut self.ledger().slabs.all);
                let is_history = slabs.get(&id).is_some_and(|slab| slab.is_history(durable));
                is_history.then(|| slabs.remove(&id)?.path).flatten()
            };
            dropped |= path.is_some_and(|path| self.folder().disk.remove(&path).is_ok());
            kept -= size;
        }
        dropped
    }

    /// Oldest first, with their sizes.
    fn history_slabs(&self, within: Option<&Path>) -> Vec<(u64, u64)> {
        let (durable, ledger) = (self.durable_lsn(), self.ledger());
        let history = ledger.slabs.all.iter().filter(|(_, slab)| slab.is_history(durable));
        let inside =
            history.filter(|(_, slab)| within.is_none() || slab.path.as_deref().and_then(Path::parent) == within);
        inside.map(|(id, slab)| (*id, slab.size)).collect()
    }

    fn trim_provenance(&self, settings: &StorageSettings) -> Result<()> {
        let segments = Segment::list(self.folder())?;
        let mut kept: u64 = segments.iter().map(|segment| segment.size).sum();
        let cutoff = self.now().saturating_sub(settings.provenance_age.0.as_millis().try_into().unwrap_or(i64::MAX));
        for segment in segments {
            if kept > settings.provenance_size.0 || segment.archived_at < cutoff {
                match self.folder().disk.remove(&segment.path).at(&segment.path) {
                    Err(error) if !error.is_not_found() => return Err(error),
                    _ => kept -= segment.size,
                }
            }
        }
        Ok(())
    }

    fn measure(&self) -> Result<StorageStatus> {
        let folder = self.folder();
        let bytes_in =
            |dir: PathBuf| Ok::<_, StoreError>(folder.disk.list(&dir).at(&dir)?.iter().map(|(_, size)| size).sum());
        let mut usage = StorageStatus {
            flowfile_bytes: bytes_in(folder.log_dir())?,
            provenance_bytes: bytes_in(folder.provenance_dir())?,
            content_history_bytes: bytes_in(self.cache_dir()).unwrap_or(0),
            free_bytes: folder.disk.free_bytes(&folder.root).at(&folder.root)?,
            ..StorageStatus::default()
        };
        for slab in self.ledger().slabs.all.values() {
            *if slab.used.claims > 0 { &mut usage.content_bytes } else { &mut usage.content_history_bytes } +=
                slab.size;
        }
        Ok(usage)
    }
}

/// Why sources must pause, if they must.
fn shortage(settings: &StorageSettings, usage: &StorageStatus) -> Option<String> {
    let total = usage.flowfile_bytes + usage.content_bytes + usage.content_history_bytes + usage.provenance_bytes;
    let cause = match settings.max_size {
        _ if usage.free_bytes < settings.min_free.0 => {
            format!("less than {} of the disk is free (`min_free`)", DataSize::approximate(settings.min_free))
        }
        Some(limit) if total > limit.0 => {
            format!("the flow's data takes more than {} (`max_size`)", limit.approximate())
        }
        _ => return None,
    };
    Some(format!("Sources are paused because {cause}. Queues go on draining, and sources resume when there is room."))
}

//! Disk use: the budgets of history, and what gives way when room runs short.
//!
//! In this order: copies of remote files, finished content, provenance, new data from sources, and last the reserve, which
//! only the log may use, so that sinks can still commit on a disk that someone else has filled.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use leat_common::{DataSize, StorageSettings};
use parking_lot::Mutex;

use crate::StoreError;
use crate::content::DownloadCache;
use crate::error::{At, Result};
use crate::folder::Folder;
use crate::ledger::SharedLedger;
use crate::provenance::Segment;
use crate::signal::Signals;

/// Content may use free room down to here while sources are paused, so that queues can drain
/// through steps that write.
const CONTENT_FLOOR_BYTES: u64 = 64 << 20;

const NO_ROOM_FOR_A_LOG: &str = "The flow is paused because the disk is full. Sinks deliver what is queued just before them, \
    and the rest goes on when there is room.";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DiskUsage {
    /// The log and the checkpoint.
    pub flowfile_bytes: u64,
    /// Content that queued FlowFiles need.
    pub content_bytes: u64,
    pub content_history_bytes: u64,
    pub provenance_bytes: u64,
    /// On the data folder's disk.
    pub free_bytes: u64,
}

/// What the last round of [`DiskSpace::manage`] found.
#[derive(Clone, Default)]
pub struct Measurement {
    pub usage: DiskUsage,
    /// Why sources are paused, if they are.
    pub paused: Option<String>,
}

#[derive(Clone)]
struct Config {
    settings: StorageSettings,
    /// The folders that take new content, the store's own first.
    dirs: Vec<PathBuf>,
}

pub struct DiskSpace {
    folder: Arc<Folder>,
    ledger: Arc<SharedLedger>,
    cache: Arc<DownloadCache>,
    signals: Arc<Signals>,
    reserve_bytes: u64,
    config: Mutex<Config>,
    last: Mutex<Measurement>,
}

impl DiskSpace {
    pub fn new(
        folder: Arc<Folder>,
        ledger: Arc<SharedLedger>,
        cache: Arc<DownloadCache>,
        signals: Arc<Signals>,
        reserve_bytes: u64,
    ) -> Self {
        let config = Config { settings: StorageSettings::default(), dirs: folder.content_dirs()[..1].to_vec() };
        Self { folder, ledger, cache, signals, reserve_bytes, config: Mutex::new(config), last: Mutex::default() }
    }

    pub fn last_measurement(&self) -> Measurement {
        self.last.lock().clone()
    }

    pub fn is_short(&self) -> bool {
        self.last.lock().paused.is_some()
    }

    pub fn configure(&self, settings: StorageSettings) -> Result<()> {
        let mut dirs = self.folder.content_dirs()[..1].to_vec();
        let mut outcome = Ok(());
        for shared in &settings.content_folders {
            match self.folder.add_content_dir(shared.as_ref()) {
                Ok(dir) => dirs.push(dir),
                Err(error) => outcome = Err(error),
            }
        }
        *self.config.lock() = Config { settings, dirs };
        self.ledger.lock().slabs.close_pool();
        self.signals.upkeep.notify();
        outcome
    }

    /// Applies the budgets, measures, and pauses or resumes sources. `is_without_log` is asked last, since
    /// the room that this frees may let the log begin.
    pub fn manage(&self, now: i64, is_without_log: impl FnOnce() -> bool) -> Result<()> {
        let Config { settings, dirs } = self.config.lock().clone();
        self.cache.trim();
        self.trim_content_history(settings.content_history.0, None);
        self.trim_provenance(&settings, now)?;
        for dir in &dirs[1..] {
            while self.free_in(dir) < settings.min_free.0 && self.drop_some_content_history(Some(dir)) {}
        }
        let mut usage = self.measure()?;
        while shortage(&settings, &usage).is_some() && self.free_some() {
            usage = self.measure()?;
        }
        let paused = if is_without_log() { Some(NO_ROOM_FOR_A_LOG.into()) } else { shortage(&settings, &usage) };
        if paused.is_none() {
            self.restore_reserve();
        }
        let mut last = self.last.lock();
        match &paused {
            Some(reason) if paused != last.paused => tracing::warn!("{reason}"),
            None if last.paused.is_some() => tracing::info!("There is room again, and sources go on."),
            _ => {}
        }
        *last = Measurement { usage, paused };
        Ok(())
    }

    /// Runs `attempt` again for as long as the disk is full and something can give way.
    pub fn retry_when_full<T>(&self, attempt: impl FnMut() -> Result<T>) -> Result<T> {
        self.retry_with_last_resort(attempt, || false)
    }

    /// Likewise. Once the cache and the history are gone, `last_resort` says whether it has freed anything.
    pub fn retry_with_last_resort<T>(
        &self,
        mut attempt: impl FnMut() -> Result<T>,
        last_resort: impl Fn() -> bool,
    ) -> Result<T> {
        loop {
            match attempt() {
                Err(StoreError::Full(_)) if self.free_some() || last_resort() => {}
                result => return result.inspect_err(|_| self.signals.upkeep.notify()),
            }
        }
    }

    /// Slabs go to the folders in turn, passing over those that are short of room.
    pub fn choose_content_folder(&self, slab: u64) -> Result<PathBuf> {
        let Config { settings, mut dirs } = self.config.lock().clone();
        let turn = slab as usize % dirs.len();
        dirs.rotate_left(turn);
        let roomy = dirs.iter().find(|dir| self.free_in(dir) >= settings.min_free.0);
        if roomy.is_none() {
            self.signals.upkeep.notify();
        }
        let dir = roomy.or_else(|| dirs.iter().max_by_key(|dir| self.free_in(dir))).unwrap_or(&dirs[0]);
        self.ensure_room_for_content(dir).map(|()| dir.clone())
    }

    pub fn ensure_room_for_content(&self, dir: &Path) -> Result<()> {
        let floor = CONTENT_FLOOR_BYTES.min(self.config.lock().settings.min_free.0 / 2);
        self.retry_when_full(|| if self.free_in(dir) >= floor { Ok(()) } else { Err(StoreError::Full(dir.into())) })
    }

    /// Whether that much more could be written without a shortage.
    pub fn has_room_for(&self, bytes: u64) -> bool {
        let settings = self.config.lock().settings.clone();
        let mut usage = self.last.lock().usage;
        usage.free_bytes = self.free_in(&self.folder.root).saturating_sub(bytes);
        usage.content_bytes = usage.content_bytes.saturating_add(bytes);
        shortage(&settings, &usage).is_none()
    }

    pub fn drop_reserve(&self) -> bool {
        self.folder.disk.remove(&self.folder.reserve_path()).is_ok()
    }

    pub fn drop_oldest_segment(&self) -> bool {
        let oldest = Segment::list(&self.folder).ok().and_then(|segments| segments.into_iter().next());
        oldest.is_some_and(|segment| self.folder.disk.remove(&segment.path).is_ok())
    }

    /// Gives up what is missed least. Says whether anything went.
    fn free_some(&self) -> bool {
        self.cache.clear() || self.drop_some_content_history(None) || self.drop_oldest_segment()
    }

    fn restore_reserve(&self) {
        let disk = &self.folder.disk;
        let path = self.folder.reserve_path();
        let wanted = self.reserve_bytes;
        if !disk.size(&path).is_ok_and(|size| size >= wanted) {
            // Without one the store works the same until the disk is full.
            let _ = disk.create(&path).and_then(|file| file.allocate(wanted));
        }
    }

    /// A folder that cannot be asked has no room.
    fn free_in(&self, dir: &Path) -> u64 {
        self.folder.disk.free_bytes(dir).unwrap_or(0)
    }

    /// Drops the oldest quarter or so: few rounds, and not much more than is needed.
    fn drop_some_content_history(&self, within: Option<&Path>) -> bool {
        self.ledger.lock().slabs.close_pool();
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
                let durable = self.ledger.durable_lsn();
                let slabs = &mut self.ledger.lock().slabs.all;
                let is_history = slabs.get(&id).is_some_and(|slab| slab.is_history(durable));
                is_history.then(|| slabs.remove(&id)?.path).flatten()
            };
            dropped |= path.is_some_and(|path| self.folder.disk.remove(&path).is_ok());
            kept -= size;
        }
        dropped
    }

    /// Oldest first, with their sizes.
    fn history_slabs(&self, within: Option<&Path>) -> Vec<(u64, u64)> {
        let durable = self.ledger.durable_lsn();
        let ledger = self.ledger.lock();
        let history = ledger.slabs.all.iter().filter(|(_, slab)| slab.is_history(durable));
        let inside =
            history.filter(|(_, slab)| within.is_none() || slab.path.as_deref().and_then(Path::parent) == within);
        inside.map(|(id, slab)| (*id, slab.size)).collect()
    }

    fn trim_provenance(&self, settings: &StorageSettings, now: i64) -> Result<()> {
        let segments = Segment::list(&self.folder)?;
        let mut kept: u64 = segments.iter().map(|segment| segment.size).sum();
        let cutoff = now.saturating_sub(settings.provenance_age.0.as_millis().try_into().unwrap_or(i64::MAX));
        for segment in segments {
            if kept > settings.provenance_size.0 || segment.archived_at < cutoff {
                match self.folder.disk.remove(&segment.path).at(&segment.path) {
                    Err(error) if !error.is_not_found() => return Err(error),
                    _ => kept -= segment.size,
                }
            }
        }
        Ok(())
    }

    fn measure(&self) -> Result<DiskUsage> {
        let folder = &self.folder;
        let bytes_in =
            |dir: PathBuf| Ok::<_, StoreError>(folder.disk.list(&dir).at(&dir)?.iter().map(|(_, size)| size).sum());
        let mut usage = DiskUsage {
            flowfile_bytes: bytes_in(folder.log_dir())?,
            provenance_bytes: bytes_in(folder.provenance_dir())?,
            content_history_bytes: bytes_in(folder.cache_dir()).unwrap_or(0),
            free_bytes: folder.disk.free_bytes(&folder.root).at(&folder.root)?,
            ..DiskUsage::default()
        };
        for slab in self.ledger.lock().slabs.all.values() {
            *if slab.used.claims > 0 { &mut usage.content_bytes } else { &mut usage.content_history_bytes } +=
                slab.size;
        }
        Ok(usage)
    }
}

/// Why sources must pause, if they must.
fn shortage(settings: &StorageSettings, usage: &DiskUsage) -> Option<String> {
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

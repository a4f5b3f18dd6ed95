//! A disk in memory that behaves as badly as a real one may.
//!
//! At a power cut, each piece of each unsynced write is kept or lost by chance, a file may keep
//! its new length with rubbish in it, and each unsynced change to a folder is kept or lost. After a
//! failed sync the data stays readable but never reaches the platter, as on Linux.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind, IoSlice, IoSliceMut, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use fastrand::Rng;
use parking_lot::{Condvar, Mutex};

use super::{Disk, DiskFile};

/// Far smaller than a sector, so that small frames tear too.
const TEAR_BYTES: usize = 48;

#[derive(Clone)]
pub struct SimDisk(Arc<Mutex<Machine>>, Arc<Condvar>);

struct Machine {
    rng: Rng,
    names: BTreeMap<PathBuf, Item>,
    durable_names: BTreeMap<PathBuf, Item>,
    /// Each is atomic: a rename takes one name away and gives another.
    unsynced_names: Vec<Vec<(PathBuf, Option<Item>)>>,
    locks: BTreeMap<PathBuf, Weak<()>>,
    capacity: u64,
    syncs_until_failure: Option<u64>,
    holds_syncs: bool,
    ignored_sync: Option<String>,
    syncs_seen: BTreeSet<String>,
    power_cuts: Option<Vec<SimDisk>>,
}

#[derive(Clone)]
enum Item {
    Dir,
    File(Arc<Mutex<Inode>>),
}

#[derive(Default)]
struct Inode {
    cache: Vec<u8>,
    platter: Vec<u8>,
    unsynced: Vec<(usize, Vec<u8>)>,
}

impl SimDisk {
    pub fn new(seed: u64) -> Self {
        Self::holding(BTreeMap::from([("/".into(), Item::Dir)]), seed)
    }

    fn holding(names: BTreeMap<PathBuf, Item>, seed: u64) -> Self {
        let machine = Machine {
            rng: Rng::with_seed(seed),
            durable_names: names.clone(),
            names,
            unsynced_names: Vec::new(),
            locks: BTreeMap::new(),
            capacity: 1 << 40,
            syncs_until_failure: None,
            holds_syncs: false,
            ignored_sync: None,
            syncs_seen: BTreeSet::new(),
            power_cuts: None,
        };
        Self(Arc::new(Mutex::new(machine)), Arc::default())
    }

    /// What another disk would hold if the power failed now. This one goes on unharmed.
    pub fn power_cut(&self) -> SimDisk {
        self.0.lock().power_cut()
    }

    /// What another disk would hold if only the process ended now: all that was written, and no locks.
    pub fn process_crash(&self) -> SimDisk {
        let machine = self.0.lock();
        let copy = |item: &Item| match item {
            Item::Dir => Item::Dir,
            Item::File(inode) => Item::holding(inode.lock().cache.clone()),
        };
        SimDisk::holding(machine.names.iter().map(|(path, item)| (path.clone(), copy(item))).collect(), 0)
    }

    /// From now on, takes a [`Self::power_cut`] after every change to the disk.
    pub fn cut_power_at_every_write(&self) {
        self.0.lock().power_cuts = Some(Vec::new());
    }

    pub fn take_power_cuts(&self) -> Vec<SimDisk> {
        self.0.lock().power_cuts.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn set_capacity(&self, bytes: u64) {
        self.0.lock().capacity = bytes;
    }

    pub fn used_bytes(&self) -> u64 {
        self.0.lock().used_bytes()
    }

    /// Lets that many syncs of files pass and fails the next one; `None` calls it off.
    pub fn fail_sync_after(&self, syncs: Option<u64>) {
        self.0.lock().syncs_until_failure = syncs;
    }

    /// While set, no sync of a file returns.
    pub fn hold_syncs(&self, hold: bool) {
        self.0.lock().holds_syncs = hold;
        self.1.notify_all();
    }

    /// The kinds of sync asked for so far: what was synced, and by which line of code.
    pub fn syncs_seen(&self) -> BTreeSet<String> {
        self.0.lock().syncs_seen.clone()
    }

    /// Makes one kind of sync do nothing, to show that a check notices.
    pub fn ignore_sync(&self, kind: &str) {
        self.0.lock().ignored_sync = Some(kind.into());
    }
}

impl Machine {
    fn power_cut(&mut self) -> SimDisk {
        let rng = &mut self.rng;
        let odds = [0.0, 0.5, 0.9, 1.0];
        let name_odds = odds[rng.usize(..4)];
        let data_odds = odds[rng.usize(..4)];
        let mut names = self.durable_names.clone();
        for change in self.unsynced_names.iter().filter(|_| rng.f64() < name_odds) {
            rebind(&mut names, change);
        }
        let mut left = BTreeMap::new();
        for (path, item) in names {
            if path.parent().is_some_and(|dir| !left.contains_key(dir)) {
                continue;
            }
            let item = match item {
                Item::Dir => Item::Dir,
                Item::File(inode) => Item::holding(inode.lock().after_power_cut(rng, data_odds)),
            };
            left.insert(path, item);
        }
        SimDisk::holding(left, rng.u64(..))
    }

    fn changed(&mut self) {
        if let Some(mut cuts) = self.power_cuts.take() {
            cuts.push(self.power_cut());
            self.power_cuts = Some(cuts);
        }
    }

    fn change_names(&mut self, change: Vec<(PathBuf, Option<Item>)>) {
        rebind(&mut self.names, &change);
        self.unsynced_names.push(change);
        self.changed();
    }

    fn used_bytes(&self) -> u64 {
        self.names.values().map(Item::size).sum()
    }

    fn free_bytes(&self) -> u64 {
        self.capacity.saturating_sub(self.used_bytes())
    }

    fn item(&self, path: &Path) -> io::Result<Item> {
        self.names.get(path).cloned().ok_or(ErrorKind::NotFound.into())
    }

    /// Notes the kind of this sync, and says whether to carry it out.
    #[track_caller]
    fn honours_sync(&mut self, what: &str, path: &Path) -> bool {
        let text = path.to_string_lossy();
        let numbered = |part: &str| part.contains(|c: char| c.is_ascii_digit());
        let parts = text.split_inclusive(['/', '.']).map(|part| match numbered(part) {
            true => format!("#{}", part.trim_start_matches(|c| c != '/' && c != '.')),
            false => part.to_string(),
        });
        let kind = format!("{what} {} at {}", parts.collect::<String>(), std::panic::Location::caller());
        let honoured = self.ignored_sync.as_ref() != Some(&kind);
        self.syncs_seen.insert(kind);
        honoured
    }
}

fn rebind(names: &mut BTreeMap<PathBuf, Item>, change: &[(PathBuf, Option<Item>)]) {
    for (path, item) in change {
        match item {
            Some(item) => names.insert(path.clone(), item.clone()),
            None => names.remove(path),
        };
    }
}

fn overwrite(file: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    let end = offset + bytes.len();
    file.resize(file.len().max(end), 0);
    file[offset..end].copy_from_slice(bytes);
}

impl Item {
    fn holding(platter: Vec<u8>) -> Self {
        Item::File(Arc::new(Mutex::new(Inode { cache: platter.clone(), platter, unsynced: Vec::new() })))
    }

    fn size(&self) -> u64 {
        match self {
            Item::Dir => 0,
            Item::File(inode) => inode.lock().cache.len() as u64,
        }
    }
}

impl Inode {
    fn after_power_cut(&self, rng: &mut Rng, odds: f64) -> Vec<u8> {
        let mut left = self.platter.clone();
        if !self.unsynced.is_empty() && rng.bool() {
            left.resize_with(self.cache.len(), || rng.u8(..));
        }
        for (offset, bytes) in &self.unsynced {
            let whole = rng.bool().then(|| rng.f64() < odds);
            for (index, piece) in bytes.chunks(TEAR_BYTES).enumerate() {
                if whole.unwrap_or_else(|| rng.f64() < odds) {
                    overwrite(&mut left, offset + index * TEAR_BYTES, piece);
                }
            }
        }
        left
    }
}

impl Disk for SimDisk {
    fn create(&self, path: &Path) -> io::Result<Arc<dyn DiskFile>> {
        let mut machine = self.0.lock();
        machine.item(super::parent(path))?;
        let inode = Arc::<Mutex<Inode>>::default();
        machine.change_names(vec![(path.into(), Some(Item::File(inode.clone())))]);
        Ok(Arc::new(SimFile { disk: self.clone(), path: path.into(), inode }))
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn DiskFile>> {
        match self.0.lock().item(path)? {
            Item::File(inode) => Ok(Arc::new(SimFile { disk: self.clone(), path: path.into(), inode })),
            Item::Dir => Err(ErrorKind::IsADirectory.into()),
        }
    }

    fn size(&self, path: &Path) -> io::Result<u64> {
        Ok(self.0.lock().item(path)?.size())
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<(String, u64)>> {
        let machine = self.0.lock();
        machine.item(dir)?;
        let inside = machine.names.iter().filter(|(path, _)| path.parent() == Some(dir));
        Ok(inside.filter_map(|(path, item)| Some((path.file_name()?.to_str()?.into(), item.size()))).collect())
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        let mut machine = self.0.lock();
        if machine.names.contains_key(path) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        machine.item(super::parent(path))?;
        machine.change_names(vec![(path.into(), Some(Item::Dir))]);
        Ok(())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut machine = self.0.lock();
        let item = machine.item(from)?;
        machine.change_names(vec![(from.into(), None), (to.into(), Some(item))]);
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let mut machine = self.0.lock();
        machine.item(path)?;
        machine.change_names(vec![(path.into(), None)]);
        Ok(())
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        let machine = &mut *self.0.lock();
        machine.item(dir)?;
        if machine.honours_sync("folder", dir) {
            for change in machine.unsynced_names.extract_if(.., |change| change[0].0.parent() == Some(dir)) {
                rebind(&mut machine.durable_names, &change);
            }
        }
        machine.changed();
        Ok(())
    }

    fn free_bytes(&self, _dir: &Path) -> io::Result<u64> {
        Ok(self.0.lock().free_bytes())
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        self.0.lock().item(path).map(|_| path.into())
    }

    fn lock(&self, path: &Path) -> io::Result<Option<Box<dyn Any + Send + Sync>>> {
        let locks = &mut self.0.lock().locks;
        if locks.get(path).is_some_and(|holder| holder.strong_count() > 0) {
            return Ok(None);
        }
        let holder = Arc::new(());
        locks.insert(path.into(), Arc::downgrade(&holder));
        Ok(Some(Box::new(holder)))
    }
}

struct SimFile {
    disk: SimDisk,
    path: PathBuf,
    inode: Arc<Mutex<Inode>>,
}

impl DiskFile for SimFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let inode = self.inode.lock();
        let rest = inode.cache.get(offset as usize..).unwrap_or_default();
        let count = rest.len().min(buffer.len());
        buffer[..count].copy_from_slice(&rest[..count]);
        Ok(count)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let mut machine = self.disk.0.lock();
        let room = (machine.free_bytes() + self.size()?).saturating_sub(offset);
        let fitting = &bytes[..bytes.len().min(room as usize)];
        if !fitting.is_empty() {
            let mut inode = self.inode.lock();
            overwrite(&mut inode.cache, offset as usize, fitting);
            inode.unsynced.push((offset as usize, fitting.to_vec()));
        }
        machine.changed();
        if fitting.len() < bytes.len() { Err(ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    fn read_vectored_at(&self, buffers: &mut [IoSliceMut], offset: u64) -> io::Result<usize> {
        self.inode.lock().cache.get(offset as usize..).unwrap_or_default().read_vectored(buffers)
    }

    fn append(&self, parts: &mut [IoSlice], end: u64) -> io::Result<()> {
        let mut joined = Vec::new();
        for part in parts {
            joined.extend_from_slice(part);
        }
        self.write_at(&joined, end)
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        let mut machine = self.disk.0.lock();
        self.inode.lock().cache.truncate(size as usize);
        machine.changed();
        Ok(())
    }

    fn allocate(&self, bytes: u64) -> io::Result<()> {
        self.write_at(&vec![0; bytes as usize], 0)
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.inode.lock().cache.len() as u64)
    }

    fn sync(&self) -> io::Result<()> {
        let mut machine = self.disk.0.lock();
        self.disk.1.wait_while(&mut machine, |machine| machine.holds_syncs);
        let fails = machine.syncs_until_failure == Some(0);
        machine.syncs_until_failure = machine.syncs_until_failure.and_then(|left| left.checked_sub(1));
        if machine.honours_sync("file", &self.path) {
            let inode = &mut *self.inode.lock();
            for (offset, bytes) in inode.unsynced.drain(..).filter(|_| !fails) {
                overwrite(&mut inode.platter, offset, &bytes);
            }
            inode.platter.truncate(inode.cache.len());
        }
        machine.changed();
        if fails { Err(io::Error::other("input/output error")) } else { Ok(()) }
    }
}

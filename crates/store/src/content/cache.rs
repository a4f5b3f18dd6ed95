//! Keeps what has been downloaded of a remote file that several FlowFiles point at, so that it is
//! downloaded once. Nothing depends on it: it is not synced, and is the first thing to go.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{ExternalSource, Reference};
use crate::disk::DiskFile;
use crate::folder::Folder;
use crate::ledger::SharedLedger;

pub struct DownloadCache {
    folder: Arc<Folder>,
    ledger: Arc<SharedLedger>,
    /// By the number of the reference, with the size that each may reach.
    copies: Mutex<BTreeMap<u64, (u64, SharedCopy)>>,
}

type SharedCopy = Arc<Mutex<Copy>>;

/// The start of the file. It is locked during a download, for which the other readers wait.
struct Copy {
    writer: Arc<dyn DiskFile>,
    reader: Arc<dyn DiskFile>,
    length: u64,
}

impl DownloadCache {
    pub fn new(folder: Arc<Folder>, ledger: Arc<SharedLedger>) -> Self {
        Self { folder, ledger, copies: Mutex::default() }
    }

    /// `has_room_for` says whether the cache may grow to that many bytes.
    pub fn read(
        &self,
        source: &dyn ExternalSource,
        reference: &Reference,
        offset: u64,
        buffer: &mut [u8],
        has_room_for: impl FnOnce(u64) -> bool,
    ) -> io::Result<()> {
        let copy = source.is_remote().then(|| self.copy_of(reference, has_room_for)).flatten();
        let Some(mut copy) = copy.as_ref().map(|copy| copy.lock()).filter(|copy| offset <= copy.length) else {
            return source.read_at(reference, offset, buffer);
        };
        let known = buffer.len().min((copy.length - offset) as usize);
        let known = copy.reader.read_at(&mut buffer[..known], offset).unwrap_or(0);
        let start = offset + known as u64;
        let fresh = &mut buffer[known..];
        if !fresh.is_empty() {
            source.read_at(reference, start, fresh)?;
            if start == copy.length && copy.writer.write_at(fresh, start).is_ok() {
                copy.length += fresh.len() as u64;
            }
        }
        Ok(())
    }

    /// One is begun if more than the file's bytes are claimed, and all of it fits.
    fn copy_of(&self, reference: &Reference, has_room_for: impl FnOnce(u64) -> bool) -> Option<SharedCopy> {
        let mut copies = self.copies.lock();
        if let Some((_, copy)) = copies.get(&reference.number) {
            return Some(copy.clone());
        }
        let claimed = self.ledger.lock().slabs.all.get(&reference.number)?.used.bytes;
        let promised: u64 = copies.values().map(|(size, _)| size).sum();
        if claimed <= reference.size || !has_room_for(promised + reference.size) {
            return None;
        }
        let disk = &self.folder.disk;
        let dir = self.folder.cache_dir();
        let path = dir.join(reference.number.to_string());
        let _ = disk.create_dir(&dir);
        let writer = disk.create(&path).ok()?;
        let reader = disk.open(&path).ok()?;
        let copy = Arc::new(Mutex::new(Copy { writer, reader, length: 0 }));
        copies.insert(reference.number, (reference.size, copy.clone()));
        Some(copy)
    }

    /// Removes the copies that nothing points at.
    pub fn trim(&self) {
        self.retain(|number| self.ledger.lock().slabs.is_claimed(number));
    }

    /// Says whether any file went.
    pub fn clear(&self) -> bool {
        self.retain(|_| false)
    }

    fn retain(&self, is_wanted: impl Fn(u64) -> bool) -> bool {
        let mut copies = self.copies.lock();
        copies.retain(|number, _| is_wanted(*number));
        let dir = self.folder.cache_dir();
        let mut has_removed = false;
        for (name, _) in self.folder.disk.list(&dir).unwrap_or_default() {
            if !name.parse().is_ok_and(|number: u64| copies.contains_key(&number)) {
                has_removed |= self.folder.disk.remove(&dir.join(name)).is_ok();
            }
        }
        has_removed
    }
}

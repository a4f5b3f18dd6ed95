//! Keeps what has been downloaded of a remote file that several FlowFiles point at, so that it is
//! downloaded once. Nothing depends on it: it is not synced, and is the first thing to go.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{ExternalSource, Reference};
use crate::Store;
use crate::disk::DiskFile;

/// By the number of the reference, with the size that each may reach.
#[derive(Default)]
pub struct Cache(Mutex<BTreeMap<u64, (u64, SharedCopy)>>);

type SharedCopy = Arc<Mutex<Copy>>;

/// The start of the file. It is locked during a download, for which the other readers wait.
struct Copy {
    writer: Arc<dyn DiskFile>,
    reader: Arc<dyn DiskFile>,
    length: u64,
}

impl Store {
    pub(super) fn read_through_cache(
        &self,
        source: &dyn ExternalSource,
        reference: &Reference,
        offset: u64,
        buffer: &mut [u8],
    ) -> io::Result<()> {
        let copy = source.is_remote().then(|| self.copy_of(reference)).flatten();
        let Some(mut copy) = copy.as_ref().map(|copy| copy.lock()).filter(|copy| offset <= copy.length) else {
            return source.read_at(reference, offset, buffer);
        };
        let known = buffer.len().min((copy.length - offset) as usize);
        let known = copy.reader.read_at(&mut buffer[..known], offset).unwrap_or(0);
        let (start, fresh) = (offset + known as u64, &mut buffer[known..]);
        if !fresh.is_empty() {
            source.read_at(reference, start, fresh)?;
            if start == copy.length && copy.writer.write_at(fresh, start).is_ok() {
                copy.length += fresh.len() as u64;
            }
        }
        Ok(())
    }

    /// One is begun if more than the file's bytes are claimed, and all of it fits.
    fn copy_of(&self, reference: &Reference) -> Option<SharedCopy> {
        let mut copies = self.0.cache.0.lock();
        if let Some((_, copy)) = copies.get(&reference.number) {
            return Some(copy.clone());
        }
        let claimed = self.ledger().slabs.all.get(&reference.number)?.used.bytes;
        let promised: u64 = copies.values().map(|(size, _)| size).sum();
        if claimed <= reference.size || !self.has_room_for(promised + reference.size) {
            return None;
        }
        let (disk, path) = (&self.folder().disk, self.cache_dir().join(reference.number.to_string()));
        let _ = disk.create_dir(&self.cache_dir());
        let (writer, reader) = (disk.create(&path).ok()?, disk.open(&path).ok()?);
        let copy = Arc::new(Mutex::new(Copy { writer, reader, length: 0 }));
        copies.insert(reference.number, (reference.size, copy.clone()));
        Some(copy)
    }

    /// Removes the copies that nothing points at, or all. Says whether any went.
    pub(crate) fn trim_cache(&self, all: bool) -> bool {
        let (disk, mut copies) = (&self.folder().disk, self.0.cache.0.lock());
        copies.retain(|number, _| !all && self.is_referred_to(*number));
        let files = disk.list(&self.cache_dir()).unwrap_or_default().into_iter();
        let unused = files.filter(|(name, _)| !name.parse().is_ok_and(|number: u64| copies.contains_key(&number)));
        unused.filter(|(name, _)| disk.remove(&self.cache_dir().join(name)).is_ok()).count() > 0
    }

    pub(crate) fn cache_dir(&self) -> PathBuf {
        self.folder().root.join("cache")
    }
}

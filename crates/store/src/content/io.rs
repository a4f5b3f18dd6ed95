//! What the readers and writers of one piece of work share: the slabs that it writes, the stretch
//! that it read last, and the trouble that any of them met.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use parking_lot::Mutex;

use super::appender::Appender;
use super::external::ExternalWindow;
use super::{Claim, ContentReader, ContentWriter, SlabFile, SlabRange, Unsynced, Window};
use crate::error::{At, Result};
use crate::folder::Folder;
use crate::{Store, StoreError};

#[derive(Clone)]
pub struct ContentIo(Arc<Inner>);

struct Inner {
    store: Store,
    closed: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    appender: Option<Appender>,
    window: Window,
    external: ExternalWindow,
    /// Every slab that was borrowed. They stay pinned until the work ends.
    pinned: Vec<u64>,
    unsynced: Unsynced,
    /// A processor may swallow an I/O error or take it for bad data; the engine looks here.
    trouble: Option<(StoreError, Option<Claim>)>,
    /// A buffer with finished content in it may be gone, so the work can no longer commit.
    lost_write: Option<StoreError>,
}

impl ContentIo {
    pub fn new(store: Store) -> Self {
        Self(Arc::new(Inner { store, closed: AtomicBool::new(false), state: Mutex::default() }))
    }

    pub fn store(&self) -> &Store {
        &self.0.store
    }

    pub fn reader(&self, claim: &Claim) -> ContentReader {
        ContentReader::new(self.clone(), claim.clone())
    }

    pub fn writer(&self) -> ContentWriter {
        ContentWriter::new(self.clone())
    }

    pub fn write_all(&self, bytes: &[u8]) -> Result<Claim> {
        let mut writer = self.writer();
        // The writer keeps a failure for `finish`.
        let _ = writer.write_all(bytes);
        writer.finish()
    }

    /// Makes every later read and write fail.
    pub fn close(&self) {
        self.0.closed.store(true, Ordering::Relaxed);
    }

    pub fn check_open(&self) -> Result<()> {
        if self.0.closed.load(Ordering::Relaxed) { Err(StoreError::Terminated) } else { Ok(()) }
    }

    /// The first failure since the last call, with the claim if it was a read.
    pub fn take_error(&self) -> Option<(StoreError, Option<Claim>)> {
        self.0.state.lock().trouble.take()
    }

    pub fn read_piece(&self, claim: &Claim, offset: u64) -> Result<Bytes> {
        self.check_open()?;
        let state = &mut *self.0.state.lock();
        state.make_readable(self.store(), claim)?;
        let piece = match claim {
            Claim::External(range) => state.external.piece(self.store(), range, offset),
            _ => state.window.piece(self.store().folder(), claim, offset),
        };
        piece.inspect_err(|error| state.note_failed_read(error, claim))
    }

    /// For a reader with a window of its own. No lock is held during `read`.
    pub(super) fn read_with<T>(&self, claim: &Claim, read: impl FnOnce(&Folder) -> Result<T>) -> Result<T> {
        self.check_open()?;
        self.0.state.lock().make_readable(self.store(), claim)?;
        read(self.store().folder()).inspect_err(|error| self.0.state.lock().note_failed_read(error, claim))
    }

    /// Keeps finished content from being evicted until the work ends, so that it can be claimed anew.
    pub fn pin(&self, claim: &Claim) -> Result<()> {
        let Some(range) = claim.range() else { return Ok(()) };
        let mut state = self.0.state.lock();
        let mut ledger = self.store().ledger();
        ledger.slabs.all.get(&range.slab).filter(|slab| slab.path.is_some()).ok_or(StoreError::Evicted)?;
        ledger.slabs.pin(range.slab);
        state.pinned.push(range.slab);
        Ok(())
    }

    /// Adds content of one block. It mostly goes no further than the appender's buffer.
    pub(super) fn write_block(&self, bytes: &[u8]) -> Result<SlabRange> {
        self.check_open()?;
        let state = &mut *self.0.state.lock();
        let mut appender = self.take_appender(state)?;
        let range = SlabRange { slab: appender.slab.id, block: appender.end(), skip: 0, size: bytes.len() as u64 };
        let written = appender.push(self.store(), &[bytes]).and_then(|()| state.keep_or_retire(self.store(), appender));
        state.note_lost_write(written).map(|()| range)
    }

    /// It comes with nothing buffered, since others may want to read that meanwhile.
    pub(super) fn borrow_appender(&self) -> Result<Appender> {
        let state = &mut *self.0.state.lock();
        let mut appender = self.take_appender(state)?;
        let flushed = appender.flush(self.store());
        state.note_lost_write(flushed)?;
        state.unsynced.add(appender.slab.clone());
        Ok(appender)
    }

    pub(super) fn return_appender(&self, appender: Appender) -> Result<()> {
        let state = &mut *self.0.state.lock();
        let returned = state.keep_or_retire(self.store(), appender);
        state.note_lost_write(returned)
    }

    pub fn note_lost_write(&self, result: Result<()>) -> Result<()> {
        if result.is_ok() { result } else { self.0.state.lock().note_lost_write(result) }
    }

    /// Writes out what is buffered, and gives the slabs that must be synced before the commit.
    pub fn prepare(&self) -> Result<Unsynced> {
        let state = &mut *self.0.state.lock();
        if let Some(error) = &state.lost_write {
            return Err(error.clone());
        }
        if let Some(appender) = state.appender.take() {
            state.retire(self.store(), appender)?;
        }
        Ok(std::mem::take(&mut state.unsynced))
    }

    fn take_appender(&self, state: &mut State) -> Result<Appender> {
        if let Some(appender) = state.appender.take() {
            return Ok(appender);
        }
        let opened = self.open_appender().inspect_err(|error| {
            state.trouble.get_or_insert((error.clone(), None));
        })?;
        state.pinned.push(opened.slab.id);
        Ok(opened)
    }

    fn open_appender(&self) -> Result<Appender> {
        let store = self.store();
        let idle = store.ledger().slabs.check_out();
        if let Some((slab, size)) = idle {
            return Ok(Appender::new(store, slab, size));
        }
        let id = store.ids().next_slab();
        let path = store.space().choose_content_folder(id)?.join(Folder::slab_name(id));
        let file = store.space().retry_when_full(|| store.folder().disk.create(&path).at(&path))?;
        let mut ledger = store.ledger();
        ledger.slabs.all.entry(id).or_default().path = Some(path.clone());
        ledger.slabs.pin(id);
        let slab = SlabFile { id, path, file, named_durably: false.into(), unsynced_bytes: 0.into() };
        Ok(Appender::new(store, slab.into(), 0))
    }
}

impl State {
    fn note_lost_write(&mut self, result: Result<()>) -> Result<()> {
        result.inspect_err(|error| {
            self.lost_write = Some(error.clone());
            self.trouble.get_or_insert((error.clone(), None));
        })
    }

    fn note_failed_read(&mut self, error: &StoreError, claim: &Claim) {
        self.trouble.get_or_insert((error.clone(), Some(claim.clone())));
    }

    fn make_readable(&mut self, store: &Store, claim: &Claim) -> Result<()> {
        match (&mut self.appender, claim.range()) {
            (Some(appender), Some(range)) if appender.buffers(range) => {
                let flushed = appender.flush(store);
                self.note_lost_write(flushed)
            }
            _ => Ok(()),
        }
    }

    fn keep_or_retire(&mut self, store: &Store, appender: Appender) -> Result<()> {
        if appender.end() < store.tuning().slab_bytes && self.appender.is_none() {
            self.appender = Some(appender);
            return Ok(());
        }
        self.retire(store, appender)
    }

    /// The sync is left to the log, so that the next step can work on the content meanwhile.
    fn retire(&mut self, store: &Store, mut appender: Appender) -> Result<()> {
        appender.flush(store)?;
        let size = appender.end();
        if size < store.tuning().slab_bytes {
            store.ledger().slabs.check_in(appender.slab.clone(), size);
        } else {
            store.signals().upkeep.notify();
        }
        self.unsynced.add(appender.slab);
        // Gigabytes must not hold up everyone's group commit, nor long work collect open files.
        if self.unsynced.bytes() > store.tuning().unsynced_content_bytes {
            while let Some(slab) = self.unsynced.pop() {
                store.log().sync_slab(&slab)?;
            }
        }
        Ok(())
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        let state = self.state.get_mut();
        if state.pinned.is_empty() {
            return;
        }
        let mut ledger = self.store.ledger();
        if let Some(appender) = state.appender.take().filter(|_| state.lost_write.is_none()) {
            // Work that rolls back again and again must not make a slab each time.
            let (slab, size) = appender.abandon();
            ledger.slabs.check_in(slab, size);
        }
        for id in state.pinned.drain(..) {
            ledger.slabs.unpin(id);
        }
    }
}

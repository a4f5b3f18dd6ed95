//! Adding blocks to a slab.

use std::io::IoSlice;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{BLOCK_HEADER_BYTES, SlabFile, SlabRange, block_header};
use crate::Store;
use crate::error::{At, Result};

const FLUSH_BYTES: usize = 256 << 10;

/// The right to add to one slab.
pub(super) struct Appender {
    pub slab: Arc<SlabFile>,
    written: u64,
    buffer: Vec<u8>,
    /// Where free room is next looked at.
    next_room_check: u64,
}

impl Appender {
    pub fn new(store: &Store, slab: Arc<SlabFile>, size: u64) -> Self {
        Self { slab, written: size, buffer: Vec::new(), next_room_check: store.tuning().slab_bytes }
    }

    pub fn end(&self) -> u64 {
        self.written + self.buffer.len() as u64
    }

    /// Whether any of that content has yet to reach the file.
    pub fn buffers(&self, range: &SlabRange) -> bool {
        range.slab == self.slab.id && range.locate(range.size.saturating_sub(1)).0 >= self.written
    }

    /// Forgets what is buffered. Gives the slab and its length.
    pub fn abandon(self) -> (Arc<SlabFile>, u64) {
        (self.slab, self.written)
    }

    /// Takes back the blocks from `start` on, which nothing claims. `None` if the slab may take no more.
    pub fn rewind(mut self, store: &Store, start: u64) -> Option<Self> {
        if let Some(kept) = start.checked_sub(self.written) {
            self.buffer.truncate(kept as usize);
            return Some(self);
        }
        // If this fails, the blocks go with the slab.
        self.slab.file.truncate(start).ok()?;
        store.ledger().slabs.grew(self.slab.id, start);
        self.slab.unsynced_bytes.fetch_min(start, Relaxed);
        // A reader of earlier content may have read ahead, and would take the old blocks for new ones in their place.
        (start == 0).then(|| Self::new(store, self.slab, 0))
    }

    /// A few bytes wait in the buffer. More are written from where they are.
    pub fn push(&mut self, store: &Store, blocks: &[&[u8]]) -> Result<()> {
        if self.buffer.len() + blocks.iter().map(|block| block.len()).sum::<usize>() >= FLUSH_BYTES {
            return self.write(store, blocks);
        }
        for block in blocks {
            let header = block_header(self.slab.id, self.end(), block);
            self.buffer.extend_from_slice(&header);
            self.buffer.extend_from_slice(block);
        }
        Ok(())
    }

    pub fn flush(&mut self, store: &Store) -> Result<()> {
        if self.buffer.is_empty() { Ok(()) } else { self.write(store, &[]) }
    }

    /// Writes the buffer, and those blocks after it.
    fn write(&mut self, store: &Store, blocks: &[&[u8]]) -> Result<()> {
        if self.written >= self.next_room_check {
            self.next_room_check = self.written + store.tuning().slab_bytes;
            store.space().ensure_room_for_content(self.slab.path.parent().unwrap_or(&self.slab.path))?;
        }
        let mut end = self.end();
        let mut headers = Vec::with_capacity(blocks.len());
        for block in blocks {
            headers.push(block_header(self.slab.id, end, block));
            end += BLOCK_HEADER_BYTES + block.len() as u64;
        }
        // Counted first, since a write that fails may have taken room all the same.
        store.ledger().slabs.grew(self.slab.id, end);
        store.space().retry_when_full(|| {
            let mut parts = vec![IoSlice::new(&self.buffer)];
            for (header, block) in headers.iter().zip(blocks) {
                parts.extend([IoSlice::new(header), IoSlice::new(block)]);
            }
            self.slab.file.append(&mut parts, self.written).at(&self.slab.path)
        })?;
        self.slab.unsynced_bytes.fetch_add(end - self.written, Relaxed);
        self.written = end;
        self.buffer.clear();
        Ok(())
    }
}

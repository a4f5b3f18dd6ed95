//! Writing content.

use std::io::{self, Write};
use std::sync::Arc;

use super::{BLOCK_BYTES, Claim, ContentIo, INLINE_BYTES, SlabFile, SlabRange, block_checksum};
use crate::error::{At, Result};
use crate::{Store, StoreError};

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

    /// Forgets what is buffered. Gives the slab and its length.
    pub fn abandon(self) -> (Arc<SlabFile>, u64) {
        (self.slab, self.written)
    }

    fn push_block(&mut self, store: &Store, bytes: &[u8]) -> Result<()> {
        let checksum = block_checksum(self.slab.id, self.end(), bytes);
        self.buffer.extend((bytes.len() as u32).to_le_bytes());
        self.buffer.extend(checksum.to_le_bytes());
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= FLUSH_BYTES { self.flush(store) } else { Ok(()) }
    }

    pub fn flush(&mut self, store: &Store) -> Result<()> {
        if self.buffer.is_empty() {
            return Ok(());
        }
        if self.written >= self.next_room_check {
            self.next_room_check = self.written + store.tuning().slab_bytes;
            store.space().ensure_room_for_content(self.slab.path.parent().unwrap_or(&self.slab.path))?;
        }
        // Counted first, since a write that fails may have taken room all the same.
        store.ledger().slabs.grew(self.slab.id, self.end());
        store.space().retry_when_full(|| self.slab.file.write_at(&self.buffer, self.written).at(&self.slab.path))?;
        self.written = self.end();
        self.buffer.clear();
        Ok(())
    }
}

/// Streams one new piece of content. Small content waits in memory until it is finished, so many
/// writers can be open at once and still share a slab.
pub struct ContentWriter {
    content: ContentIo,
    /// Less than a block, or a full one that may turn out to be the last.
    block: Vec<u8>,
    /// The slab and the place in it, from the first full block on.
    started: Option<(Appender, u64)>,
    size: u64,
    /// After a failed write the content has a hole, and must not become a claim.
    failure: Option<StoreError>,
}

impl ContentWriter {
    pub(crate) fn new(content: ContentIo) -> Self {
        Self { content, block: Vec::new(), started: None, size: 0, failure: None }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn finish(mut self) -> Result<Claim> {
        if self.started.is_none() && self.failure.is_none() {
            match self.block.len() {
                0 => return Ok(Claim::Empty),
                1..=INLINE_BYTES => return Ok(Claim::Inline(self.block.as_slice().into())),
                _ => {}
            }
        }
        let (appender, block) = self.write_block(true)?;
        let range = SlabRange { slab: appender.slab.id, block, skip: 0, size: self.size };
        self.content.return_appender(appender)?;
        Ok(Claim::Slab(range))
    }

    fn write_block(&mut self, is_last: bool) -> Result<(Appender, u64)> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let written = self.content.check_open().and_then(|()| {
            let (mut appender, start) = match self.started.take() {
                Some(started) => started,
                None => {
                    let appender = self.content.borrow_appender(!is_last)?;
                    let start = appender.end();
                    (appender, start)
                }
            };
            let pushed = appender.push_block(self.content.store(), &self.block);
            self.content.note_lost_write(pushed)?;
            Ok((appender, start))
        });
        self.block.clear();
        self.failure = written.as_ref().err().cloned();
        written
    }
}

impl Write for ContentWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.block.len() as u64 == BLOCK_BYTES && !bytes.is_empty() {
            self.started = Some(self.write_block(false).map_err(io::Error::other)?);
        }
        let count = bytes.len().min(BLOCK_BYTES as usize - self.block.len());
        self.block.extend_from_slice(&bytes[..count]);
        self.size += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

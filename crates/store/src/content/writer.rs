//! Writing content.

use std::io::{self, Write};

use super::appender::Appender;
use super::{BLOCK_BYTES, BLOCKS_AT_ONCE, Claim, ContentIo, INLINE_BYTES, SlabRange};
use crate::StoreError;
use crate::error::Result;

const FULL_BLOCK: usize = BLOCK_BYTES as usize;

/// Streams one new piece of content. Small content waits in memory until it is finished, so many
/// writers can be open at once and still share a slab. Dropping one that is unfinished takes back what it wrote.
pub struct ContentWriter {
    content: ContentIo,
    /// What the slab does not have yet: a block at most.
    block: Vec<u8>,
    /// The slab and the place in it, once there is more than a block.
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
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        if self.started.is_none() {
            return match self.block.len() {
                0 => Ok(Claim::Empty),
                1..=INLINE_BYTES => Ok(Claim::Inline(self.block.as_slice().into())),
                _ => self.content.write_block(&self.block).map(Claim::Slab),
            };
        }
        let (appender, block) = self.push(&[])?;
        let range = SlabRange { slab: appender.slab.id, block, skip: 0, size: self.size };
        self.content.return_appender(appender)?;
        Ok(Claim::Slab(range))
    }

    /// Hands the slab its own block, and then `full_blocks`. Gives what `started` held.
    fn push(&mut self, full_blocks: &[u8]) -> Result<(Appender, u64)> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        self.content.check_open()?;
        let (mut appender, start) = match self.started.take() {
            Some(started) => started,
            None => {
                let appender = self.content.borrow_appender()?;
                let start = appender.end();
                (appender, start)
            }
        };
        let blocks: Vec<_> = self.block.chunks(FULL_BLOCK).chain(full_blocks.chunks(FULL_BLOCK)).collect();
        self.content.note_lost_write(appender.push(self.content.store(), &blocks))?;
        self.block.clear();
        Ok((appender, start))
    }
}

impl Write for ContentWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let fits = self.block.len() + bytes.len() <= FULL_BLOCK;
        let copied = if fits { bytes.len() } else { (FULL_BLOCK - self.block.len()) % FULL_BLOCK };
        let (head, rest) = bytes.split_at(copied);
        self.block.extend_from_slice(head);
        let full_blocks = &rest[..(rest.len() / FULL_BLOCK).min(BLOCKS_AT_ONCE) * FULL_BLOCK];
        if !fits {
            let pushed = self.push(full_blocks);
            self.failure = pushed.as_ref().err().cloned();
            self.block.clear();
            self.started = Some(pushed.map_err(io::Error::other)?);
        }
        let count = copied + full_blocks.len();
        if count == 0 && !bytes.is_empty() {
            // A full block was in the way, and is gone now.
            return self.write(bytes);
        }
        self.size += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for ContentWriter {
    fn drop(&mut self) {
        if let Some((appender, start)) = self.started.take()
            && let Some(appender) = appender.rewind(self.content.store(), start)
        {
            // The content I/O keeps a failure for the commit.
            let _ = self.content.return_appender(appender);
        }
    }
}

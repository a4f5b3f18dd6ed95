//! Reading content, with every block checked.

use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::{BLOCK_BYTES, BLOCK_HEADER_BYTES, Claim, ContentIo, block_checksum};
use crate::StoreError;
use crate::disk::DiskFile;
use crate::error::{At, Result};
use crate::folder::Folder;

const WINDOW_BYTES: usize = 2 * (BLOCK_BYTES + BLOCK_HEADER_BYTES) as usize;

/// The stretch of a slab that was read last. Neighbours in a queue are mostly neighbours in a slab,
/// so one read and one check serve many small FlowFiles.
#[derive(Default)]
pub struct Window {
    slab: Option<(u64, Arc<dyn DiskFile>)>,
    start: u64,
    bytes: Bytes,
    checked: Option<(u64, Bytes)>,
}

impl Window {
    /// The content from `offset` to the end of its block. Empty at the end of the claim.
    pub fn piece(&mut self, folder: &Folder, claim: &Claim, offset: u64) -> Result<Bytes> {
        match claim {
            Claim::Inline(bytes) if offset < claim.size() => Ok(Bytes::copy_from_slice(&bytes[offset as usize..])),
            Claim::Slab(range) if offset < range.size => {
                let (block, skip) = range.locate(offset);
                let end = (skip + range.size - offset).min(BLOCK_BYTES) as usize;
                match self.block(folder, range.slab, block)? {
                    Some(bytes) if end <= bytes.len() => Ok(bytes.slice(skip as usize..end)),
                    _ => Err(StoreError::Damaged(format!(
                        "The content in {} is damaged at byte {block}.",
                        Folder::slab_name(range.slab)
                    ))),
                }
            }
            _ => Ok(Bytes::new()),
        }
    }

    pub fn each_piece(&mut self, folder: &Folder, claim: &Claim, mut visit: impl FnMut(&[u8])) -> Result<()> {
        let mut offset = 0;
        while offset < claim.size() {
            let piece = self.piece(folder, claim, offset)?;
            offset += piece.len() as u64;
            visit(&piece);
        }
        Ok(())
    }

    pub fn read_all(&mut self, folder: &Folder, claim: &Claim) -> Result<Vec<u8>> {
        let mut all = Vec::new();
        self.each_piece(folder, claim, |piece| all.extend_from_slice(piece))?;
        Ok(all)
    }

    /// `None` if it fails its check.
    fn block(&mut self, folder: &Folder, slab: u64, block: u64) -> Result<Option<Bytes>> {
        let file = match &self.slab {
            Some((id, file)) if *id == slab => file.clone(),
            _ => {
                let file = folder.open_slab(slab)?;
                *self = Self { slab: Some((slab, file.clone())), ..Self::default() };
                file
            }
        };
        if let Some((_, bytes)) = self.checked.as_ref().filter(|(checked, _)| *checked == block) {
            return Ok(Some(bytes.clone()));
        }
        if self.find(block).is_none() {
            let mut bytes = vec![0; WINDOW_BYTES];
            let count = file.read_at(&mut bytes, block).at(Folder::slab_name(slab).as_ref())?;
            bytes.truncate(count);
            self.start = block;
            self.bytes = bytes.into();
        }
        let Some((range, checksum)) = self.find(block) else {
            return Ok(None);
        };
        let bytes = self.bytes.slice(range);
        self.checked = (block_checksum(slab, block, &bytes) == checksum).then_some((block, bytes));
        Ok(self.checked.as_ref().map(|(_, bytes)| bytes.clone()))
    }

    /// A block's bytes and checksum, if all of it is in the window.
    fn find(&self, block: u64) -> Option<(Range<usize>, u32)> {
        let at = usize::try_from(block.checked_sub(self.start)?).ok()?;
        let (length, rest) = self.bytes.get(at..)?.split_first_chunk()?;
        let (checksum, rest) = rest.split_first_chunk()?;
        let start = at + BLOCK_HEADER_BYTES as usize;
        let length = u32::from_le_bytes(*length) as usize;
        (length <= rest.len()).then(|| (start..start + length, u32::from_le_bytes(*checksum)))
    }
}

/// Streams one claim. It is buffered already.
pub struct ContentReader {
    content: ContentIo,
    claim: Claim,
    position: u64,
    piece: Bytes,
}

impl ContentReader {
    pub(crate) fn new(content: ContentIo, claim: Claim) -> Self {
        Self { content, claim, position: 0, piece: Bytes::new() }
    }

    /// Another reader of the same content, from its start.
    pub fn again(&self) -> Self {
        Self::new(self.content.clone(), self.claim.clone())
    }

    pub fn size(&self) -> u64 {
        self.claim.size()
    }
}

impl BufRead for ContentReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.piece.is_empty() && self.position < self.claim.size() {
            self.piece = self.content.read_piece(&self.claim, self.position).map_err(io::Error::other)?;
        }
        Ok(&self.piece)
    }

    fn consume(&mut self, amount: usize) {
        bytes::Buf::advance(&mut self.piece, amount);
        self.position += amount as u64;
    }
}

impl Read for ContentReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl Seek for ContentReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.claim.size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        self.piece.clear();
        Ok(self.position)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        Ok(self.position)
    }
}

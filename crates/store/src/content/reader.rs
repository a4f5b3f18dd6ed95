//! Reading content as a stream.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use bytes::Bytes;

use super::{BLOCK_BYTES, Claim, ContentIo, Window};
use crate::error::Result;

/// Content of more than this has no use for a window on its neighbours.
const LARGE_BYTES: u64 = 4 * BLOCK_BYTES;

/// Streams one claim. It is buffered already, and a large read goes past that buffer.
pub struct ContentReader {
    content: ContentIo,
    claim: Claim,
    position: u64,
    piece: Bytes,
    /// For large content, so that its readers on several threads do not wait for each other.
    window: Option<Box<Window>>,
}

impl ContentReader {
    pub(crate) fn new(content: ContentIo, claim: Claim) -> Self {
        let window = claim.range().filter(|range| range.size > LARGE_BYTES).map(|_| Box::default());
        Self { content, claim, position: 0, piece: Bytes::new(), window }
    }

    /// Another reader of the same content, from its start.
    pub fn again(&self) -> Self {
        Self::new(self.content.clone(), self.claim.clone())
    }

    pub fn size(&self) -> u64 {
        self.claim.size()
    }

    fn next_piece(&mut self) -> Result<Bytes> {
        let Self { content, claim, position, window, .. } = self;
        match window {
            Some(window) => content.read_with(claim, |folder| window.piece(folder, claim, *position)),
            None => content.read_piece(claim, *position),
        }
    }

    /// Zero if the next bytes have to come by way of a piece.
    fn read_blocks(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let Self { content, claim, position, window, piece } = self;
        match (window, claim.range()) {
            (Some(window), Some(range)) if piece.is_empty() && buffer.len() as u64 >= BLOCK_BYTES => {
                content.read_with(claim, |folder| window.read_blocks(folder, range, *position, buffer))
            }
            _ => Ok(0),
        }
    }
}

impl BufRead for ContentReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.piece.is_empty() && self.position < self.claim.size() {
            self.piece = self.next_piece().map_err(io::Error::other)?;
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
        let direct = self.read_blocks(buffer).map_err(io::Error::other)?;
        if direct > 0 {
            self.position += direct as u64;
            return Ok(direct);
        }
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

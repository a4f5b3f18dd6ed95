//! Finds a few kinds of bytes in a text, 64 at a time. Where they are dense, as the separators of CSV are, that is
//! several times faster than one search for each.

use wide::u8x16;

const BLOCK: usize = 64;

/// The places of the wanted bytes, in order.
pub struct Marks<'a, const N: usize> {
    bytes: &'a [u8],
    wanted: [u8x16; N],
    block_start: usize,
    /// A bit for each place in the block that is still to come.
    bits: u64,
}

impl<'a, const N: usize> Marks<'a, N> {
    pub fn new(bytes: &'a [u8], wanted: [u8; N]) -> Self {
        let mut marks = Self { bytes, wanted: wanted.map(u8x16::splat), block_start: 0, bits: 0 };
        marks.seek(0);
        marks
    }

    /// Goes on from `at`.
    #[inline]
    pub fn seek(&mut self, at: usize) {
        self.block_start = at;
        let rest = self.bytes.get(at..).unwrap_or_default();
        self.bits = match rest.first_chunk() {
            Some(block) => self.bits_of(block),
            None => {
                let mut block = [0; BLOCK];
                block[..rest.len()].copy_from_slice(rest);
                self.bits_of(&block) & ((1 << rest.len()) - 1)
            }
        };
    }

    #[inline]
    fn bits_of(&self, block: &[u8; BLOCK]) -> u64 {
        let mut bits = 0;
        for (at, lanes) in block.as_chunks::<16>().0.iter().enumerate() {
            let lanes = u8x16::from_array(*lanes);
            let found = self.wanted.iter().fold(u8x16::splat(0), |found, byte| found | lanes.simd_eq(*byte));
            bits |= u64::from(found.to_bitmask() as u16) << (at * 16);
        }
        bits
    }
}

impl<const N: usize> Iterator for Marks<'_, N> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            if self.block_start + BLOCK >= self.bytes.len() {
                return None;
            }
            self.seek(self.block_start + BLOCK);
        }
        let at = self.block_start + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(at)
    }
}

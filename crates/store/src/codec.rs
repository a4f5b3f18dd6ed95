//! The primitives of every disk format: LEB128 numbers, zigzag for signed ones, and
//! length-prefixed bytes. Reading gives `None` for anything malformed.

/// A count may be wrong, so room is made for no more than this before the items are seen.
const MAX_RESERVED_ITEMS: usize = 8192;

pub trait Put {
    fn number(&mut self, value: u64);
    fn signed(&mut self, value: i64);
    fn bytes(&mut self, bytes: &[u8]);

    fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }
}

impl Put for Vec<u8> {
    #[inline]
    fn number(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    fn signed(&mut self, value: i64) {
        self.number(((value << 1) ^ (value >> 63)) as u64);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.extend_from_slice(bytes);
    }
}

pub struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn number(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.0.split_off_first()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    pub fn signed(&mut self) -> Option<i64> {
        let zigzag = self.number()?;
        Some((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// Of items that each take a byte at least, so it cannot exceed what is left.
    pub fn count(&mut self) -> Option<usize> {
        usize::try_from(self.number()?).ok().filter(|count| *count <= self.0.len())
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.count()?;
        self.0.split_off(..length)
    }

    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let count = self.count()?;
        let mut items = Vec::with_capacity(count.min(MAX_RESERVED_ITEMS));
        for _ in 0..count {
            items.push(item(self)?);
        }
        Some(items)
    }
}

/// Writes a run of numbers that lie close together as differences.
#[derive(Default)]
pub struct Delta(i64);

impl Delta {
    pub fn put(&mut self, out: &mut Vec<u8>, value: i64) {
        out.signed(value.wrapping_sub(self.0));
        self.0 = value;
    }

    pub fn get(&mut self, input: &mut Input) -> Option<i64> {
        self.0 = self.0.wrapping_add(input.signed()?);
        Some(self.0)
    }
}

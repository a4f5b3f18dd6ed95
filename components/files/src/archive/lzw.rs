//! Reads the `.Z` files of Unix `compress`.
//!
//! After three bytes of header come LZW codes, lowest bit first, that grow from 9 bits to the header's maximum. They are
//! written in groups of eight, and the rest of a group is padding when the width changes or the table is cleared.

use std::io::{self, BufRead, Read};

const FIRST_WIDTH: usize = 9;
const CLEAR: usize = 256;

pub struct LzwReader<R> {
    input: R,
    max_width: usize,
    has_clear: bool,
    width: usize,
    /// From code 256 on: an earlier code, and the byte that follows its text.
    table: Vec<(u16, u8)>,
    /// The last code, and the first byte of its text.
    previous: Option<(u16, u8)>,
    group: Vec<u8>,
    next_bit: usize,
    /// What has been decoded and not yet read, with its last byte first.
    text: Vec<u8>,
}

impl<R: BufRead> LzwReader<R> {
    pub fn new(mut input: R) -> io::Result<Self> {
        let mut header = [0; 3];
        input.read_exact(&mut header)?;
        let max_width = usize::from(header[2] & 0x1F);
        if header[..2] != [0x1F, 0x9D] || !(FIRST_WIDTH..=16).contains(&max_width) {
            return Err(io::Error::other("its header is wrong"));
        }
        let has_clear = header[2] & 0x80 != 0;
        Ok(Self {
            input,
            max_width,
            has_clear,
            width: FIRST_WIDTH,
            // The code that clears the table takes up a place in it.
            table: vec![(0, 0); usize::from(has_clear)],
            previous: None,
            group: Vec::new(),
            next_bit: 0,
            text: Vec::new(),
        })
    }

    fn set_width(&mut self, width: usize) {
        self.width = width;
        self.group.clear();
    }

    fn next_code(&mut self) -> io::Result<Option<usize>> {
        if self.width < self.max_width && 256 + self.table.len() >= 1 << self.width {
            self.set_width(self.width + 1);
        }
        if self.next_bit + self.width > self.group.len() * 8 {
            self.group.clear();
            self.next_bit = 0;
            if self.input.by_ref().take(self.width as u64).read_to_end(&mut self.group)? * 8 < self.width {
                return Ok(None);
            }
        }
        let bytes = self.group[self.next_bit / 8..].iter().take(3).rev();
        let bits = bytes.fold(0, |bits, byte| bits << 8 | usize::from(*byte)) >> (self.next_bit % 8);
        self.next_bit += self.width;
        Ok(Some(bits & ((1 << self.width) - 1)))
    }

    fn expand(&mut self, code: usize) -> io::Result<()> {
        let next_free = 256 + self.table.len();
        let mut link = code;
        if code >= next_free {
            // The code that is about to be defined: the last text, and its first byte again.
            let damaged = || io::Error::other("it has a code that is not defined");
            let (previous, first) = self.previous.filter(|_| code == next_free).ok_or_else(damaged)?;
            self.text.push(first);
            link = previous.into();
        }
        while link >= 256 {
            let (earlier, byte) = self.table[link - 256];
            self.text.push(byte);
            link = earlier.into();
        }
        let first = link as u8;
        self.text.push(first);
        if let Some((previous, _)) = self.previous.filter(|_| next_free < 1 << self.max_width) {
            self.table.push((previous, first));
        }
        self.previous = Some((code as u16, first));
        Ok(())
    }
}

impl<R: BufRead> Read for LzwReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut count = 0;
        while count < buffer.len() {
            if let Some(byte) = self.text.pop() {
                buffer[count] = byte;
                count += 1;
                continue;
            }
            match self.next_code()? {
                Some(CLEAR) if self.has_clear => {
                    self.table.truncate(1);
                    self.previous = None;
                    self.set_width(FIRST_WIDTH);
                }
                Some(code) => self.expand(code)?,
                None => break,
            }
        }
        Ok(count)
    }
}

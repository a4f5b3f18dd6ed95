//! A reader that tells what a library did with it.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};
use std::rc::Rc;

/// The tar and LZ4 readers take the end of their input for a proper end, and tar reads a header of any size into memory.
pub struct Watched<R> {
    pub inner: R,
    pub watch: Rc<Watch>,
}

#[derive(Default)]
pub struct Watch {
    pub met_end: Cell<bool>,
    /// How much more may be read.
    pub allowance: Cell<Option<u64>>,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.watch.met_end.update(|met| met || (count == 0 && !buffer.is_empty()));
        if let Some(allowance) = self.watch.allowance.get() {
            let left = allowance.checked_sub(count as u64).ok_or_else(|| io::Error::other("a header is too large"))?;
            self.watch.allowance.set(Some(left));
        }
        Ok(count)
    }
}

impl<R: Seek> Seek for Watched<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.inner.seek(to)
    }
}

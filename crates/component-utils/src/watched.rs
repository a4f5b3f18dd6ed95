//! A reader that tells what a library did with it.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// The tar and LZ4 readers take the end of their input for a proper end, and Avro's takes an empty block for one.
/// Tar also reads a header of any size into memory.
pub struct Watched<R> {
    pub inner: R,
    pub watch: Arc<Watch>,
}

pub struct Watch {
    met_end: AtomicBool,
    allowance: AtomicU64,
}

impl<R> Watched<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, watch: Arc::new(Watch { met_end: false.into(), allowance: u64::MAX.into() }) }
    }
}

impl Watch {
    pub fn has_met_end(&self) -> bool {
        self.met_end.load(Relaxed)
    }

    /// Sets how much more may be read.
    pub fn allow(&self, bytes: u64) {
        self.allowance.store(bytes, Relaxed);
    }
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        if count == 0 && !buffer.is_empty() {
            self.watch.met_end.store(true, Relaxed);
        }
        let left = self.watch.allowance.load(Relaxed).checked_sub(count as u64);
        self.watch.allow(left.ok_or_else(|| io::Error::other("a header is too large"))?);
        Ok(count)
    }
}

impl<R: Seek> Seek for Watched<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.inner.seek(to)
    }
}

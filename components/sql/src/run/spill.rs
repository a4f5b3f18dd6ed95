//! The files that hold what does not fit in memory. They have no name, so they end with the process however it ends.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::pin::Pin;
use std::sync::Arc;

use bytes::Bytes;
use datafusion::error::Result;
use datafusion::execution::{SpillFile, SpillWriter, TempFileFactory};
use futures_util::{Stream, stream};
use parking_lot::Mutex;

const READ_BYTES: u64 = 256 << 10;

#[derive(Clone)]
pub struct TempFile(Arc<Mutex<File>>);

impl TempFile {
    pub fn new() -> io::Result<Self> {
        // Many systems keep /tmp in memory.
        let is_default = cfg!(target_os = "linux") && std::env::var_os("TMPDIR").is_none();
        let folder = if is_default { "/var/tmp".into() } else { std::env::temp_dir() };
        let file = tempfile::tempfile_in(&folder).map_err(|error| {
            io::Error::other(format!(
                "a query cannot make its temporary file in {}: {error}; set TMPDIR to another folder",
                folder.display()
            ))
        })?;
        Ok(Self(Arc::new(file.into())))
    }

    /// Gives the offset at which the bytes start.
    pub fn append(&self, bytes: &[u8]) -> io::Result<u64> {
        let mut file = self.0.lock();
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes).map_err(|error| io::Error::other(format!("the temporary file of a query: {error}")))?;
        Ok(offset)
    }

    /// Gives fewer bytes only at the end.
    pub fn read_at(&self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut file = self.0.lock();
        file.seek(SeekFrom::Start(offset))?;
        let mut bytes = Vec::with_capacity(length as usize);
        (&*file).take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

pub struct SpillFiles;

impl TempFileFactory for SpillFiles {
    fn create_temp_file(&self, _: &str) -> Result<Arc<dyn SpillFile>> {
        Ok(Arc::new(TempFile::new()?))
    }
}

impl SpillFile for TempFile {
    fn size(&self) -> Option<u64> {
        self.0.lock().metadata().ok().map(|metadata| metadata.len())
    }

    fn read_stream(&self) -> Result<Pin<Box<dyn Stream<Item = Result<Bytes>> + Send>>> {
        let file = self.clone();
        let mut offset = 0;
        let mut next = move || {
            let bytes = file.read_at(offset, READ_BYTES)?;
            offset += bytes.len() as u64;
            Ok((!bytes.is_empty()).then(|| bytes.into()))
        };
        Ok(Box::pin(stream::iter(std::iter::from_fn(move || next().transpose()))))
    }

    fn open_writer(&self) -> Result<Box<dyn SpillWriter>> {
        Ok(Box::new(self.clone()))
    }
}

impl Write for TempFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes).map(|_| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl SpillWriter for TempFile {
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

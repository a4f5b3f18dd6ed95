//! The one interface to the disk, so that tests can lose writes, tear them and run out of room.

mod real;
mod sim;

use std::any::Any;
use std::io::{self, IoSlice, IoSliceMut};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use real::RealDisk;
pub use sim::SimDisk;

/// Nothing is durable until it is synced: a file's bytes by [`DiskFile::sync`], its name by
/// [`Disk::sync_dir`] on its folder.
pub trait Disk: Send + Sync + 'static {
    /// Replaces any file of that name.
    fn create(&self, path: &Path) -> io::Result<Arc<dyn DiskFile>>;
    /// For reading.
    fn open(&self, path: &Path) -> io::Result<Arc<dyn DiskFile>>;
    /// The length of the file that has this name now.
    fn size(&self, path: &Path) -> io::Result<u64>;
    /// Names and lengths, sorted by name.
    fn list(&self, dir: &Path) -> io::Result<Vec<(String, u64)>>;
    /// One level only.
    fn create_dir(&self, path: &Path) -> io::Result<()>;
    /// Atomic, and within one folder. A file that is replaced hands on its permissions.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    fn remove(&self, path: &Path) -> io::Result<()>;
    #[track_caller]
    fn sync_dir(&self, dir: &Path) -> io::Result<()>;
    fn free_bytes(&self, dir: &Path) -> io::Result<u64>;
    /// With links followed, so that one folder has one path.
    fn real_path(&self, path: &Path) -> io::Result<PathBuf>;
    /// Held until the value is dropped or the process ends. `None` if another holds it.
    fn lock(&self, path: &Path) -> io::Result<Option<Box<dyn Any + Send + Sync>>>;
}

pub trait DiskFile: Send + Sync {
    /// Fills the buffer, or as much of it as the file has.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
    /// Like [`Self::read_at`], into a few hundred buffers at most.
    fn read_vectored_at(&self, buffers: &mut [IoSliceMut], offset: u64) -> io::Result<usize>;
    /// Writes a few hundred parts at most, at the file's `end`. The disk may set to work on them before they are synced.
    fn append(&self, parts: &mut [IoSlice], end: u64) -> io::Result<()>;
    fn truncate(&self, size: u64) -> io::Result<()>;
    /// Takes that much room on the disk without writing it.
    fn allocate(&self, bytes: u64) -> io::Result<()>;
    fn size(&self) -> io::Result<u64>;
    #[track_caller]
    fn sync(&self) -> io::Result<()>;
}

/// Saves a file so that a power cut leaves the old one or the new one, whole.
pub fn replace_file(disk: &dyn Disk, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = Draft::create(disk, path)?;
    draft.file.write_at(bytes, 0)?;
    draft.publish(path)
}

/// A file under a temporary name, which is removed unless it is published.
pub(crate) struct Draft<'a> {
    disk: &'a dyn Disk,
    path: PathBuf,
    pub file: Arc<dyn DiskFile>,
}

pub(crate) const DRAFT_SUFFIX: &str = ".draft";

impl<'a> Draft<'a> {
    pub fn create(disk: &'a dyn Disk, beside: &Path) -> io::Result<Self> {
        let name = beside.file_name().unwrap_or_default().to_string_lossy();
        let path = beside.with_file_name(format!(".{name}{DRAFT_SUFFIX}"));
        Ok(Self { disk, file: disk.create(&path)?, path })
    }

    pub fn publish(self, path: &Path) -> io::Result<()> {
        self.file.sync()?;
        self.disk.rename(&self.path, path)?;
        self.disk.sync_dir(parent(path))
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        // After `publish` there is nothing to remove.
        let _ = self.disk.remove(&self.path);
    }
}

/// Creates a folder and those above it, durably.
pub(crate) fn create_dirs(disk: &dyn Disk, path: &Path) -> io::Result<()> {
    match disk.create_dir(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && parent(path) != path => {
            create_dirs(disk, parent(path))?;
            disk.create_dir(path)?;
        }
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
        // Also if it was there: whoever made it may have been killed before syncing.
        _ => {}
    }
    disk.sync_dir(parent(path))
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

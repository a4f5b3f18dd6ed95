//! What the processors of local files need beyond a [`FileStore`].

use std::collections::BTreeMap;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::store::FileStore;

/// A store with mounts, and with files that keep their identity when they are renamed. Programs use [`crate::Local`], and the
/// simulation brings its own. These methods take and give paths as the system has them, which need not be UTF-8.
pub trait FileSystem: FileStore {
    /// By the clock that gives files their times.
    fn now(&self) -> SystemTime;

    /// With links followed.
    fn real_path(&self, path: &Path) -> io::Result<PathBuf>;

    /// The same for all that is on one mount. `None` if it is not known.
    fn device_of(&self, path: &Path) -> Option<u64>;

    /// It does not go through links to folders.
    fn entries(&self, folder: &Path, recursive: bool) -> io::Result<Entries>;

    /// `None` for anything but a plain file.
    fn file_info(&self, path: &Path) -> io::Result<Option<FileInfo>>;

    /// With the facts of the very file that was opened.
    fn open_file(&self, path: &Path) -> io::Result<(Box<dyn OpenFile>, FileInfo)>;
}

pub trait OpenFile: Read + Seek {}

impl<T: Read + Seek> OpenFile for T {}

/// What is in a folder. Names are from that folder, with `/`.
#[derive(Default)]
pub struct Entries {
    pub paths: BTreeMap<String, PathBuf>,
    /// The subfolders that may not be read.
    pub closed: Vec<String>,
}

pub struct FileInfo {
    /// Survives a rename.
    pub id: String,
    pub size: u64,
    pub modified: SystemTime,
    pub created: Option<SystemTime>,
}

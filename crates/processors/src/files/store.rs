//! What listing, fetching and putting need of a place that keeps files.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use leat_sdk::FlowFile;

/// Leat's data folder and its temporary files have names that begin with this.
pub const OWN_PREFIX: &str = ".leat";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stat {
    pub size: u64,
    pub modified_at: i64,
    /// When it was last written, renamed or given another time. A copy cannot set this back.
    pub touched_at: i64,
    /// Differs if it has other content or is another file. It holds no space.
    pub version: String,
}

/// Paths are from the root of the walk, with `/`.
pub trait Visitor {
    /// Whether to look at what has this name at all.
    fn wants(&self, name: &str) -> bool;

    fn wants_file(&mut self, folder: &str, name: &str) -> bool;

    fn file(&mut self, path: String, stat: Stat);

    /// A folder has been read to its end. `identity` holds no space, and differs if another folder
    /// takes its place, as when a share is unmounted.
    fn folder(&mut self, path: String, identity: String);

    /// `size` is given for a file that is there and cannot be taken.
    fn skipped(&mut self, message: String, size: Option<u64>);

    fn unreadable(&mut self, message: String);
}

#[derive(Clone, Copy)]
pub struct Reach {
    pub subfolders: bool,
    pub linked_folders: bool,
}

/// A file under a temporary name, which goes away if this is dropped.
pub trait Staged: Write + Send {
    /// Makes the content durable.
    fn finish(&mut self, modified: Option<Timestamp>, mode: Option<u32>) -> io::Result<()>;

    /// In one step. Without `replace`, a name that is taken gives `AlreadyExists`.
    fn publish(self: Box<Self>, path: &Path, replace: bool) -> io::Result<()>;
}

pub trait FileStore: Send + Sync + 'static {
    fn uri(&self, path: &Path) -> String;

    /// The error is about the root. The visitor hears of trouble below it.
    fn walk(&self, root: &Path, reach: Reach, visitor: &mut dyn Visitor) -> io::Result<()>;

    /// An error for anything but a plain file.
    fn stat(&self, path: &Path) -> io::Result<Stat>;

    /// Sets the `file.…` attributes beyond size and modification time.
    fn describe(&self, path: &Path, flowfile: &mut FlowFile);

    /// Whether it is known that a program has it open for writing.
    fn is_being_written(&self, path: &Path) -> bool;

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>>;

    fn remove(&self, path: &Path) -> io::Result<()>;

    /// Without `replace`, a name that is taken gives `AlreadyExists`.
    fn rename(&self, from: &Path, to: &Path, replace: bool) -> io::Result<()>;

    /// Where the folder really is, with links followed.
    fn locate_folder(&self, path: &Path) -> io::Result<PathBuf>;

    /// Durably, in a folder that exists. It is no error if it is there already.
    fn create_folder(&self, path: &Path) -> io::Result<()>;

    /// The same `id` gives the same temporary name.
    fn stage(&self, folder: &Path, id: &str) -> io::Result<Box<dyn Staged>>;

    /// Removes the temporary files that nobody is writing.
    fn remove_abandoned(&self, folder: &Path);

    /// Makes a file's content, or the names in a folder, durable.
    fn sync(&self, path: &Path) -> io::Result<()>;
}

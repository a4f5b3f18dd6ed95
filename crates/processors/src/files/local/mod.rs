//! This machine's file system as a store.

mod staged;
#[cfg_attr(not(unix), path = "portable.rs")]
mod system;
mod walk;

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;
use leat_sdk::FlowFile;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::names::format_time;
use super::store::{FileStore, Reach, Staged, Stat, Visitor};

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub struct Local;

impl FileStore for Local {
    fn uri(&self, path: &Path) -> String {
        format!("file://{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED_IN_URI))
    }

    fn walk(&self, root: &Path, reach: Reach, visitor: &mut dyn Visitor) -> io::Result<()> {
        walk::walk(root, reach, visitor)
    }

    fn stat(&self, path: &Path) -> io::Result<Stat> {
        let metadata = fs::metadata(path)?;
        if metadata.is_file() { Ok(stat_of(&metadata)) } else { Err(io::Error::other("it is not a plain file")) }
    }

    fn describe(&self, path: &Path, flowfile: &mut FlowFile) {
        let Ok(metadata) = fs::metadata(path) else { return };
        for (name, time) in [("file.creationTime", metadata.created()), ("file.lastAccessTime", metadata.accessed())] {
            if time.is_ok() {
                flowfile.set(name, format_time(timestamp(time).as_millisecond()));
            }
        }
        system::describe_ownership(&metadata, flowfile);
    }

    fn is_being_written(&self, path: &Path) -> bool {
        system::is_being_written(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(File::open(path)?))
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn rename(&self, from: &Path, to: &Path, replace: bool) -> io::Result<()> {
        match staged::rename(from, to, replace) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => staged::move_by_copy(from, to, replace),
            outcome => outcome,
        }
    }

    fn locate_folder(&self, path: &Path) -> io::Result<PathBuf> {
        let real = fs::canonicalize(Path::new(".").join(path))?;
        if real.is_dir() { Ok(real) } else { Err(ErrorKind::NotADirectory.into()) }
    }

    fn create_folder(&self, path: &Path) -> io::Result<()> {
        match fs::create_dir(path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
            _ => self.sync(&Path::new(".").join(path.parent().unwrap_or(path))),
        }
    }

    fn stage(&self, folder: &Path, id: &str) -> io::Result<Box<dyn Staged>> {
        Ok(Box::new(staged::StagedFile::create(folder, id)?))
    }

    fn remove_abandoned(&self, folder: &Path) {
        staged::remove_abandoned(folder);
    }

    fn sync(&self, path: &Path) -> io::Result<()> {
        system::sync(path)
    }
}

/// The time of creation tells a file from another with the same size and modification time that took
/// its place. Unlike an inode number, it is the same after a share or a stick is mounted again.
fn stat_of(metadata: &Metadata) -> Stat {
    let (size, modified, created) = (metadata.len(), timestamp(metadata.modified()), timestamp(metadata.created()));
    Stat {
        size,
        modified_at: modified.as_millisecond(),
        touched_at: system::touched_at(metadata),
        version: format!("{size:x}-{:x}-{:x}", modified.as_nanosecond(), created.as_nanosecond()),
    }
}

fn timestamp(time: io::Result<SystemTime>) -> Timestamp {
    time.ok().and_then(|time| time.try_into().ok()).unwrap_or_default()
}

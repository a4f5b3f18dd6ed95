//! What `system.rs` does on Unix, as far as the standard library goes.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

use leat_sdk::FlowFile;

use super::timestamp;

/// A copy keeps the modification time, and is created anew.
pub fn touched_at(metadata: &Metadata) -> i64 {
    timestamp(metadata.modified()).max(timestamp(metadata.created())).as_millisecond()
}

pub fn identity(folder: &Metadata) -> String {
    format!("{:x}", timestamp(folder.created()).as_nanosecond())
}

pub fn set_mode(_: &File, _: u32) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::InvalidInput, "this system has no Unix permissions"))
}

pub fn sync(path: &Path) -> io::Result<()> {
    if path.is_dir() { Ok(()) } else { File::options().write(true).open(path)?.sync_all() }
}

pub fn describe_ownership(_: &Metadata, _: &mut FlowFile) {}

pub fn is_being_written(_: &Path) -> bool {
    false
}

//! Reading a file into content, whole or not at all.

use std::io::{self, BufReader, Read};
use std::path::Path;

use leat_sdk::{Content, Transaction};

use super::store::{FileStore, Stat};

/// A transaction that has read this much commits, so that the next step can start.
pub const BYTES_PER_COMMIT: u64 = 32 << 20;
const BUFFER_BYTES: u64 = 256 << 10;

/// `None` if the file is no longer that version when it has been read. If the error is the
/// repository's, the transaction knows.
pub fn read(store: &dyn FileStore, path: &Path, stat: &Stat, tx: &Transaction) -> io::Result<Option<Content>> {
    // One byte more than there should be shows growth, and an endless writer is not followed.
    let limit = stat.size + 1;
    let file = BufReader::with_capacity(limit.min(BUFFER_BYTES) as usize, store.open(path)?.take(limit));
    let mut writer = tx.writer();
    crate::streams::copy(file, &mut writer)?;
    let is_whole = writer.size() == stat.size && store.stat(path)?.version == stat.version;
    is_whole.then(|| writer.finish().map_err(io::Error::other)).transpose()
}

/// Whether the file has exactly these bytes.
pub fn has_content(store: &dyn FileStore, path: &Path, content: &Content, tx: &Transaction) -> io::Result<bool> {
    if !store.stat(path).is_ok_and(|stat| stat.size == content.size()) {
        return Ok(false);
    }
    let (mut file, mut own) = (store.open(path)?, tx.read_content(content));
    let (mut in_file, mut in_content) = (Vec::new(), Vec::new());
    loop {
        file.by_ref().take(BUFFER_BYTES).read_to_end(&mut in_file)?;
        own.by_ref().take(BUFFER_BYTES).read_to_end(&mut in_content)?;
        if in_file != in_content || in_file.is_empty() {
            return Ok(in_file == in_content);
        }
        in_file.clear();
        in_content.clear();
    }
}

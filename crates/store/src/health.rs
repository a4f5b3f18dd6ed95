//! Whether the data folder is still where it was, and is this store's alone.
//!
//! An open file takes writes and syncs long after it was deleted, so only its name can tell.

use std::path::Path;

use crate::content::SlabFile;
use crate::error::{At, Result};
use crate::folder::{Folder, find_id, read_file};
use crate::{Store, StoreError};

/// In a further content folder: the path of the data folder that uses it.
const OWNER_FILE: &str = "owner.txt";

impl Store {
    /// Halts the store if its folder was deleted or moved.
    pub fn check_folder(&self) -> Result<()> {
        self.check_running()?;
        self.check_file(&self.folder().marker_path(), 0)
    }

    /// Halts the store unless there is a file of that name with at least that many bytes.
    pub(crate) fn check_file(&self, path: &Path, bytes: u64) -> Result<()> {
        let is_gone = match self.folder().disk.open(path).and_then(|file| file.size()).at(path) {
            Ok(size) => size < bytes,
            // Other errors, such as too many open files, say nothing about the folder.
            Err(error) => error.is_not_found(),
        };
        if is_gone { Err(self.halt(StoreError::Gone(path.into()))) } else { Ok(()) }
    }

    pub(crate) fn check_slab(&self, slab: &SlabFile) -> Result<()> {
        let is_missing = self.folder().disk.open(&slab.path).at(&slab.path).is_err_and(|error| error.is_not_found());
        // One that nothing claims may have been given up as history, and has then left the ledger first.
        if is_missing && self.ledger().slabs.all.get(&slab.id).is_some_and(|known| known.used.claims > 0) {
            return Err(self.halt(StoreError::Gone(slab.path.clone())));
        }
        Ok(())
    }
}

impl Folder {
    /// A copy of a data folder names the same content folders, and each would delete slabs that the other needs.
    pub(crate) fn take_content_dir(&self, dir: &Path) -> Result<()> {
        let own = self.disk.real_path(&self.root).at(&self.root)?;
        let own = own.to_string_lossy();
        let note = dir.join(OWNER_FILE);
        let owner = read_file(&*self.disk, &note).unwrap_or_default();
        let owner = String::from_utf8_lossy(&owner);
        if owner == own {
            return Ok(());
        }
        let original = Path::new(&*owner);
        let is_elsewhere = self.disk.real_path(original).is_ok_and(|real| real.to_string_lossy() != own);
        if is_elsewhere && find_id(&*self.disk, original) == Ok(Some(self.id)) {
            return Err(StoreError::Copied { copy: self.root.clone(), original: original.into(), content: dir.into() });
        }
        // A folder that is away or full is dealt with where content is written.
        let _ = self.disk.create(&note).and_then(|file| file.write_at(own.as_bytes(), 0));
        Ok(())
    }
}

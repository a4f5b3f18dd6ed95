//! What can go wrong in a store.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    #[error(
        "The data folder {0} is in use by another Leat process. Close that one, or choose another folder with --data."
    )]
    Locked(PathBuf),
    #[error(
        "The data folder {folder} has format version {found}, and this Leat reads version {known}. Upgrade Leat; the folder is untouched."
    )]
    NewerFormat { folder: PathBuf, found: u32, known: u32 },
    #[error("{0} is not a Leat data folder, and is not empty. Choose an empty folder with --data.")]
    Foreign(PathBuf),
    #[error("There is no Leat data in {0}. The flow has not run yet.")]
    Absent(PathBuf),
    #[error(
        "Queued content is in {0}, which is missing. Connect that disk; or create the folder, empty, to go on without that content."
    )]
    MissingFolder(PathBuf),
    #[error("The disk that holds {0} is full. Work goes on when there is room.")]
    Full(PathBuf),
    #[error(
        "The disk failed to sync ({0}), so nothing more is committed. Check the disk and open the flow again; all that was acknowledged is kept."
    )]
    Failed(String),
    #[error(
        "{0} was deleted or moved while the flow ran, so nothing more is taken in. If the data folder was moved, move it back. Then open the flow again."
    )]
    Gone(PathBuf),
    #[error(
        "The data folder {copy} is a copy of {original}, and both would use the content in {content}. Delete the copy, so that its flow starts with no data."
    )]
    Copied { copy: PathBuf, original: PathBuf, content: PathBuf },
    #[error("{0}")]
    Damaged(String),
    #[error("This content is no longer kept. Raise `content_history` in the storage settings to keep more.")]
    Evicted,
    /// External content is not as it was, and never will be.
    #[error("{0}")]
    SourceChanged(String),
    /// External content cannot be read just now.
    #[error("{0}")]
    Unreachable(String),
    #[error("Another task changed the same state first.")]
    Conflict,
    #[error("The work was terminated.")]
    Terminated,
    #[error("One transaction may change at most 1 GB of attributes and state.")]
    TooLarge,
    #[error("Could not use {path}: {cause}.")]
    Io { path: PathBuf, kind: io::ErrorKind, cause: String },
}

impl StoreError {
    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self, Self::Io { kind: io::ErrorKind::NotFound, .. })
    }
}

/// Names the path in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => StoreError::Full(path.into()),
            kind => StoreError::Io { path: path.into(), kind, cause: error.to_string() },
        })
    }
}

//! The log: on standard error, and in a few files of bounded size in the user's Leat folder.

use std::path::PathBuf;
use std::sync::Mutex;

use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use leat_app::Profile;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::writer::MakeWriterExt;

const FILE_BYTES: usize = 5 << 20;
const OLDER_FILES: usize = 4;

fn path() -> PathBuf {
    Profile::of_user().folder().join("logs").join("leat.log")
}

pub fn start() {
    let filter = EnvFilter::try_from_env("LEAT_LOG").unwrap_or_else(|_| "warn,leat=info".into());
    let logger = tracing_subscriber::fmt().with_env_filter(filter).with_ansi(false).log_internal_errors(false);
    if let Err(error) = std::fs::create_dir_all(path().with_file_name("")) {
        logger.with_writer(std::io::stderr).init();
        return tracing::warn!("{} cannot be written: {error}", path().display());
    }
    // A flow may log its data.
    let mut private = leat_platform::private_file();
    private.read(true).create(true).append(true);
    let limit = ContentLimit::BytesSurpassed(FILE_BYTES);
    let file = FileRotate::new(path(), AppendCount::new(OLDER_FILES), limit, Compression::None, Some(private));
    logger.with_writer(Mutex::new(file).and(std::io::stderr)).init();
    tracing::info!("Leat {} has started.", env!("CARGO_PKG_VERSION"));
}

#[tauri::command]
pub async fn open_log() -> Result<(), String> {
    open::that_detached(path())
        .map_err(|error| format!("The log is {}. No program could open it: {error}.", path().display()))
}

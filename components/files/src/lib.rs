//! Local files, logs, rolling files, archives and merged files.

pub mod archive;
mod flowfile_stream;
pub mod folders;
pub mod merge;
mod on_file_system;
pub mod rolling;
mod table;
pub mod tail;

use std::sync::Arc;

use leat_file_store::{FileSystem, Local};
use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    register_on(registry, Arc::new(Local));
}

/// ListFile, GetFile, FetchFile, PutFile and TailFile then work on that file system. PutRollingFile stays on this machine's.
pub fn register_on(registry: &mut Registry, files: Arc<dyn FileSystem>) {
    folders::register_on(registry, files.clone());
    tail::register_on(registry, files);
    rolling::register(registry);
    archive::register(registry);
    merge::register(registry);
}

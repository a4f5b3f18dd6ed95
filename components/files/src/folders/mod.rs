//! Listing, fetching and putting the files of this machine's folders. `leat_file_store` has the logic.

mod conversion;
mod fetch_file;
mod get_file;
mod list_file;
mod put_file;

use std::sync::Arc;

use leat_file_store::{FileSystem, Local, Referred};
use leat_sdk::Registry;

use crate::on_file_system::OnFileSystem;

pub fn register(registry: &mut Registry) {
    register_on(registry, Arc::new(Local));
}

pub(crate) fn register_on(registry: &mut Registry, files: Arc<dyn FileSystem>) {
    list_file::ListFile::register_on(registry, &files);
    fetch_file::FetchFile::register_on(registry, &files);
    get_file::GetFile::register_on(registry, &files);
    put_file::PutFile::register_on(registry, &files);
    registry.local_files(Arc::new(Referred { store: files, mounts: Arc::default() }));
}

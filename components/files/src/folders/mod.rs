//! Listing, fetching and putting the files of this machine's folders. `leat_file_store` has the logic.

mod fetch_file;
mod get_file;
mod list_file;
mod put_file;

use std::sync::Arc;

use leat_file_store::{Local, Referred};
use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry
        .local_files(Arc::new(Referred { store: Arc::new(Local), mounts: Arc::default() }))
        .processor::<list_file::ListFile>()
        .processor::<fetch_file::FetchFile>()
        .processor::<get_file::GetFile>()
        .processor::<put_file::PutFile>();
}

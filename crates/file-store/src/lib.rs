//! Listing, fetching and putting files.
//!
//! | Module | Job |
//! | --- | --- |
//! | `store` | What the rest needs of a place that keeps files. |
//! | `local` | That, on this machine. No other module calls the file system. |
//! | `listing`, `fetching`, `reading`, `completion`, `putting` | The logic, for any store. |
//! | `list_file`, `get_file`, `fetch_file`, `put_file` | The settings and specifications. |

mod completion;
mod fetch_file;
mod fetching;
mod get_file;
mod list_file;
mod listing;
mod local;
mod names;
mod put_file;
mod putting;
mod reading;
mod selection;
mod store;

use std::sync::Arc;

use leat_sdk::Registry;

pub use fetching::{FetchSettings, Fetcher};
pub use listing::{Lister, Listing};
pub use local::Local;
pub(crate) use local::{MountSettings, Mounts, as_text, on_disk};
pub(crate) use names::as_written;
pub use names::{format_permissions, format_time, numbered, parse_permissions, parse_time};
pub use putting::{Conflict, Destination, Putter, Target};
pub use selection::Selection;
pub use store::{
    Attributes, ESCAPED_IN_URI, FileStore, REJECTED, Reach, Staged, Stat, Visitor, is_temporary_name, is_unreachable,
    temporary_name, unreachable,
};

pub fn register(registry: &mut Registry) {
    registry
        .local_files(Arc::new(reading::Referred { store: Arc::new(Local), mounts: Arc::default() }))
        .processor::<list_file::ListFile>()
        .processor::<fetch_file::FetchFile>()
        .processor::<get_file::GetFile>()
        .processor::<put_file::PutFile>();
}

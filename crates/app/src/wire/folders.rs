//! The folders of the computer that runs the flow.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, Serialize, Deserialize, TS, JsonSchema)]
pub struct FolderQuery {
    /// A relative one starts at the flow's folder.
    pub path: String,
    /// Whether files are listed too.
    pub files: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS, JsonSchema)]
pub struct FolderListing {
    /// In full. If what was asked for is no folder, the nearest folder above it.
    pub path: String,
    pub is_as_asked: bool,
    pub parent: Option<String>,
    /// Folders first, then by name. At most 1,000.
    pub entries: Vec<FolderEntry>,
    /// Whether it holds more than these.
    pub has_more: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS, JsonSchema)]
pub struct FolderEntry {
    pub name: String,
    pub path: String,
    pub is_folder: bool,
}

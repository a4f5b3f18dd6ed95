//! The `[storage]` table of a flow.

use serde::{Deserialize, Serialize};

use crate::{DataSize, TimeSpan};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct StorageSettings {
    /// Further folders, perhaps on other disks, over which content is spread.
    pub content_folders: Vec<String>,
    /// How much finished content is kept for viewing and replay.
    pub content_history: DataSize,
    pub provenance_size: DataSize,
    pub provenance_age: TimeSpan,
    /// Below this much free disk, history goes and then sources pause.
    pub min_free: DataSize,
    /// Above this much in all, likewise.
    pub max_size: Option<DataSize>,
}

impl Default for StorageSettings {
    fn default() -> Self {
        Self {
            content_folders: Vec::new(),
            content_history: DataSize(512 << 20),
            provenance_size: DataSize(1 << 30),
            provenance_age: TimeSpan::from_secs(30 * 24 * 3600),
            min_free: DataSize(512 << 20),
            max_size: None,
        }
    }
}

//! The `[storage]` table of a flow, and what the store reports against it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{DataSize, TimeSpan};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
pub struct StorageStatus {
    /// The log and the checkpoint.
    pub flowfile_bytes: u64,
    /// Content that queued FlowFiles need.
    pub content_bytes: u64,
    pub content_history_bytes: u64,
    pub provenance_bytes: u64,
    /// On the data folder's disk.
    pub free_bytes: u64,
    /// Why sources are paused, if they are.
    pub paused: Option<String>,
    /// Why nothing can be committed until the flow is opened again, if so.
    pub failed: Option<String>,
    /// Damage found since the flow was opened, each by name.
    pub damage: Vec<String>,
}

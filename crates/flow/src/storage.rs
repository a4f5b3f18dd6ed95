//! What a flow's data folder holds, as the API reports it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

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

//! What a replay would do, for a person to agree to first.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Leads;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
pub struct ReplayPlan {
    /// Pieces of data. What was made from one of them is not counted, as the flow makes it again.
    pub count: u64,
    /// How many copies each processor is handed.
    pub starts: IndexMap<String, u64>,
    /// The processors from there on that deliver, or otherwise act outside the flow.
    pub destinations: Vec<String>,
    /// Those that match and cannot be replayed.
    pub skipped: u64,
    /// Why the first of those cannot.
    pub reason: Option<String>,
    /// Given back with the replay, it holds that to this plan.
    pub shown: String,
    /// By node, where the same data went on in a cluster.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[ts(skip)]
    pub onward: BTreeMap<String, Leads>,
}

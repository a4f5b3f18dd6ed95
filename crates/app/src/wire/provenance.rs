//! What happened, to FlowFiles and to the flow.

use leat_flow::{ClusterContext, EventView, Side};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, Serialize, Deserialize, TS, JsonSchema)]
#[ts(optional_fields)]
pub struct ProvenanceQuery {
    /// Such as `filename:orders-* type:SEND last 15 min`.
    pub query: Option<String>,
    /// The `next` of the page before.
    pub before: Option<String>,
    /// 100 if left out, and 1,000 at most.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS, JsonSchema)]
pub struct ProvenancePage {
    /// Newest first. A long search answers early, with fewer than were asked for.
    pub events: Vec<EventView>,
    /// Set if there may be older ones.
    pub next: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS, JsonSchema)]
pub struct LineageQuery {
    pub flowfile: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS, JsonSchema)]
#[ts(optional_fields)]
pub struct RelativesQuery {
    pub flowfile: String,
    pub side: Side,
    /// The uuids of those to leave out, with commas between them.
    pub except: Option<String>,
    pub offset: Option<u64>,
    /// 100 if left out, and 1,000 at most.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FamilyRequest {
    pub flowfile: String,
    pub cluster: ClusterContext,
}

/// Has either `event` or `query`.
#[derive(Clone, Debug, Serialize, Deserialize, TS, JsonSchema)]
#[ts(optional_fields)]
pub struct ReplayRequest {
    pub event: Option<String>,
    pub query: Option<String>,
    /// From a plan. The replay then does just what that showed, or is refused as `stale`.
    pub shown: Option<String>,
    /// Only from another node.
    #[serde(default)]
    #[ts(skip)]
    pub cluster: ClusterContext,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS, JsonSchema)]
pub struct ReplayReply {
    pub count: u64,
    pub skipped: u64,
    /// Why the first of those was.
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS, JsonSchema)]
pub struct ExportQuery {
    #[serde(default)]
    pub query: String,
    pub format: ExportFormat,
    /// `false` leaves out the first row of CSV.
    #[ts(optional)]
    pub heading: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ExportFormat {
    Jsonl,
    Csv,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS, JsonSchema)]
pub struct AuditEntry {
    pub time: i64,
    pub user: String,
    pub action: String,
    /// What it concerned. Never data, a search or a setting's value: read-only tokens get this list.
    pub detail: String,
}

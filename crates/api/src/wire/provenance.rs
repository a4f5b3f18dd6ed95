//! What happened, to FlowFiles and to the flow.

use leat_model::EventView;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Deserialize, TS, JsonSchema)]
#[ts(optional_fields)]
pub struct ProvenanceQuery {
    /// Such as `filename:orders-* type:SEND last 15 min`.
    pub query: Option<String>,
    /// The `next` of the page before.
    pub before: Option<String>,
    /// 100 if left out, and 1,000 at most.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, TS, JsonSchema)]
pub struct ProvenancePage {
    /// Newest first. A long search answers early, with fewer than were asked for.
    pub events: Vec<EventView>,
    /// Set if there may be older ones.
    pub next: Option<String>,
}

#[derive(Debug, Deserialize, TS, JsonSchema)]
pub struct LineageQuery {
    pub flowfile: String,
}

#[derive(Clone, Debug, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ReplayRequest {
    Event(String),
    Query(String),
}

#[derive(Debug, Serialize, Deserialize, TS, JsonSchema)]
pub struct ReplayReply {
    pub count: u64,
    pub skipped: u64,
    /// Why the first of those was.
    pub reason: Option<String>,
}

#[derive(Debug, Deserialize, TS, JsonSchema)]
pub struct ExportQuery {
    #[serde(default)]
    pub query: String,
    pub format: ExportFormat,
    /// `false` leaves out the first row of CSV.
    #[ts(optional)]
    pub heading: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ExportFormat {
    Jsonl,
    Csv,
}

#[derive(Debug, Deserialize, Serialize, TS, JsonSchema)]
pub struct AuditEntry {
    pub time: i64,
    pub user: String,
    pub action: String,
    /// What it concerned. Never a setting's value, which may be a secret.
    pub detail: String,
}

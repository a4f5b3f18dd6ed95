//! What a source's position belongs to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A source that a change would point at something that it has never read, so that it begins from nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
pub struct FreshStart {
    pub processor: String,
    /// What differs, before and after the change, such as `table orders`.
    pub was: String,
    pub now: String,
}

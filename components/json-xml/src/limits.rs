//! The limits on a user's program that all these processors share.

use leat_sdk::{DataSize, TimeSpan};
use leat_worker::Limits;
use schemars::JsonSchema;
use serde::Deserialize;

/// About the most memory that a byte of text takes once it is parsed, as in `[1,1,1]`.
const PARSED_BYTES_PER_BYTE: u64 = 40;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct LimitSettings {
    /// The longest that it may work on one document, once that is read.
    #[schemars(extend("default" = "10 sec", "advanced" = true))]
    time_limit: TimeSpan,
    /// The most memory that it may use, besides room for the document itself.
    #[schemars(extend("default" = "512 MB", "advanced" = true))]
    memory_limit: DataSize,
}

impl LimitSettings {
    pub fn for_document(self, text: &[u8]) -> Limits {
        Limits { time: self.time_limit, memory: self.memory_limit, overhead: text.len() as u64 * PARSED_BYTES_PER_BYTE }
    }
}

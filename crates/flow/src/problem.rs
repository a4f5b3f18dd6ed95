//! What is wrong with a flow, and where.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
pub struct Problem {
    /// The keys that lead to the place in the flow file, such as
    /// `["processors", "put", "properties", "directory"]`. The last ones need not exist.
    pub path: Vec<String>,
    /// The cause and the way out.
    pub message: String,
    /// Counted from 1. Filled in by the document, which knows the text.
    pub line: Option<u32>,
}

impl Problem {
    pub fn at<K: ToString>(path: impl IntoIterator<Item = K>, message: impl Into<String>) -> Self {
        let path = path.into_iter().map(|key| key.to_string()).collect();
        Self { path, message: message.into(), line: None }
    }

    /// Whether this is about the entry `id` of a table such as `processors`.
    pub fn concerns(&self, table: &str, id: &str) -> bool {
        matches!(self.path.as_slice(), [first, second, ..] if first == table && second == id)
    }
}

/// The message after its place, such as `processors.put.properties.directory: …`.
impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.path.join("."), self.message)
    }
}

/// Whether two names differ only in letter case and punctuation, as `SASL_SSL` and `sasl-ssl` do.
pub fn spelled_alike(one: &str, other: &str) -> bool {
    let letters = |text| str::chars(text).filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
    letters(one).eq(letters(other))
}

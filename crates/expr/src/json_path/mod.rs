//! JsonPath in the dialect of Jayway's library, which NiFi uses. Numbers keep every digit.

mod aggregate;
mod edit;
mod filter;
mod parser;
mod scan;
mod select;

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use crate::InvalidNumber;
pub use edit::Edit;
pub use filter::exact_number;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct JsonPathError(String);

#[derive(Clone, Debug)]
pub struct JsonPath {
    source: Arc<str>,
    path: Arc<Path>,
}

#[derive(Debug)]
struct Path {
    /// Starts at `@` rather than `$`.
    relative: bool,
    steps: Vec<Step>,
    function: Option<aggregate::Function>,
}

#[derive(Debug)]
enum Step {
    Names(Vec<String>),
    Indexes(Vec<i64>),
    Slice(Option<i64>, Option<i64>),
    Wildcard,
    Filter(filter::Filter),
    /// `..`: the next step applies at every depth.
    Descend,
}

impl Path {
    /// How many steps from the start lead to at most one value.
    fn definite_steps(&self) -> usize {
        let is_definite = |(index, step): &(usize, &Step)| match step {
            // Several names at the end pick one object with those fields.
            Step::Names(names) => names.len() == 1 || index + 1 == self.steps.len(),
            Step::Indexes(indexes) => indexes.len() == 1,
            _ => false,
        };
        self.steps.iter().enumerate().take_while(is_definite).count()
    }
}

impl JsonPath {
    pub fn new(source: &str) -> Result<JsonPath, JsonPathError> {
        Ok(JsonPath { source: source.into(), path: Arc::new(parser::parse(source)?) })
    }

    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// Whether it names one value. Any other path gives an array of its matches.
    pub fn is_definite(&self) -> bool {
        self.path.definite_steps() == self.path.steps.len()
    }

    /// `None` if the path, as far as it is definite, is not in the document.
    pub fn read<'v>(&self, document: &'v Value) -> Result<Option<Cow<'v, Value>>, JsonPathError> {
        self.read_with(document, InvalidNumber::Null)
    }

    /// `invalid_number` says whether `sum()` and its kin may pass over text.
    pub(crate) fn read_with<'v>(
        &self,
        document: &'v Value,
        invalid_number: InvalidNumber,
    ) -> Result<Option<Cow<'v, Value>>, JsonPathError> {
        select::Search::new(document).with_invalid_number(invalid_number).read(&self.path, document)
    }
}

/// A result as NiFi puts it in an attribute: a string without quotes, null as empty text, and an
/// array of one as that one.
pub fn to_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        Value::Array(items) if items.len() == 1 => to_text(&items[0]),
        other => other.to_string().into(),
    }
}

//! How far a table has been read: the highest value of its column, and the rows that have that value.

use std::collections::HashMap;

use leat_record::Value;
use leat_sdk::{State, Transaction};

use super::table::Row;

const MARK: &str = "highest";
const TIED: &str = "rows at highest";
const DIGEST_LENGTH: usize = 16;

/// A call reads its transaction's state, and a backlog what is committed.
pub trait ReadState {
    fn read(&mut self, key: &str) -> Option<String>;
}

impl ReadState for Transaction {
    fn read(&mut self, key: &str) -> Option<String> {
        self.state(key)
    }
}

impl ReadState for State {
    fn read(&mut self, key: &str) -> Option<String> {
        self.get(key).cloned()
    }
}

#[derive(Default, PartialEq)]
pub struct Position {
    /// `None` while no row has had a value.
    pub mark: Option<Value>,
    /// The digests of the rows at the mark, sorted.
    pub tied: Vec<u64>,
}

impl Position {
    /// `None` before the first run. Version 0.1 wrote `TABLE.COLUMN`, here `old_suffix`, after each key.
    pub fn load(state: &mut impl ReadState, old_suffix: &str) -> Option<Self> {
        let mut read = |key: &str| state.read(key).or_else(|| state.read(&format!("{key} {old_suffix}")));
        let digests = read(TIED)?;
        let tied = digests.as_bytes().chunks(DIGEST_LENGTH);
        let tied = tied.filter_map(|digits| u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()).collect();
        Some(Self { mark: read(MARK).as_deref().map(read_mark), tied })
    }

    pub fn save(&self, tx: &mut Transaction, old_suffix: &str) {
        let tied: String = self.tied.iter().map(|digest| format!("{digest:016x}")).collect();
        for (key, value) in [(MARK, self.mark.as_ref().map(write_mark)), (TIED, Some(tied))] {
            if tx.state(key) != value {
                tx.set_state(key, value.as_deref());
                tx.set_state(&format!("{key} {old_suffix}"), None);
            }
        }
    }
}

/// Rows that have been read and are expected to come again. Equal rows count one by one.
pub struct Known(HashMap<u64, usize>);

impl Known {
    pub fn new(digests: impl IntoIterator<Item = u64>) -> Self {
        let mut counts = HashMap::new();
        for digest in digests {
            *counts.entry(digest).or_default() += 1;
        }
        Self(counts)
    }

    /// Whether the row is one of them. It is then no longer expected.
    pub fn take_row(&mut self, row: &Row) -> bool {
        !self.0.is_empty() && self.take(row.digest())
    }

    pub fn take(&mut self, digest: u64) -> bool {
        let Some(count) = self.0.get_mut(&digest) else { return false };
        *count -= 1;
        if *count == 0 {
            self.0.remove(&digest);
        }
        true
    }
}

/// With its type, where a database would not find that again from the text.
pub fn write_mark(value: &Value) -> String {
    let kind = match value {
        Value::Int(_) => "integer",
        Value::Float(_) => "float",
        Value::Timestamp(_) => "instant",
        Value::Bytes(bytes) => return format!("bytes {}", hex::encode(bytes)),
        _ => "text",
    };
    format!("{kind} {}", value.to_text())
}

pub fn read_mark(mark: &str) -> Value {
    let (kind, text) = mark.split_once(' ').unwrap_or_default();
    let typed = match kind {
        "integer" => text.parse().ok().map(Value::Int),
        "float" => text.parse().ok().map(Value::Float),
        "instant" => Value::from_iso(text),
        "bytes" => hex::decode(text).ok().map(Value::Bytes),
        _ => None,
    };
    typed.unwrap_or(text.into())
}

//! What is still at a source and not yet taken in.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A dimension that is `None` is not known, which is never the same as zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
pub struct Backlog {
    pub flowfiles: Option<u64>,
    pub bytes: Option<u64>,
    pub records: Option<u64>,
    /// Covers the numbers only.
    pub precision: Precision,
    /// When the component itself last saw nothing left at its source, in milliseconds since 1970.
    pub last_caught_up: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Precision {
    #[default]
    Exact,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the backlog is too large to add up")]
pub struct BacklogOverflow;

impl Backlog {
    pub fn caught_up(now_ms: i64) -> Self {
        Self {
            flowfiles: Some(0),
            bytes: Some(0),
            records: Some(0),
            precision: Precision::Exact,
            last_caught_up: Some(now_ms),
        }
    }

    fn dimensions(&self) -> [bool; 3] {
        [self.flowfiles, self.bytes, self.records].map(|number| number.is_some())
    }

    pub fn has_numbers(&self) -> bool {
        self.dimensions().contains(&true)
    }

    /// Whether it is certain that nothing is left.
    pub fn is_caught_up(&self) -> bool {
        let mut numbers = [self.flowfiles, self.bytes, self.records].into_iter().flatten();
        self.has_numbers() && self.precision == Precision::Exact && numbers.all(|n| n == 0)
    }

    /// A dimension that only one side has is carried over, and makes the sum at-least.
    pub fn checked_add(self, other: Self) -> Result<Self, BacklogOverflow> {
        let sum = |a: Option<u64>, b: Option<u64>| match (a, b) {
            (Some(a), Some(b)) => a.checked_add(b).map(Some).ok_or(BacklogOverflow),
            _ => Ok(a.or(b)),
        };
        let is_exact = |side: &Self| side.precision == Precision::Exact || !side.has_numbers();
        let comparable = self.dimensions() == other.dimensions() || !self.has_numbers() || !other.has_numbers();
        let exact = is_exact(&self) && is_exact(&other) && comparable;
        Ok(Self {
            flowfiles: sum(self.flowfiles, other.flowfiles)?,
            bytes: sum(self.bytes, other.bytes)?,
            records: sum(self.records, other.records)?,
            precision: if exact { Precision::Exact } else { Precision::AtLeast },
            last_caught_up: self.last_caught_up.into_iter().chain(other.last_caught_up).min(),
        })
    }
}

/// A backlog above any of these raises a notification and a signal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BacklogThreshold {
    pub flowfiles: Option<u64>,
    pub records: Option<u64>,
    pub bytes: Option<crate::DataSize>,
}

impl BacklogThreshold {
    pub fn is_passed_by(&self, backlog: &Backlog) -> bool {
        let pairs = [
            (backlog.flowfiles, self.flowfiles),
            (backlog.records, self.records),
            (backlog.bytes, self.bytes.map(|size| size.0)),
        ];
        pairs.iter().any(|(amount, limit)| limit.is_some() && amount > limit)
    }
}

/// What came of asking a component for its backlog.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub enum BacklogReport {
    Reported(Backlog),
    /// It cannot say just now.
    Unknown,
    Failed {
        error: String,
    },
    Unsupported,
}

/// The sum of several reports, and how many went into it in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
pub struct BacklogTotal {
    /// At-least when a part is unknown or failed.
    pub backlog: Backlog,
    pub reported: u32,
    pub unknown: u32,
    pub failed: u32,
}

impl BacklogTotal {
    pub fn of<'a>(reports: impl IntoIterator<Item = &'a BacklogReport>) -> Result<Self, BacklogOverflow> {
        let mut total = Self::default();
        for report in reports {
            match report {
                BacklogReport::Reported(backlog) => {
                    total.backlog = total.backlog.checked_add(*backlog)?;
                    total.reported += 1;
                }
                BacklogReport::Unknown => total.unknown += 1,
                BacklogReport::Failed { .. } => total.failed += 1,
                BacklogReport::Unsupported => {}
            }
        }
        if total.unknown + total.failed > 0 {
            total.backlog.precision = Precision::AtLeast;
        }
        Ok(total)
    }
}

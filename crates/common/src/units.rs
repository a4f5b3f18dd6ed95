//! Sizes and lengths of time, written as people write them: `10 MB`, `5 sec`.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A number of bytes. A KB is 1,024 of them, as in NiFi.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "schema", derive(ts_rs::TS), ts(type = "string"))]
pub struct DataSize(pub u64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "schema", derive(ts_rs::TS), ts(type = "string"))]
pub struct TimeSpan(pub Duration);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnitError {
    #[error("`{0}` is not a size. Write a number and B, KB, MB, GB or TB, such as `10 MB`")]
    Size(String),
    #[error("`{0}` is not a length of time. Write a number and ms, sec, min, hour, day or week, such as `5 sec`")]
    Time(String),
}

/// How many of the smallest unit this one holds, and its spellings.
type Unit = (u128, &'static [&'static str]);

const SECOND: u128 = 1_000_000_000;

/// Largest first. The first spelling is the one that is written.
const SIZE_UNITS: &[Unit] = &[
    (1 << 40, &["TB", "TiB"]),
    (1 << 30, &["GB", "GiB"]),
    (1 << 20, &["MB", "MiB"]),
    (1 << 10, &["KB", "KiB"]),
    (1, &["B", "byte", "bytes", ""]),
];

/// Largest first. The first two spellings are the ones written for one and for several.
const TIME_UNITS: &[Unit] = &[
    (604_800 * SECOND, &["week", "weeks", "w", "wk", "wks"]),
    (86_400 * SECOND, &["day", "days", "d"]),
    (3_600 * SECOND, &["hour", "hours", "h", "hr", "hrs"]),
    (60 * SECOND, &["min", "min", "m", "mins", "minute", "minutes"]),
    (SECOND, &["sec", "sec", "s", "secs", "second", "seconds"]),
    (1_000_000, &["ms", "ms", "milli", "millis", "millisecond", "milliseconds"]),
    (1, &["ns", "ns", "nano", "nanos", "nanosecond", "nanoseconds"]),
];

/// Reads `1.5 GB` in integers, so that no large value is rounded.
fn parse_amount(text: &str, units: &[Unit]) -> Option<u128> {
    let text = text.trim();
    let digits = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, unit) = text.split_at(digits);
    let is_unit = |spelling: &&str| spelling.eq_ignore_ascii_case(unit.trim_start());
    let (factor, _) = units.iter().find(|(_, spellings)| spellings.iter().any(is_unit))?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let scaled: u128 = format!("{whole}{fraction}").parse().ok()?;
    let scale = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    Some(scaled.checked_mul(*factor)? / scale)
}

/// The largest unit that divides the amount.
fn whole_unit(amount: u128, units: &[Unit]) -> (u128, &'static [&'static str]) {
    let divides = |(factor, _): &&Unit| amount >= *factor && amount.is_multiple_of(*factor);
    let (factor, spellings) = units.iter().find(divides).unwrap_or(&units[units.len() - 1]);
    (amount / factor, spellings)
}

impl DataSize {
    /// Rounded for people to read, such as `3.1 GB`.
    pub fn approximate(self) -> String {
        let bytes = self.0 as f64;
        match SIZE_UNITS.iter().find(|(factor, _)| *factor > 1 && bytes >= *factor as f64) {
            Some((factor, spellings)) => {
                let amount = bytes / *factor as f64;
                let decimals = usize::from(amount < 99.95);
                format!("{amount:.decimals$} {}", spellings[0])
            }
            None => format!("{} B", self.0),
        }
    }
}

impl FromStr for DataSize {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        let bytes = parse_amount(text, SIZE_UNITS).and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).ok_or_else(|| UnitError::Size(text.into()))
    }
}

impl fmt::Display for DataSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (amount, spellings) = whole_unit(self.0.into(), SIZE_UNITS);
        write!(f, "{amount} {}", spellings[0])
    }
}

impl TimeSpan {
    pub const fn from_secs(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }

    pub const fn from_millis(milliseconds: u64) -> Self {
        Self(Duration::from_millis(milliseconds))
    }

    /// To add to a time in milliseconds since 1970.
    pub fn millis(self) -> i64 {
        self.0.as_millis().min(1 << 60) as i64
    }
}

impl FromStr for TimeSpan {
    type Err = UnitError;

    /// Refuses more than 584 years, so that adding a span to a clock cannot overflow.
    fn from_str(text: &str) -> Result<Self, UnitError> {
        let nanos = parse_amount(text, TIME_UNITS).and_then(|nanos| nanos.try_into().ok());
        nanos.map(Duration::from_nanos).map(Self).ok_or_else(|| UnitError::Time(text.into()))
    }
}

impl fmt::Display for TimeSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_zero() {
            return f.write_str("0 sec");
        }
        let (amount, spellings) = whole_unit(self.0.as_nanos(), TIME_UNITS);
        write!(f, "{amount} {}", spellings[usize::from(amount != 1)])
    }
}

macro_rules! written_as_text {
    ($unit:ident, $format:literal, $expecting:literal) => {
        impl Serialize for $unit {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $unit {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Text;

                impl Visitor<'_> for Text {
                    type Value = $unit;

                    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                        f.write_str($expecting)
                    }

                    fn visit_str<E: de::Error>(self, text: &str) -> Result<$unit, E> {
                        text.parse().map_err(E::custom)
                    }

                    fn visit_i64<E: de::Error>(self, number: i64) -> Result<$unit, E> {
                        self.visit_str(&number.to_string())
                    }

                    fn visit_u64<E: de::Error>(self, number: u64) -> Result<$unit, E> {
                        self.visit_str(&number.to_string())
                    }
                }

                deserializer.deserialize_any(Text)
            }
        }

        #[cfg(feature = "schema")]
        impl schemars::JsonSchema for $unit {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($unit).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", "format": $format })
            }
        }
    };
}

written_as_text!(DataSize, "size", "a size such as `10 MB`");
written_as_text!(TimeSpan, "duration", "a length of time such as `5 sec`");

//! Dates in the patterns of Java's `DateTimeFormatter`, with English names.

mod format;
mod parse;
mod pattern;
mod zone;

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::error::excerpt;
pub use pattern::DatePattern;
pub use zone::time_zone;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct DateError(String);

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

fn built_in(pattern: &str) -> DatePattern {
    DatePattern::new(pattern).expect("a valid built-in pattern")
}

static JAVA_DATE: LazyLock<DatePattern> = LazyLock::new(|| built_in("EEE MMM dd HH:mm:ss zzz yyyy"));
static SLASHED: LazyLock<DatePattern> = LazyLock::new(|| built_in("yyyy/MM/dd HH:mm:ss[.SSS]"));
static RFC_1123: LazyLock<DatePattern> = LazyLock::new(|| built_in("[EEE, ]d MMM yyyy HH:mm[:ss] z"));

/// Reads ISO 8601 with an offset, or RFC 1123.
pub fn parse_instant(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| Some(RFC_1123.parse(text, &TimeZone::UTC).ok()?.timestamp()))
}

/// Reads the forms that need no pattern.
pub(crate) fn parse_without_pattern(text: &str) -> Result<Timestamp, DateError> {
    let local = |pattern: &DatePattern| Some(pattern.parse(text, &TimeZone::system()).ok()?.timestamp());
    let time = match text.parse() {
        Ok(milliseconds) => Timestamp::from_millisecond(milliseconds).ok(),
        Err(_) => parse_instant(text).or_else(|| local(&JAVA_DATE)).or_else(|| local(&SLASHED)),
    };
    time.ok_or_else(|| {
        DateError(format!("{} is not a date in a standard form; read it with toDate('pattern') first", excerpt(text)))
    })
}

/// As Java's `Date.toString`.
pub(crate) fn format_date(time: Timestamp) -> String {
    JAVA_DATE.format(&time.to_zoned_datetime(TimeZone::system()))
}

/// As Java's `Instant.toString`, with the fraction in groups of three digits.
pub(crate) fn format_instant(time: Timestamp) -> String {
    let nanoseconds = time.subsec_nanosecond();
    let digits = [1_000_000_000, 1_000_000, 1_000].iter().filter(|&&unit| nanoseconds % unit != 0).count() * 3;
    format!("{time:.digits$}")
}

//! The values that the attributes `sql.args.N.value`, `.type` and `.format` give to the `?` of a statement.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use leat_expr::Attributes;
use leat_expr::date::DatePattern;
use leat_record::{Value, excerpt};
use leat_sdk::{Error, Result};

type Read<T> = Result<T, Box<dyn std::error::Error>>;

const ISO_DATE: &str = "yyyy-MM-dd[XXX]";
const ISO_TIME: &str = "HH:mm[:ss[.S]][XXX]";
const ISO_TIMESTAMP: &str = "yyyy-MM-dd[['T'][ ]HH:mm[:ss[.S]][XXX]]";

pub struct Argument {
    pub value: Value,
    /// For PostgreSQL, which would take the value for text where its place does not decide.
    pub cast: Option<&'static str>,
}

#[derive(Clone, Copy)]
enum Kind {
    Boolean,
    Integer(&'static str),
    Float(&'static str),
    Decimal,
    Date,
    Time,
    Timestamp,
    Bytes,
    Text,
}

impl Kind {
    /// By its number in `java.sql.Types`.
    fn of(number: i32) -> Self {
        match number {
            -7 | 16 => Self::Boolean,
            -6 | 5 => Self::Integer("SMALLINT"),
            4 => Self::Integer("INTEGER"),
            -5 => Self::Integer("BIGINT"),
            7 => Self::Float("REAL"),
            6 | 8 => Self::Float("DOUBLE PRECISION"),
            2 | 3 => Self::Decimal,
            91 => Self::Date,
            92 => Self::Time,
            93 | 2014 => Self::Timestamp,
            -4..=-2 | 2004 => Self::Bytes,
            _ => Self::Text,
        }
    }

    fn cast(self) -> Option<&'static str> {
        match self {
            Self::Integer(name) | Self::Float(name) => Some(name),
            Self::Decimal => Some("NUMERIC"),
            Self::Bytes => Some("BYTEA"),
            _ => None,
        }
    }

    fn read(self, text: &str, format: &str) -> Read<Value> {
        Ok(match self {
            Self::Boolean => match text.to_lowercase().as_str() {
                "true" | "t" | "1" => Value::Bool(true),
                "false" | "f" | "0" => Value::Bool(false),
                _ => return Err("it is neither true nor false".into()),
            },
            Self::Integer(_) => Value::Int(text.parse().map_err(|_| "it is no whole number of 64 bits")?),
            Self::Float(_) => Value::Float(text.parse().map_err(|_| "it is no number")?),
            Self::Decimal => Value::lenient_number(text).ok_or("it is no number")?,
            Self::Date => Value::Date(match millis(text, format) {
                Some(instant) => date_of(instant),
                None => parse(text, format, ISO_DATE)?.date(),
            }),
            Self::Time => Value::Time(match millis(text, format) {
                Some(instant) => TimeZone::system().to_datetime(instant).time(),
                None => parse(text, format, ISO_TIME)?.time(),
            }),
            Self::Timestamp => {
                let instant = match millis(text, format) {
                    Some(instant) => instant,
                    None => parse(text, format, ISO_TIMESTAMP)?.timestamp(),
                };
                // Sessions are in UTC, and SQLite compares this form rightly with that of its own functions.
                Value::text(sql_timestamp(TimeZone::UTC.to_datetime(instant)))
            }
            Self::Bytes => Value::Bytes(match format {
                "" | "ascii" if text.is_ascii() => text.into(),
                "" | "ascii" => return Err("it is not ASCII. Use the format `hex` or `base64`".into()),
                "hex" => hex::decode(text)?,
                "base64" => BASE64_STANDARD.decode(text)?,
                other => return Err(format!("{} is not `ascii`, `hex` or `base64`", excerpt(other)).into()),
            }),
            Self::Text => Value::text(text),
        })
    }
}

pub fn are_given(attributes: &dyn Attributes) -> bool {
    attributes.get("sql.args.1.value").or(attributes.get("sql.args.1.type")).is_some()
}

/// Counts from 1. With no value it is NULL, and with no type it is text.
pub fn argument(number: usize, attributes: &dyn Attributes) -> Result<Argument> {
    let name = format!("sql.args.{number}");
    let get = |part: &str| attributes.get(&format!("{name}.{part}"));
    let format = get("format").unwrap_or_default();
    let type_number = get("type").unwrap_or_default();
    let kind = match type_number.trim().parse() {
        Ok(number) => Kind::of(number),
        Err(_) if type_number.is_empty() && format.is_empty() => Kind::Text,
        Err(_) => {
            return Err(Error::data(format!(
                "`{name}.type` must be the number of a JDBC type, such as 12 for text, 4 for an integer, 91 for a \
                 date, 93 for a timestamp or -2 for bytes."
            )));
        }
    };
    let value = match get("value") {
        None => Value::Null,
        Some(text) => kind.read(&text, &format).map_err(|cause| {
            let cause = cause.to_string();
            Error::data(format!("`{name}.value` does not fit the type {type_number}: {}.", cause.trim_end_matches('.')))
        })?,
    };
    Ok(Argument { value, cast: kind.cast() })
}

/// Such as `2026-04-03 10:00:00.5`.
pub fn sql_timestamp(time: DateTime) -> String {
    format!("{} {}", time.date(), time.time())
}

fn millis(text: &str, format: &str) -> Option<Timestamp> {
    Timestamp::from_millisecond(text.parse().ok().filter(|_| format.is_empty())?).ok()
}

/// A date as a number is a midnight, either in UTC or here.
fn date_of(instant: Timestamp) -> Date {
    let utc = TimeZone::UTC.to_datetime(instant);
    if utc.time() == Time::midnight() { utc.date() } else { TimeZone::system().to_datetime(instant).date() }
}

/// `format` is a pattern, or the name of a constant of Java's `DateTimeFormatter`.
fn parse(text: &str, format: &str, otherwise: &str) -> Read<ZonedDateTime> {
    let pattern = match format {
        "" => otherwise,
        "BASIC_ISO_DATE" => "yyyyMMdd[XX]",
        "ISO_LOCAL_DATE" | "ISO_OFFSET_DATE" | "ISO_DATE" => ISO_DATE,
        "ISO_LOCAL_TIME" | "ISO_OFFSET_TIME" | "ISO_TIME" => ISO_TIME,
        "ISO_LOCAL_DATE_TIME" | "ISO_OFFSET_DATE_TIME" | "ISO_ZONED_DATE_TIME" | "ISO_DATE_TIME" | "ISO_INSTANT" => {
            "yyyy-MM-dd'T'HH:mm[:ss[.S]][XXX]['['VV']']"
        }
        "ISO_ORDINAL_DATE" => "yyyy-DDD[XXX]",
        "ISO_WEEK_DATE" => {
            let midnight = Date::strptime("%G-W%V-%u", text)?.to_datetime(Time::midnight());
            return Ok(midnight.to_zoned_datetime(TimeZone::UTC)?);
        }
        "RFC_1123_DATE_TIME" => "[EEE, ]d MMM yyyy HH:mm[:ss] z",
        pattern => pattern,
    };
    Ok(DatePattern::new(pattern)?.parse(text, &TimeZone::UTC)?)
}

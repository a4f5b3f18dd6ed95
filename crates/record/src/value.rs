use std::borrow::Cow;
use std::cmp::Ordering;

use base64::prelude::{BASE64_STANDARD, Engine};
use compact_str::CompactString;
use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};

use crate::{Decimal, Record, json};

/// The value of a field. A map is a [`Record`] whose field names are its keys.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// A number that was computed, or stored, as binary floating point.
    Float(f64),
    /// Any other number.
    Decimal(Decimal),
    Text(CompactString),
    Bytes(Vec<u8>),
    Date(Date),
    Time(Time),
    /// An instant, as the date and time in UTC. The library's own type ends before the last day of the year 9999.
    Timestamp(DateTime),
    /// A date and time in no particular zone.
    LocalTimestamp(DateTime),
    Array(Vec<Value>),
    Record(Record),
}

impl Value {
    pub fn text(text: impl Into<CompactString>) -> Self {
        Self::Text(text.into())
    }

    pub fn instant(instant: Timestamp) -> Self {
        Self::Timestamp(jiff::tz::Offset::UTC.to_datetime(instant))
    }

    /// A date, a local time or an instant, in the usual spellings of ISO 8601.
    pub fn from_iso(text: &str) -> Option<Self> {
        crate::spelling::iso::read(text)
    }

    /// A time of day such as `9:05` or `10:30:00.5`.
    pub fn from_clock(text: &str) -> Option<Self> {
        crate::spelling::iso::clock(text).map(Self::Time)
    }

    /// The number that `text` spells in JSON's grammar, which writes back as the same text.
    pub fn number(text: &str) -> Option<Self> {
        let whole = crate::decimal::number_length(text.as_bytes())? == text.len();
        whole.then(|| Self::from_json_number(text))
    }

    pub(crate) fn from_json_number(text: &str) -> Self {
        match text.parse() {
            Ok(integer) if text != "-0" => Self::Int(integer),
            _ => Self::Decimal(Decimal(text.into())),
        }
    }

    /// The number in `text`, also where it has spaces around it, a plus sign or leading zeros.
    pub fn lenient_number(text: &str) -> Option<Self> {
        let text = text.trim();
        Self::number(text).or_else(|| {
            let sign = if text.starts_with('-') { "-" } else { "" };
            let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
            let digits = unsigned.trim_start_matches('0');
            match digits.bytes().next() {
                _ if unsigned.is_empty() => None,
                Some(b'1'..=b'9') => Self::number(&format!("{sign}{digits}")),
                Some(b'e' | b'E') => None,
                _ => Self::number(&format!("{sign}0{digits}")),
            }
        })
    }

    /// A single-precision float as the double of the same shortest spelling: 0.1 stays 0.1.
    pub fn from_f32(float: f32) -> Self {
        Self::Float(float.to_string().parse().unwrap_or(f64::NAN))
    }

    /// Replaces the value with text, in the buffer that it has already if it is text.
    #[inline]
    pub fn set_text(&mut self, text: &str) {
        match self {
            Self::Text(buffer) if buffer.is_heap_allocated() && buffer.capacity() < 4096 => {
                buffer.clear();
                buffer.push_str(text);
            }
            _ => *self = Self::text(text),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_) | Self::Decimal(_))
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_record(&self) -> Option<&Record> {
        match self {
            Self::Record(record) => Some(record),
            _ => None,
        }
    }

    /// A finite number's exact digits.
    pub fn to_decimal(&self) -> Option<Decimal> {
        match self {
            Self::Int(integer) => Some((*integer).into()),
            Self::Float(float) => Decimal::from_f64(*float),
            Self::Decimal(decimal) => Some(decimal.clone()),
            _ => None,
        }
    }

    /// A number's nearest double.
    pub fn to_f64(&self) -> Option<f64> {
        match self {
            Self::Int(integer) => Some(*integer as f64),
            Self::Float(float) => Some(*float),
            Self::Decimal(decimal) => Some(decimal.to_f64()),
            _ => None,
        }
    }

    /// A number that is whole and in range.
    pub fn to_i64(&self) -> Option<i64> {
        match self {
            Self::Int(integer) => Some(*integer),
            _ => self.to_decimal()?.unscaled(19, 0)?.parse().ok(),
        }
    }

    /// A number as it is, or the number that text spells.
    pub fn to_number(&self) -> Option<Cow<'_, Self>> {
        match self {
            Self::Text(text) => Self::lenient_number(text).map(Cow::Owned),
            _ => self.is_number().then_some(Cow::Borrowed(self)),
        }
    }

    /// Orders two numbers exactly.
    pub fn compare_numbers(&self, other: &Self) -> Option<Ordering> {
        if let (Self::Int(left), Self::Int(right)) = (self, other) {
            return Some(left.cmp(right));
        }
        match (self.to_decimal(), other.to_decimal()) {
            (Some(left), Some(right)) => Some(left.compare(&right)),
            _ => self.to_f64()?.partial_cmp(&other.to_f64()?),
        }
    }

    /// The value as text: times in ISO 8601, bytes in base64, containers as JSON, null as nothing.
    pub fn to_text(&self) -> Cow<'_, str> {
        match self {
            Self::Null => "".into(),
            Self::Bool(flag) => if *flag { "true" } else { "false" }.into(),
            Self::Int(integer) => integer.to_string().into(),
            Self::Float(f64::INFINITY) => "Infinity".into(),
            Self::Float(f64::NEG_INFINITY) => "-Infinity".into(),
            Self::Float(float) => format!("{float:?}").into(),
            Self::Decimal(decimal) => decimal.as_str().into(),
            Self::Text(text) => text.as_str().into(),
            Self::Bytes(bytes) => BASE64_STANDARD.encode(bytes).into(),
            Self::Date(date) => date.to_string().into(),
            Self::Time(time) => time.to_string().into(),
            Self::Timestamp(utc) => format!("{utc}Z").into(),
            Self::LocalTimestamp(local) => local.to_string().into(),
            Self::Array(_) | Self::Record(_) => json::to_string(self).into(),
        }
    }

    /// The value as a message shows it.
    pub fn describe(&self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Array(_) => "an array".into(),
            Self::Record(_) => "a record".into(),
            Self::Bool(_) | Self::Int(_) | Self::Float(_) => self.to_text().into(),
            _ => crate::excerpt(&self.to_text()),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl From<i64> for Value {
    fn from(integer: i64) -> Self {
        Self::Int(integer)
    }
}

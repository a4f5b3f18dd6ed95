use std::borrow::Cow;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use leat_expr::date::{DatePattern, parse_instant};

use crate::{Type, Value};

/// How a text format spells dates and times: by a Java pattern, or else in ISO 8601.
/// A timestamp whose text names no zone is in the system's zone.
#[derive(Debug, Clone, Default)]
pub struct DateFormats {
    pub date: Option<DatePattern>,
    pub time: Option<DatePattern>,
    pub timestamp: Option<DatePattern>,
}

impl DateFormats {
    /// As [`Value::to_text`], but with dates and times in these patterns.
    pub fn to_text<'a>(&self, value: &'a Value) -> Cow<'a, str> {
        self.format(value).map_or_else(|| value.to_text(), Cow::Owned)
    }

    fn format(&self, value: &Value) -> Option<String> {
        let (pattern, civil) = match value {
            Value::Timestamp(instant) => {
                let pattern = self.timestamp.as_ref()?;
                return Some(pattern.format(&instant.to_zoned_datetime(TimeZone::system())));
            }
            Value::Date(date) => (&self.date, date.to_datetime(Time::midnight())),
            Value::Time(time) => (&self.time, Date::constant(1970, 1, 1).to_datetime(*time)),
            Value::LocalTimestamp(local) => (&self.timestamp, *local),
            _ => return None,
        };
        Some(pattern.as_ref()?.format(&civil.to_zoned_datetime(TimeZone::UTC).ok()?))
    }

    /// The timestamp, date or time that `text` spells in one of the patterns that are set.
    pub fn recognize(&self, text: &str) -> Option<Value> {
        let timestamp = || parse(&self.timestamp, text, &TimeZone::system());
        (self.timestamp.as_ref().and_then(|_| timestamp()).map(|at| Value::Timestamp(at.timestamp())))
            .or_else(|| Some(Value::Date(parse(&self.date, text, &TimeZone::UTC)?.date())))
            .or_else(|| Some(Value::Time(parse(&self.time, text, &TimeZone::UTC)?.time())))
    }

    /// The value as a date or time of this type. A number counts milliseconds, as in NiFi.
    pub(crate) fn convert(&self, value: &Value, kind: &Type) -> Option<Value> {
        let midnight = |civil: DateTime| (civil.time() == Time::midnight()).then(|| civil.date());
        Some(match (kind, value) {
            (Type::Date, Value::Text(text)) => Value::Date(match parse(&self.date, text, &TimeZone::UTC) {
                Some(parsed) => parsed.date(),
                None => midnight(iso_civil(text).or_else(|| Some(utc(from_millis(value)?)))?)?,
            }),
            (Type::Date, Value::LocalTimestamp(civil)) => Value::Date(midnight(*civil)?),
            (Type::Date, _) => {
                let instant = from_millis(value)?;
                let local = || midnight(instant.to_zoned_datetime(TimeZone::system()).datetime());
                Value::Date(midnight(utc(instant)).or_else(local)?)
            }
            (Type::Time(_), Value::Text(text)) if value.to_number().is_none() || self.time.is_some() => {
                let parsed = parse(&self.time, text, &TimeZone::UTC).map(|parsed| parsed.time());
                let is_bare = text.bytes().all(|byte| matches!(byte, b'0'..=b':' | b'.'));
                Value::Time(parsed.or_else(|| text.parse().ok().filter(|_| is_bare))?)
            }
            (Type::Time(_), _) => {
                let civil = utc(from_millis(value)?);
                (civil.date() == Date::constant(1970, 1, 1)).then(|| Value::Time(civil.time()))?
            }
            (Type::Timestamp(_), _) => Value::Timestamp(self.instant(value, TimeZone::system())?),
            (Type::LocalTimestamp(_), _) => Value::LocalTimestamp(utc(self.instant(value, TimeZone::UTC)?)),
            _ => return None,
        })
    }

    fn instant(&self, value: &Value, zone: TimeZone) -> Option<Timestamp> {
        let civil = match value {
            Value::Date(date) => date.to_datetime(Time::midnight()),
            Value::LocalTimestamp(civil) => *civil,
            Value::Text(text) => {
                let parsed = parse(&self.timestamp, text, &zone).map(|parsed| parsed.timestamp());
                match parsed.or_else(|| from_millis(value)).or_else(|| parse_instant(text)) {
                    Some(instant) => return Some(instant),
                    None => iso_civil(text)?,
                }
            }
            _ => return from_millis(value),
        };
        Some(civil.to_zoned_datetime(zone).ok()?.timestamp())
    }
}

fn parse(pattern: &Option<DatePattern>, text: &str, zone: &TimeZone) -> Option<ZonedDateTime> {
    pattern.as_ref()?.parse(text, zone).ok()
}

fn iso_civil(text: &str) -> Option<DateTime> {
    text.parse().ok()
}

fn from_millis(value: &Value) -> Option<Timestamp> {
    match value {
        Value::Timestamp(instant) => Some(*instant),
        _ => Timestamp::from_millisecond(value.to_number()?.to_i64()?).ok(),
    }
}

fn utc(instant: Timestamp) -> DateTime {
    instant.to_zoned_datetime(TimeZone::UTC).datetime()
}

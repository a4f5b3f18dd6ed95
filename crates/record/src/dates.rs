use std::borrow::Cow;

use jiff::ZonedDateTime;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use leat_expr::date::{DatePattern, parse_instant};

use crate::spelling::iso;
use crate::{Type, Unit, Value, epoch};

/// No text names this offset, so it shows that a text named none. It also reaches to the end of the year 9999,
/// which the library's instants do not in UTC.
const NO_ZONE: TimeZone = TimeZone::fixed(Offset::MAX);

/// How a text format spells dates and times: by a Java pattern, or else in ISO 8601.
#[derive(Debug, Clone, Default)]
pub struct DateFormats {
    pub date: Option<DatePattern>,
    pub time: Option<DatePattern>,
    pub timestamp: Option<DatePattern>,
    /// Where the times with no offset were, and where a pattern shows an instant. Without it, no time is moved.
    pub zone: Option<TimeZone>,
}

impl DateFormats {
    pub fn has_pattern(&self) -> bool {
        self.date.is_some() || self.time.is_some() || self.timestamp.is_some()
    }

    pub fn is_set(&self) -> bool {
        self.has_pattern() || self.zone.is_some()
    }

    /// As [`Value::to_text`], but with dates and times in these patterns.
    pub fn to_text<'a>(&self, value: &'a Value) -> Cow<'a, str> {
        self.format(value).map_or_else(|| value.to_text(), Cow::Owned)
    }

    /// `None` if no setting concerns the value.
    pub fn format(&self, value: &Value) -> Option<String> {
        let (pattern, civil) = match value {
            Value::Timestamp(utc) => match self.zone.as_ref().and_then(|zone| in_zone(*utc, zone)) {
                Some(there) => {
                    let with_offset = || there.timestamp().display_with_offset(there.offset()).to_string();
                    return Some(self.timestamp.as_ref().map_or_else(with_offset, |pattern| pattern.format(&there)));
                }
                None => (&self.timestamp, *utc),
            },
            Value::Date(date) => (&self.date, date.to_datetime(Time::midnight())),
            Value::Time(time) => (&self.time, Date::constant(1970, 1, 1).to_datetime(*time)),
            Value::LocalTimestamp(local) => (&self.timestamp, *local),
            _ => return None,
        };
        let pattern = pattern.as_ref()?;
        let unmoved = civil.to_zoned_datetime(TimeZone::UTC).or_else(|_| civil.to_zoned_datetime(NO_ZONE));
        Some(pattern.format(&unmoved.ok()?))
    }

    /// The timestamp, date or time that `text` spells in one of the patterns that are set. With a zone, also the
    /// instant that a time in ISO 8601 was there.
    pub fn recognize(&self, text: &str) -> Option<Value> {
        let in_iso =
            || self.zone.as_ref().and_then(|_| iso::read(text)).filter(|value| !matches!(value, Value::Date(_)));
        (self.patterned_timestamp(text).or_else(in_iso).and_then(|time| self.placed(time)))
            .or_else(|| Some(Value::Date(parse(&self.date, text)?.date())))
            .or_else(|| Some(Value::Time(parse(&self.time, text)?.time())))
    }

    fn patterned_timestamp(&self, text: &str) -> Option<Value> {
        let parsed = parse(&self.timestamp, text)?;
        Some(match parsed.offset() == Offset::MAX {
            true => Value::LocalTimestamp(parsed.datetime()),
            false => Value::instant(parsed.timestamp()),
        })
    }

    /// Makes a local time an instant, if the zone is known.
    fn placed(&self, time: Value) -> Option<Value> {
        match (&self.zone, time) {
            (Some(zone), Value::LocalTimestamp(local)) => Some(match zone.to_timestamp(local) {
                Ok(instant) => Value::instant(instant),
                // The last day of the year 9999 stands for "never", in every zone.
                Err(_) => Value::Timestamp(local),
            }),
            (_, time) => Some(time),
        }
    }

    /// The value as a date or time of this type. A number counts milliseconds, as in NiFi. With no zone, a local
    /// time that has to be an instant keeps its clock, in UTC.
    pub(crate) fn convert(&self, value: &Value, kind: &Type) -> Option<Value> {
        let midnight = |civil: DateTime| (civil.time() == Time::midnight()).then(|| Value::Date(civil.date()));
        if let (Type::Date, Value::Text(text)) = (kind, value)
            && let Some(parsed) = parse(&self.date, text)
        {
            return Some(Value::Date(parsed.date()));
        }
        if let (Type::Time(_), Value::Text(text)) = (kind, value)
            && (value.to_number().is_none() || self.time.is_some())
        {
            let is_bare = text.bytes().all(|byte| matches!(byte, b'0'..=b':' | b'.'));
            let parsed = parse(&self.time, text).map(|parsed| parsed.time()).or_else(|| iso::clock(text));
            return parsed.or_else(|| text.parse().ok().filter(|_| is_bare)).map(Value::Time);
        }
        let there = |utc| self.zone.as_ref().and_then(|zone| in_zone(utc, zone)).map_or(utc, |there| there.datetime());
        match (kind, self.any_time(value)?) {
            (Type::Date, Value::LocalTimestamp(local)) => midnight(local),
            (Type::Date, Value::Timestamp(utc)) => midnight(utc).or_else(|| midnight(there(utc))),
            (Type::Time(_), Value::Timestamp(utc)) => {
                (utc.date() == Date::constant(1970, 1, 1)).then(|| Value::Time(utc.time()))
            }
            (Type::Timestamp(_), time) => match self.placed(time)? {
                Value::LocalTimestamp(local) => Some(Value::Timestamp(local)),
                instant => Some(instant),
            },
            (Type::LocalTimestamp(_), Value::Timestamp(utc)) => Some(Value::LocalTimestamp(there(utc))),
            (Type::LocalTimestamp(_), local) => Some(local),
            _ => None,
        }
    }

    /// An instant or a local time.
    fn any_time(&self, value: &Value) -> Option<Value> {
        let counted = || {
            let milliseconds = value.to_number()?.to_i64()?;
            epoch::from_integer(milliseconds.into(), &Type::Timestamp(Unit::Millis)).ok()
        };
        match value {
            Value::Date(date) => Some(Value::LocalTimestamp(date.to_datetime(Time::midnight()))),
            Value::Timestamp(_) | Value::LocalTimestamp(_) => Some(value.clone()),
            Value::Text(text) => (self.patterned_timestamp(text))
                .or_else(|| self.any_time(&iso::read(text)?))
                .or_else(counted)
                .or_else(|| parse_instant(text).map(Value::instant))
                .or_else(|| text.parse().ok().map(Value::LocalTimestamp)),
            _ => counted(),
        }
    }
}

fn parse(pattern: &Option<DatePattern>, text: &str) -> Option<ZonedDateTime> {
    pattern.as_ref()?.parse_recent(text, &NO_ZONE, jiff::Timestamp::now).ok()
}

fn in_zone(utc: DateTime, zone: &TimeZone) -> Option<ZonedDateTime> {
    Some(TimeZone::UTC.to_timestamp(utc).ok()?.to_zoned_datetime(zone.clone()))
}

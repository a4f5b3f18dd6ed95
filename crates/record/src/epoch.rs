//! Times and decimals as the integers that Arrow, Avro and Parquet store.

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};

use crate::{Decimal, Error, Result, Type, Value};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const SECONDS_PER_DAY: i64 = 86_400;
const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;

/// The value of type `kind` that is stored as an integer.
#[inline]
pub fn from_integer(count: i128, kind: &Type) -> Result<Value> {
    let civil = || {
        let count = i64::try_from(count).ok()?;
        let since = match kind {
            Type::Time(unit) | Type::Timestamp(unit) | Type::LocalTimestamp(unit) => {
                let per_second = NANOSECONDS_PER_SECOND / unit.nanoseconds();
                SignedDuration::new(count / per_second, (count % per_second * unit.nanoseconds()) as i32)
            }
            _ => SignedDuration::from_secs(count.checked_mul(SECONDS_PER_DAY)?),
        };
        EPOCH.checked_add(since).ok()
    };
    let value = match kind {
        Type::Date => civil().map(|civil| Value::Date(civil.date())),
        Type::Time(_) => civil().filter(|civil| civil.date() == EPOCH.date()).map(|civil| Value::Time(civil.time())),
        Type::Timestamp(_) => civil().map(Value::Timestamp),
        Type::LocalTimestamp(_) => civil().map(Value::LocalTimestamp),
        Type::Decimal { scale, .. } if *scale > 0 => Some(Value::Decimal(Decimal::from_unscaled(count, *scale))),
        _ => i64::try_from(count).map(Value::Int).ok().or_else(|| Value::number(&count.to_string())),
    };
    value.ok_or_else(|| Error::data(format!("{count} is out of range for the type {kind}")))
}

/// The integer that stores a value as type `kind`, unless that would lose something.
#[inline]
pub fn to_integer<T: TryFrom<i128>>(value: &Value, kind: &Type) -> Option<T> {
    let count = match (value, kind) {
        (_, Type::Decimal { precision, scale }) => value.to_decimal()?.unscaled(*precision, *scale)?.parse().ok()?,
        (Value::Int(integer), Type::Int | Type::Long) => (*integer).into(),
        (Value::Date(date), Type::Date) => (date.duration_since(EPOCH.date()).as_secs() / SECONDS_PER_DAY).into(),
        (_, Type::Time(unit) | Type::Timestamp(unit) | Type::LocalTimestamp(unit)) => {
            let civil = match (value, kind) {
                (Value::Time(time), Type::Time(_)) => EPOCH.date().to_datetime(*time),
                (Value::Date(date), Type::LocalTimestamp(_)) => date.to_datetime(Time::midnight()),
                (Value::LocalTimestamp(civil), Type::LocalTimestamp(_)) => *civil,
                (Value::Timestamp(utc), Type::Timestamp(_)) => *utc,
                _ => return None,
            };
            let since = civil.duration_since(EPOCH);
            let fraction = i64::from(since.subsec_nanos());
            if fraction % unit.nanoseconds() != 0 {
                return None;
            }
            let per_second = i128::from(NANOSECONDS_PER_SECOND / unit.nanoseconds());
            i128::from(since.as_secs()) * per_second + i128::from(fraction / unit.nanoseconds())
        }
        _ => return None,
    };
    count.try_into().ok()
}

/// The milliseconds from 1970 to a time in UTC, which is how NiFi counts.
pub fn to_milliseconds(utc: DateTime) -> i64 {
    utc.duration_since(EPOCH).as_millis() as i64
}

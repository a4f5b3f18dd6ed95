//! How Avro and Parquet store times and decimals.

use jiff::civil::{Date, DateTime, Time};
use jiff::{SignedDuration, Timestamp};
use leat_record::{Decimal, Error, Result, Type, Value};
use num_bigint::BigInt;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

#[inline]
fn nanoseconds_per_count(kind: &Type) -> i128 {
    match kind {
        Type::Time(unit) | Type::Timestamp(unit) | Type::LocalTimestamp(unit) => unit.nanoseconds().into(),
        _ => 86_400_000_000_000,
    }
}

/// The value of type `kind` that is stored as an integer.
#[inline]
pub fn from_integer(count: i128, kind: &Type) -> Result<Value> {
    let nanoseconds = count * nanoseconds_per_count(kind);
    let civil = || {
        let seconds = i64::try_from(nanoseconds / 1_000_000_000).ok()?;
        EPOCH.checked_add(SignedDuration::new(seconds, (nanoseconds % 1_000_000_000) as i32)).ok()
    };
    let value = match kind {
        Type::Date => civil().map(|civil| Value::Date(civil.date())),
        Type::Time(_) => civil().filter(|civil| civil.date() == EPOCH.date()).map(|civil| Value::Time(civil.time())),
        Type::Timestamp(_) => civil().and(Timestamp::from_nanosecond(nanoseconds).ok()).map(Value::Timestamp),
        Type::LocalTimestamp(_) => civil().map(Value::LocalTimestamp),
        Type::Decimal { scale, .. } if *scale > 0 => Some(Value::Decimal(Decimal::from_unscaled(count, *scale))),
        _ => i64::try_from(count).map(Value::Int).ok().or_else(|| Value::number(&count.to_string())),
    };
    value.ok_or_else(|| Error::data(format!("{count} is out of range for the type {kind}")))
}

/// The integer that stores a value which is of type `kind`.
pub fn to_integer<T: TryFrom<i128>>(value: &Value, kind: &Type) -> Result<T> {
    let since_epoch = |civil: DateTime| civil.duration_since(EPOCH).as_nanos() / nanoseconds_per_count(kind);
    let count = match (value, kind) {
        (_, Type::Decimal { .. }) => unscaled(value, kind)?.try_into().ok(),
        (Value::Int(integer), _) => Some((*integer).into()),
        (Value::Date(date), _) => Some(since_epoch(Date::to_datetime(*date, Time::midnight()))),
        (Value::Time(time), _) => Some(since_epoch(EPOCH.date().to_datetime(*time))),
        (Value::LocalTimestamp(civil), _) => Some(since_epoch(*civil)),
        (Value::Timestamp(instant), _) => Some(instant.as_nanosecond() / nanoseconds_per_count(kind)),
        _ => None,
    };
    count.and_then(|count| count.try_into().ok()).ok_or_else(|| misfit(value, kind))
}

/// A decimal from its digits as one integer.
pub fn from_unscaled(unscaled: &BigInt, scale: u32) -> Result<Value> {
    // Printing takes time quadratic in the length.
    if unscaled.bits() > 4096 {
        return Err(Error::data("a decimal has more than the limit of 1000 digits"));
    }
    Ok(Value::number(Decimal::from_unscaled(unscaled, scale).as_str()).unwrap_or_default())
}

pub fn unscaled(value: &Value, kind: &Type) -> Result<BigInt> {
    let Type::Decimal { precision, scale } = kind else {
        return Err(misfit(value, kind));
    };
    let digits = value.to_decimal().and_then(|number| number.unscaled(*precision, *scale));
    digits.and_then(|digits| digits.parse().ok()).ok_or_else(|| misfit(value, kind))
}

pub fn misfit(value: &Value, kind: &Type) -> Error {
    Error::data(format!("{} cannot be stored as the type {kind}", value.describe()))
}

/// Runs a library's decoder, which may panic on a damaged file: that is bad data like any other.
pub fn guarded<T>(format: &str, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(Error::data(format!("the {format} file is damaged"))))
}

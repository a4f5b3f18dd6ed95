//! How Avro stores times and decimals, and what the binary formats share.

use leat_record::{Decimal, Error, Result, Type, Value, epoch};
use num_bigint::BigInt;

/// The integer that stores a value which is of type `kind`.
pub fn to_integer<T: TryFrom<i128>>(value: &Value, kind: &Type) -> Result<T> {
    epoch::to_integer(value, kind).ok_or_else(|| misfit(value, kind))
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

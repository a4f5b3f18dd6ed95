//! Columns of text as the numbers and times that they spell, with no [`Value`] made for the usual ones.

use arrow_array::types::{Decimal128Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray, StringArray};

use super::native::retyped;
use crate::epoch::to_integer;
use crate::spelling::iso;
use crate::spelling::number::{Short, is_plain};
use crate::{Type, Value};

/// `None` if some text is not in its most usual spelling, or the type is not one of those here.
pub(super) fn usual(texts: &StringArray, kind: &Type) -> Option<ArrayRef> {
    let whole = |text: &str| Short::read(text.as_bytes()).filter(|number| number.scale == 0);
    match kind {
        Type::Long => all::<Int64Type>(texts, kind, |text| Some(whole(text)?.unscaled)),
        Type::Int => all::<Int32Type>(texts, kind, |text| whole(text)?.unscaled.try_into().ok()),
        Type::Double => all::<Float64Type>(texts, kind, |text| {
            is_plain(text).then(|| text.parse().ok().filter(|float: &f64| float.is_finite()))?
        }),
        Type::Decimal { precision: precision @ ..=38, scale } => {
            let limit = 10_u128.pow(*precision);
            all::<Decimal128Type>(texts, kind, |text| match Short::read(text.as_bytes()) {
                Some(number) => {
                    let factor = 10_i128.pow(scale.checked_sub(number.scale)?);
                    i128::from(number.unscaled).checked_mul(factor).filter(|unscaled| unscaled.unsigned_abs() < limit)
                }
                None => to_integer(&Value::number(text)?, kind),
            })
        }
        Type::Date => all::<Int32Type>(texts, kind, |text| to_integer(&iso::read(text)?, kind)),
        Type::Timestamp(_) | Type::LocalTimestamp(_) => {
            all::<Int64Type>(texts, kind, |text| to_integer(&iso::read(text)?, kind))
        }
        _ => None,
    }
}

fn all<T: ArrowPrimitiveType>(
    texts: &StringArray,
    kind: &Type,
    read: impl Fn(&str) -> Option<T::Native>,
) -> Option<ArrayRef> {
    let mut numbers = Vec::with_capacity(texts.len());
    for text in texts {
        numbers.push(match text {
            Some(text) => read(text)?,
            None => T::Native::default(),
        });
    }
    Some(retyped(PrimitiveArray::<T>::new(numbers.into(), texts.nulls().cloned()), kind.to_arrow()))
}

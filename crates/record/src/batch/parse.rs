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
    let whole = |row| Short::in_column(texts, row).filter(|number| number.scale == 0);
    match kind {
        Type::Long => all::<Int64Type>(texts, kind, |row| Some(whole(row)?.unscaled)),
        Type::Int => all::<Int32Type>(texts, kind, |row| whole(row)?.unscaled.try_into().ok()),
        Type::Double => all::<Float64Type>(texts, kind, |row| {
            let text = texts.value(row);
            is_plain(text).then(|| text.parse().ok().filter(|float: &f64| float.is_finite()))?
        }),
        Type::Decimal { precision: precision @ ..=38, scale } => {
            let limit = 10_u128.pow(*precision);
            all::<Decimal128Type>(texts, kind, |row| match Short::in_column(texts, row) {
                Some(number) if number.scale == *scale && number.digits <= *precision => Some(number.unscaled.into()),
                Some(number) => {
                    let factor = 10_i128.pow(scale.checked_sub(number.scale)?);
                    i128::from(number.unscaled).checked_mul(factor).filter(|unscaled| unscaled.unsigned_abs() < limit)
                }
                None => to_integer(&Value::number(texts.value(row))?, kind),
            })
        }
        Type::Date => all::<Int32Type>(texts, kind, |row| to_integer(&iso::read(texts.value(row))?, kind)),
        Type::Timestamp(_) | Type::LocalTimestamp(_) => {
            all::<Int64Type>(texts, kind, |row| to_integer(&iso::read(texts.value(row))?, kind))
        }
        _ => None,
    }
}

fn all<T: ArrowPrimitiveType>(
    texts: &StringArray,
    kind: &Type,
    read: impl Fn(usize) -> Option<T::Native>,
) -> Option<ArrayRef> {
    let mut numbers = Vec::with_capacity(texts.len());
    for row in 0..texts.len() {
        numbers.push(if texts.is_null(row) { T::Native::default() } else { read(row)? });
    }
    Some(retyped(PrimitiveArray::<T>::new(numbers.into(), texts.nulls().cloned()), kind.to_arrow()))
}

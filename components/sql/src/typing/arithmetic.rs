//! The types of sums, products and quotients.

use datafusion::functions::math::expr_fn as math;
use datafusion::logical_expr::lit;

use super::{Kind, MAX_PRECISION, Typed, time};
use crate::kernels::arithmetic::{Arithmetic, Rounding};
use crate::mistake::{Mistake, Result};

const WHOLE: Kind = Kind::Decimal { precision: MAX_PRECISION, scale: 0 };

pub fn apply(left: Typed, operator: Arithmetic, right: Typed) -> Result<Typed> {
    if time::is_temporal(&left) || time::is_temporal(&right) {
        return time::arithmetic(left, operator, right);
    }
    // A column with no values might have held dates as well as numbers.
    if left.kind == Kind::Null || right.kind == Kind::Null {
        return Ok(Typed::null());
    }
    let mut left = left.number()?;
    let mut right = right.number()?;
    let widest = left.kind.scale().max(right.kind.scale());
    let rounded = Kind::QUOTIENT.scale().max(widest);
    let scale = match operator {
        Arithmetic::Multiply => rounded.min(left.kind.scale() + right.kind.scale()),
        Arithmetic::Divide => rounded,
        Arithmetic::WholeDivide => 0,
        _ => widest,
    };
    let kind = match (left.kind, right.kind) {
        (Kind::Int, Kind::Int) if operator != Arithmetic::Divide => Kind::Int,
        (Kind::Float, _) | (_, Kind::Float) => Kind::Float,
        _ if widest >= MAX_PRECISION => Kind::Float,
        _ => Kind::Decimal { precision: MAX_PRECISION, scale },
    };
    if kind == Kind::Float {
        left = left.cast(kind)?;
        right = right.cast(kind)?;
    }
    Ok(Typed::new(operator.of(left.expr, right.expr, kind), kind))
}

pub fn abs(value: Typed) -> Result<Typed> {
    let value = value.number()?;
    Ok(value.like(math::abs(value.expr.clone())))
}

pub fn round(value: Typed, places: i64, rounding: Rounding) -> Result<Typed> {
    const MAX_PLACES: i64 = 18;
    if !(-MAX_PLACES..=MAX_PLACES).contains(&places) {
        return Err(Mistake::new(format!("a number is rounded to {MAX_PLACES} places at most")));
    }
    let value = value.number()?;
    match (value.kind, rounding) {
        (Kind::Int, _) if places >= 0 => Ok(value),
        (Kind::Float, Rounding::Nearest) => Ok(value.like(math::round(vec![value.expr.clone(), lit(places)]))),
        (Kind::Float, Rounding::TowardZero) => Ok(value.like(math::trunc(vec![value.expr.clone(), lit(places)]))),
        (Kind::Float, Rounding::Floor) => Typed::new(math::floor(value.expr), Kind::Float).cast(WHOLE),
        (Kind::Float, Rounding::Ceiling) => Typed::new(math::ceil(value.expr), Kind::Float).cast(WHOLE),
        _ => {
            let kind = Kind::Decimal { precision: MAX_PRECISION, scale: places.max(0) as u8 };
            Ok(Typed::new(rounding.of(value.expr, places as i8, kind), kind))
        }
    }
}

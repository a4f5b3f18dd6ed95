//! Arithmetic that fails where it cannot give the right answer.

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, Float64Array, Int64Array};
use datafusion::arrow::datatypes::{DataType, Decimal128Type, Decimal256Type, Float64Type, Int64Type, i256};
use datafusion::logical_expr::Expr;
use leat_record::{Error, Result};

use super::{Kernel, shared};
use crate::typing::{Kind, MAX_PRECISION};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    WholeDivide,
    Remainder,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rounding {
    /// A half goes away from zero.
    Nearest,
    TowardZero,
    Floor,
    Ceiling,
}

pub fn power_of_ten(exponent: u8) -> i256 {
    i256::from_i128(10).wrapping_pow(exponent.into())
}

fn too_large(kind: Kind) -> Error {
    let wider = if kind == Kind::Int { "DECIMAL(38, 0) or DOUBLE" } else { "DOUBLE" };
    let advice = if kind == Kind::Float { String::new() } else { format!("; cast an operand to {wider}") };
    Error::data(format!("overflow: a result is too large for {}{advice}", kind.sql_name()))
}

impl Arithmetic {
    /// For a whole or a floating result both operands are of that kind. For a decimal they are whole or decimal.
    pub fn of(self, left: Expr, right: Expr, result: Kind) -> Expr {
        let run = move |arrays: &[ArrayRef]| match result {
            Kind::Int => {
                let [left, right] = [0, 1].map(|at| arrays[at].as_primitive::<Int64Type>());
                shared(Int64Array::from(self.each(left, right, result, |left, right| self.whole(left, right))?))
            }
            Kind::Float => {
                let [left, right] = [0, 1].map(|at| arrays[at].as_primitive::<Float64Type>());
                shared(Float64Array::from(self.each(left, right, result, |left, right| self.float(left, right))?))
            }
            _ => self.decimals(&arrays[0], &arrays[1], result),
        };
        Kernel::new(format!("{self:?}"), result.arrow(), run).can_fail(true).call(vec![left, right])
    }

    fn each<T: PartialEq + Default + Copy, R>(
        self,
        left: impl IntoIterator<Item = Option<T>>,
        right: impl IntoIterator<Item = Option<T>>,
        kind: Kind,
        compute: impl Fn(T, T) -> Option<R>,
    ) -> Result<Vec<Option<R>>> {
        let divides = matches!(self, Self::Divide | Self::WholeDivide | Self::Remainder);
        let one = |(left, right): (Option<T>, Option<T>)| match left.zip(right) {
            None => Ok(None),
            Some((_, right)) if divides && right == T::default() => {
                Err(Error::data("division by zero; to get null there, write a / NULLIF(b, 0)"))
            }
            Some((left, right)) => compute(left, right).map(Some).ok_or_else(|| too_large(kind)),
        };
        left.into_iter().zip(right).map(one).collect()
    }

    fn whole(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Divide | Self::WholeDivide => left.checked_div(right),
            Self::Remainder => Some(left.wrapping_rem(right)),
        }
    }

    fn float(self, left: f64, right: f64) -> Option<f64> {
        let result = match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
            Self::WholeDivide => (left / right).trunc(),
            Self::Remainder => left % right,
        };
        (result.is_finite() || !left.is_finite() || !right.is_finite()).then_some(result)
    }

    fn decimals(self, left: &ArrayRef, right: &ArrayRef, result: Kind) -> Result<ArrayRef> {
        let (left, left_scale) = unscaled(left);
        let (right, right_scale) = unscaled(right);
        let scale = result.scale();
        // Each operand is multiplied by a power of ten first, and a product is divided by one afterwards.
        let common = left_scale.max(right_scale);
        let [left_factor, right_factor, divisor] = match self {
            Self::Multiply => [0, 0, left_scale + right_scale - scale],
            Self::Divide => [scale + right_scale - left_scale, 0, 0],
            Self::WholeDivide => [common - left_scale, common - right_scale, 0],
            _ => [common - left_scale, common - right_scale, common - scale],
        }
        .map(power_of_ten);
        let compute = |left: i256, right: i256| {
            let left = left.checked_mul(left_factor)?;
            let right = right.checked_mul(right_factor)?;
            let exact = match self {
                Self::Add => left.checked_add(right)?,
                Self::Subtract => left.checked_sub(right)?,
                Self::Multiply => left.checked_mul(right)?,
                Self::Divide => Rounding::Nearest.divide(left, right),
                Self::WholeDivide => left.checked_div(right)?,
                Self::Remainder => left.checked_rem(right)?,
            };
            narrow(Rounding::Nearest.divide(exact, divisor))
        };
        shared(Decimal128Array::from(self.each(left, right, result, compute)?).with_data_type(result.arrow()))
    }
}

impl Rounding {
    /// Rounds a whole number or a decimal to `places`, which is negative for tens and hundreds.
    pub fn of(self, value: Expr, places: i8, result: Kind) -> Expr {
        let run = move |arrays: &[ArrayRef]| {
            let (values, scale) = unscaled(&arrays[0]);
            let dropped = (i16::from(scale) - i16::from(places)).clamp(0, 76) as u8;
            let divisor = power_of_ten(dropped);
            let factor = power_of_ten(result.scale() + dropped - scale);
            let round = |value| {
                self.divide(value, divisor).checked_mul(factor).and_then(narrow).ok_or_else(|| too_large(result))
            };
            let rounded: Result<Decimal128Array> =
                values.into_iter().map(|value| value.map(round).transpose()).collect();
            shared(rounded?.with_data_type(result.arrow()))
        };
        Kernel::new(format!("{self:?} at {places}"), result.arrow(), run).call(vec![value])
    }

    fn divide(self, dividend: i256, divisor: i256) -> i256 {
        if divisor == i256::ONE {
            return dividend;
        }
        let quotient = dividend / divisor;
        let remainder = (dividend - quotient * divisor).wrapping_abs();
        let is_negative = dividend.is_negative() != divisor.is_negative();
        let goes_away_from_zero = match self {
            _ if remainder == i256::ZERO => false,
            Self::Nearest => remainder >= divisor.wrapping_abs() - remainder,
            Self::TowardZero => false,
            Self::Floor => is_negative,
            Self::Ceiling => !is_negative,
        };
        match goes_away_from_zero {
            false => quotient,
            true if is_negative => quotient - i256::ONE,
            true => quotient + i256::ONE,
        }
    }
}

fn narrow(wide: i256) -> Option<i128> {
    wide.to_i128().filter(|narrow| narrow.unsigned_abs() < 10_u128.pow(MAX_PRECISION.into()))
}

/// The digits of each number, and how many of them come after the point.
fn unscaled(array: &ArrayRef) -> (Vec<Option<i256>>, u8) {
    match array.data_type() {
        DataType::Decimal128(_, scale) => {
            let values = array.as_primitive::<Decimal128Type>().iter();
            (values.map(|value| value.map(i256::from_i128)).collect(), scale.unsigned_abs())
        }
        DataType::Decimal256(_, scale) => {
            (array.as_primitive::<Decimal256Type>().iter().collect(), scale.unsigned_abs())
        }
        _ => (array.as_primitive::<Int64Type>().iter().map(|value| value.map(i256::from)).collect(), 0),
    }
}

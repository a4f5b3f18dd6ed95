use bigdecimal::BigDecimal;

use crate::{Decimal, Error, Result, Value};

/// A number with more digits before or after its point is taken as a double.
const MAX_EXACT_DIGITS: u32 = 100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Operation {
    /// Exact, unless a number is binary floating point. As in NiFi, a quotient of whole numbers is whole, and any
    /// other is a double.
    pub fn apply(self, left: &Value, right: &Value) -> Result<Value> {
        let double = |value: &Value| value.to_f64().unwrap_or(f64::NAN);
        if self == Self::Divide && double(right) == 0.0 {
            return Err(Error::data("the divisor is zero"));
        }
        let whole = |value: &Value| value.to_text().parse::<i128>().ok();
        if let Some((left, right)) = whole(left).zip(whole(right)) {
            let result = self.of_whole(left, right).ok_or_else(|| Error::data("the result has too many digits"))?;
            return Ok(Value::from_json_number(itoa::Buffer::new().format(result)));
        }
        let Some((left, right)) = exact(left).zip(exact(right)) else {
            return Ok(Value::Float(self.of(double(left), double(right))));
        };
        let text = self.of(left, right).to_plain_string();
        Ok(match self {
            Self::Divide => Value::Float(text.parse().unwrap_or(f64::NAN)),
            _ => Value::from_json_number(&text),
        })
    }

    fn of_whole(self, left: i128, right: i128) -> Option<i128> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Divide => left.checked_div(right),
        }
    }

    fn of<N: bigdecimal::num_traits::NumOps>(self, left: N, right: N) -> N {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
        }
    }
}

fn exact(value: &Value) -> Option<BigDecimal> {
    let is_short =
        |number: &Decimal| number.width().0.max(number.width().1) <= MAX_EXACT_DIGITS && !number.has_exponent();
    value.to_decimal().filter(|number| !matches!(value, Value::Float(_)) && is_short(number))?.as_str().parse().ok()
}

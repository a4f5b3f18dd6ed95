//! Numbers as Java reads and prints them.

use std::cmp::Ordering;

/// Java's `long` or `double`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Whole(i64),
    Decimal(f64),
}

impl Number {
    /// Reads decimal or hexadecimal notation, `NaN` or `Infinity`. Any other text is `Ok(None)`.
    /// A whole number that 64 bits cannot hold is an error, because rounding it would alter it.
    pub fn parse(text: &str) -> Result<Option<Number>, String> {
        let text = text.trim();
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let sign = if text.starts_with('-') { -1_i8 } else { 1 };
        let hex = unsigned.strip_prefix("0x").or_else(|| unsigned.strip_prefix("0X"));
        let (digits, radix) = hex.map_or((unsigned, 10), |digits| (digits, 16));
        if !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)) {
            return i128::from_str_radix(digits, radix)
                .ok()
                .and_then(|size| i64::try_from(size * i128::from(sign)).ok())
                .map(|whole| Some(Number::Whole(whole)))
                .ok_or_else(|| format!("{} does not fit in 64 bits", crate::error::excerpt(text)));
        }
        let size = match unsigned {
            "NaN" => Some(f64::NAN),
            "Infinity" => Some(f64::INFINITY),
            _ if hex.is_some() => hexadecimal_float(digits),
            _ if unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') => unsigned.parse().ok(),
            _ => None,
        };
        Ok(size.map(|size| Number::Decimal(size * f64::from(sign))))
    }

    pub fn as_f64(self) -> f64 {
        match self {
            Number::Whole(whole) => whole as f64,
            Number::Decimal(decimal) => decimal,
        }
    }

    /// Drops the fraction, as a cast to `long` does.
    pub fn as_i64(self) -> i64 {
        match self {
            Number::Whole(whole) => whole,
            Number::Decimal(decimal) => decimal as i64,
        }
    }

    /// Orders by value, and two whole numbers exactly.
    pub fn compare(self, other: Number) -> Option<Ordering> {
        match (self, other) {
            (Number::Whole(a), Number::Whole(b)) => Some(a.cmp(&b)),
            _ => self.as_f64().partial_cmp(&other.as_f64()),
        }
    }
}

/// Reads `F.8p2`: hexadecimal digits, then a power of two.
fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, power) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut mantissa = 0.0;
    for digit in whole.chars().chain(fraction.chars()) {
        mantissa = mantissa * 16.0 + f64::from(digit.to_digit(16)?);
    }
    let power = f64::from(power.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64;
    Some(mantissa * power.exp2())
}

/// Java's `Double.toString`: `1.0`, `0.001`, `1.0E7`, `1.5E-4`.
pub fn format_double(value: f64) -> String {
    if value.is_infinite() {
        return if value < 0.0 { "-Infinity" } else { "Infinity" }.into();
    }
    if value.is_nan() || value == 0.0 || (1e-3..1e7).contains(&value.abs()) {
        return format!("{value:?}");
    }
    let scientific = format!("{value:E}");
    if scientific.contains('.') { scientific } else { scientific.replace('E', ".0E") }
}

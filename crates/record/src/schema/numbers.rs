use super::Type;
use crate::spelling::number::Short;
use crate::{Decimal, Value};

/// The widest decimal that other tools commonly read. A longer number is stored as text.
const MAX_PRECISION: u32 = 38;
/// The widest decimal that fits in 64 bits.
const SHORT_PRECISION: u32 = 18;

/// Finds the type that holds every number it is shown.
#[derive(Debug, Clone, Copy, Default)]
pub struct NumberRange {
    /// Not all are 64-bit integers.
    beyond_long: bool,
    /// A double would round some.
    beyond_double: bool,
    /// Some are binary floating point, or have an exponent.
    floating: bool,
    non_finite: bool,
    whole_digits: u32,
    scale: u32,
    least_scale: Option<u32>,
    /// Some are spelled as no other number of their value and scale would be, such as `-0`.
    odd: bool,
}

impl NumberRange {
    pub fn observe(&mut self, value: &Value) {
        let mut one = Self::default();
        let (whole_digits, scale) = match value {
            Value::Int(integer) => {
                one.beyond_double = integer.unsigned_abs() > 1 << f64::MANTISSA_DIGITS;
                (integer.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1), 0)
            }
            _ => {
                let number = value.to_decimal();
                let width = number.as_ref().map_or((0, 0), Decimal::width);
                one.beyond_long = true;
                one.non_finite = number.is_none();
                one.floating = true;
                if let Value::Decimal(number) = value {
                    one.floating = number.has_exponent();
                    one.beyond_double = !number.fits_f64() || (!one.floating && width.0 > SHORT_PRECISION);
                    one.odd = number.as_str().starts_with('-') && number.to_f64() == 0.0;
                }
                width
            }
        };
        self.merge(&Self { whole_digits, scale, least_scale: Some(scale), ..one });
    }

    /// Says whether `text` is a number in JSON's grammar.
    #[inline]
    pub(crate) fn observe_text(&mut self, text: &str) -> bool {
        self.observe_read(text, Short::read(text.as_bytes()))
    }

    /// The same, for a caller that has tried to read it as a [`Short`].
    #[inline]
    pub(crate) fn observe_read(&mut self, text: &str, short: Option<Short>) -> bool {
        match short {
            // Any 15 digits survive a double.
            Some(number) if number.digits <= 15 => {
                self.beyond_long |= number.scale > 0;
                self.whole_digits = self.whole_digits.max(number.digits - number.scale);
                self.scale = self.scale.max(number.scale);
                self.least_scale = Some(self.least_scale.map_or(number.scale, |least| least.min(number.scale)));
                true
            }
            _ => Value::number(text).inspect(|number| self.observe(number)).is_some(),
        }
    }

    /// What holds all the values of a type, if it is one of numbers.
    pub(crate) fn of_type(kind: &Type) -> Option<Self> {
        let none = Self::default();
        Some(match *kind {
            Type::Int => Self { whole_digits: 10, ..none },
            Type::Long => Self { whole_digits: 19, ..none },
            Type::Float | Type::Double => Self { beyond_long: true, floating: true, ..none },
            Type::Decimal { precision, scale } => {
                Self { beyond_long: true, beyond_double: true, whole_digits: precision - scale, scale, ..none }
            }
            _ => return None,
        })
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.beyond_long |= other.beyond_long;
        self.beyond_double |= other.beyond_double;
        self.floating |= other.floating;
        self.non_finite |= other.non_finite;
        self.odd |= other.odd;
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.scale = self.scale.max(other.scale);
        self.least_scale = self.least_scale.into_iter().chain(other.least_scale).min();
    }

    /// Whether each number, printed from [`Self::kind`], is spelled as it came.
    pub(crate) fn is_canonical(&self) -> bool {
        !self.floating && !self.odd && self.least_scale.is_none_or(|least| least == self.scale)
    }

    pub fn kind(self) -> Type {
        let digits = self.whole_digits + self.scale;
        let fits_decimal = digits <= MAX_PRECISION && !self.non_finite;
        if !self.beyond_long {
            Type::Long
        } else if fits_decimal && (self.beyond_double || !self.floating) {
            // Two sizes only, so that files of like data get the same type.
            let precision = if digits <= SHORT_PRECISION { SHORT_PRECISION } else { MAX_PRECISION };
            Type::Decimal { precision, scale: self.scale }
        } else if self.beyond_double {
            Type::String
        } else {
            Type::Double
        }
    }
}

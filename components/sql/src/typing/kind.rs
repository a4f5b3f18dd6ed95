//! The types that SQL computes with.

use datafusion::arrow::array::StringArray;
use datafusion::arrow::datatypes::{DataType, IntervalUnit};
use leat_record::written_date::First;
use leat_record::{Column, Form, Type, Unit, Value};

/// The digits of a computed decimal.
pub const MAX_PRECISION: u8 = 38;
/// The digits of a decimal that is only read, compared or summed.
const WIDE_PRECISION: u8 = 76;
const INT_DIGITS: u8 = 19;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Nothing but null.
    Null,
    Bool,
    Int,
    Decimal {
        precision: u8,
        scale: u8,
    },
    Float,
    Text,
    Bytes,
    Date,
    Time,
    /// A date and time in no particular zone.
    Local,
    Instant,
    Interval,
    /// Records, lists, or values of several types.
    Nested,
}

impl Kind {
    /// For a decimal whose places no operand decides. It is written with no zeros at its end.
    pub const QUOTIENT: Self = Self::Decimal { precision: MAX_PRECISION, scale: 18 };
    /// For text that is compared as a number.
    pub const ANY_NUMBER: Self = Self::Decimal { precision: WIDE_PRECISION, scale: 36 };

    pub fn of(kind: &Type) -> Self {
        match kind.single().unwrap_or(kind) {
            Type::Null => Self::Null,
            Type::Boolean => Self::Bool,
            Type::Int | Type::Long => Self::Int,
            Type::Decimal { precision, scale } => Self::decimal(precision.saturating_sub(*scale), *scale),
            Type::Float | Type::Double => Self::Float,
            Type::String | Type::Uuid | Type::Enum(_) => Self::Text,
            Type::Bytes | Type::Fixed(_) => Self::Bytes,
            Type::Date => Self::Date,
            Type::Time(_) => Self::Time,
            Type::LocalTimestamp(_) => Self::Local,
            Type::Timestamp(_) => Self::Instant,
            _ => Self::Nested,
        }
    }

    /// What a literal or the result of an expression can be read as.
    pub fn of_text(text: &str) -> Self {
        match Value::lenient_number(text) {
            Some(Value::Int(_)) => return Self::Int,
            Some(Value::Decimal(number)) if !number.has_exponent() => {
                let (whole, scale) = number.width();
                return Self::decimal(whole, scale);
            }
            Some(_) => return Self::Float,
            None => {}
        }
        if !text.starts_with(|first: char| first.is_ascii_digit()) {
            let is_flag = text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false");
            return if is_flag { Self::Bool } else { Self::Text };
        }
        match Column::text(StringArray::from(vec![text]), Form::Time(First::Unknown)).meaning(0) {
            Ok(Value::Date(_)) => Self::Date,
            Ok(Value::LocalTimestamp(_)) => Self::Local,
            Ok(Value::Timestamp(_)) => Self::Instant,
            _ if Value::from_clock(text).is_some() => Self::Time,
            _ if text.contains(':') && text.parse::<jiff::civil::Time>().is_ok() => Self::Time,
            _ => Self::Text,
        }
    }

    /// The decimal with room for so many digits before and after the point.
    fn decimal(whole: u32, scale: u32) -> Self {
        match u8::try_from(whole.saturating_add(scale).max(1)) {
            Ok(precision @ ..=WIDE_PRECISION) => Self::Decimal { precision, scale: scale as u8 },
            _ => Self::Float,
        }
    }

    pub fn to_type(self) -> Type {
        match self {
            Self::Null => Type::Null,
            Self::Bool => Type::Boolean,
            Self::Int => Type::Long,
            Self::Decimal { precision, scale } => Type::Decimal { precision: precision.into(), scale: scale.into() },
            Self::Float => Type::Double,
            Self::Text | Self::Interval | Self::Nested => Type::String,
            Self::Bytes => Type::Bytes,
            Self::Date => Type::Date,
            Self::Time => Type::Time(Unit::Micros),
            Self::Local => Type::LocalTimestamp(Unit::Micros),
            Self::Instant => Type::Timestamp(Unit::Micros),
        }
    }

    pub fn arrow(self) -> DataType {
        if self == Self::Interval { DataType::Interval(IntervalUnit::MonthDayNano) } else { self.to_type().to_arrow() }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Decimal { .. } | Self::Float)
    }

    pub fn is_moment(self) -> bool {
        matches!(self, Self::Date | Self::Local | Self::Instant)
    }

    /// Whether each value says for itself what it can be read as.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::Nested)
    }

    pub fn scale(self) -> u8 {
        if let Self::Decimal { scale, .. } = self { scale } else { 0 }
    }

    fn whole_digits(self) -> u8 {
        if let Self::Decimal { precision, scale } = self { precision - scale } else { INT_DIGITS }
    }

    /// The kind that holds the values of both. A time with no zone counts as UTC where it meets an instant.
    pub fn common(self, other: Self) -> Option<Self> {
        Some(match (self, other) {
            _ if self == other => self,
            (Self::Null, only) | (only, Self::Null) => only,
            (Self::Float, number) | (number, Self::Float) if number.is_number() => Self::Float,
            _ if self.is_number() && other.is_number() => Self::decimal(
                self.whole_digits().max(other.whole_digits()).into(),
                self.scale().max(other.scale()).into(),
            ),
            (Self::Instant, moment) | (moment, Self::Instant) if moment.is_moment() => Self::Instant,
            _ if self.is_moment() && other.is_moment() => Self::Local,
            _ => return None,
        })
    }

    /// Whether a cast to `wider` cannot fail.
    pub fn fits(self, wider: Self) -> bool {
        self.common(wider) == Some(wider)
    }

    /// The kind that no sum of these overflows, and the kind of the result.
    pub fn for_sum(self) -> (Self, Self) {
        /// A table has fewer rows than a number of this many digits.
        const ROW_DIGITS: u8 = 12;
        let scale = self.scale();
        let is_narrow = self.whole_digits() + scale + ROW_DIGITS <= MAX_PRECISION;
        let wide = Self::Decimal { precision: if is_narrow { MAX_PRECISION } else { WIDE_PRECISION }, scale };
        match self {
            Self::Float => (self, self),
            Self::Decimal { .. } => (wide, Self::Decimal { precision: MAX_PRECISION, scale: scale.min(MAX_PRECISION) }),
            _ => (wide, Self::Int),
        }
    }

    pub fn sql_name(self) -> String {
        match self {
            Self::Decimal { precision, scale } => format!("DECIMAL({precision}, {scale})"),
            Self::Int => "BIGINT".into(),
            _ => "DOUBLE".into(),
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool => "a boolean",
            Self::Int | Self::Decimal { .. } | Self::Float => "a number",
            Self::Text => "text",
            Self::Bytes => "bytes",
            Self::Date | Self::Local | Self::Instant => "a date",
            Self::Time => "a time of day",
            Self::Interval => "an interval",
            Self::Nested => "a nested value",
        }
    }
}

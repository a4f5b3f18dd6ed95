//! What passes from one function to the next, and the conversions between its types.

use std::borrow::Cow;

use jiff::Timestamp;

use crate::date;
use crate::error::Fault;
use crate::number::{Number, format_double};

#[derive(Clone)]
pub(crate) enum Value<'a> {
    Null,
    Text(Cow<'a, str>),
    Number(Number),
    Bool(bool),
    /// A time to the millisecond, which prints in the local zone.
    Date(Timestamp),
    /// A time to the nanosecond, which prints as ISO 8601.
    Instant(Timestamp),
}

/// What is known of a value before it is computed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    /// Text converts to and from every other type.
    Text,
    Number,
    Bool,
    Time,
}

impl Type {
    pub fn converts_to(self, wanted: Type) -> bool {
        self == Type::Text || wanted == Type::Text || (self == Type::Bool) == (wanted == Type::Bool)
    }

    pub fn name(self) -> &'static str {
        match self {
            Type::Text => "text",
            Type::Number => "a number",
            Type::Bool => "true or false",
            Type::Time => "a date",
        }
    }
}

impl<'a> Value<'a> {
    pub fn text(self) -> Option<Cow<'a, str>> {
        Some(match self {
            Value::Null => return None,
            Value::Text(text) => text,
            Value::Bool(true) => "true".into(),
            Value::Bool(false) => "false".into(),
            Value::Number(Number::Whole(whole)) => whole.to_string().into(),
            Value::Number(Number::Decimal(decimal)) => format_double(decimal).into(),
            Value::Date(time) => date::format_date(time).into(),
            Value::Instant(time) => date::format_instant(time).into(),
        })
    }

    pub fn text_or_empty(self) -> Cow<'a, str> {
        self.text().unwrap_or_default()
    }

    /// Text that is not a number counts as null.
    pub fn number(&self) -> Result<Option<Number>, Fault> {
        Ok(match self {
            Value::Null => None,
            Value::Number(number) => Some(*number),
            Value::Text(text) => Number::parse(text)?,
            Value::Date(time) | Value::Instant(time) => {
                Some(Number::Whole(time.as_nanosecond().div_euclid(1_000_000) as i64))
            }
            Value::Bool(_) => return Err("true or false is not a number".into()),
        })
    }

    pub fn whole(&self) -> Result<Option<i64>, Fault> {
        Ok(self.number()?.map(Number::as_i64))
    }

    pub fn boolean(&self) -> Result<Option<bool>, Fault> {
        match self {
            Value::Null => Ok(None),
            Value::Bool(truth) => Ok(Some(*truth)),
            Value::Text(text) => Ok(Some(text.trim().eq_ignore_ascii_case("true"))),
            _ => Err("a number or a date is neither true nor false".into()),
        }
    }

    pub fn time(&self) -> Result<Option<Timestamp>, Fault> {
        match self {
            Value::Date(time) | Value::Instant(time) => Ok(Some(*time)),
            Value::Text(text) => Ok(Some(date::parse_without_pattern(text.trim())?)),
            _ => Ok(self.whole()?.map(Timestamp::from_millisecond).transpose()?),
        }
    }
}

macro_rules! value_from {
    ($($from:ty => $make:expr),* $(,)?) => {$(
        impl<'a> From<$from> for Value<'a> {
            fn from(value: $from) -> Self {
                $make(value)
            }
        }
    )*};
}
value_from! {
    bool => Value::Bool,
    Number => Value::Number,
    Cow<'a, str> => Value::Text,
    i64 => |whole| Value::Number(Number::Whole(whole)),
    f64 => |decimal| Value::Number(Number::Decimal(decimal)),
    String => |text| Value::Text(Cow::Owned(text)),
    &'a str => |text| Value::Text(Cow::Borrowed(text)),
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Null, Into::into)
    }
}

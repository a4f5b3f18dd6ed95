use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StringArray, new_null_array};
use arrow_schema::{DataType, Field as ArrowField};

use super::types::{has_json, holds_json, holds_uuid};
use super::{native, parse};
use crate::spelling::iso;
use crate::written_date::{First, Written};
use crate::{Conformer, Error, Field, NumberStyle, Result, Type, Unit, Value, json};

/// The values of one field. All text is in a plain `Utf8` array.
#[derive(Clone, Debug)]
pub struct Column {
    pub array: ArrayRef,
    pub form: Form,
}

/// What an array stands for. All but the first are text, so that a value which nothing computes on is neither
/// parsed nor spelled anew.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Form {
    /// The Arrow type says it all.
    #[default]
    Native,
    /// From a format with no types, and not yet looked at.
    Untyped,
    Number(NumberStyle),
    /// Dates or timestamps, in ISO 8601 or as people write them.
    Time(First),
    /// Nested or mixed values, as JSON with no white space.
    Json,
    /// Likewise, with a mark on each value that JSON has no type for.
    Packed,
}

/// A value that is not of the type that it was to be read as.
#[derive(Debug)]
pub struct BadValue {
    pub row: usize,
    pub value: Value,
}

impl BadValue {
    pub fn error(&self, field: &str, kind: &Type) -> Error {
        let kind = kind.single().unwrap_or(kind);
        Error::data(format!("the field /{field} is {}, which does not fit the type {kind}", self.value.describe()))
    }
}

impl Column {
    pub fn text(texts: StringArray, form: Form) -> Self {
        Self { array: Arc::new(texts), form }
    }

    pub fn nulls(field: &Field, rows: usize) -> Self {
        Self { array: new_null_array(&field.to_arrow(), rows), form: field.form }
    }

    /// Takes an array from a library, whose types are more than ours.
    pub fn from_arrow(array: ArrayRef, field: &ArrowField) -> Result<Self> {
        if holds_uuid(field) || holds_json(field) {
            let values = (0..array.len()).map(|row| native::field_value(&array, field, row));
            return Ok(Self::from_values(&values.collect::<Result<Vec<_>>>()?));
        }
        let usual = Type::from_arrow(array.data_type())?.to_arrow();
        let array =
            if usual == *array.data_type() || usual.is_nested() { array } else { native::cast(&array, &usual)? };
        Ok(Self { array, form: Form::Native })
    }

    /// In the plainest form that gives each value back.
    pub fn from_values(values: &[Value]) -> Self {
        let mut present = values.iter().filter(|value| !value.is_null());
        let first = present.next().unwrap_or(&Value::Null);
        let is_spelled = |value: &Value| matches!(value, Value::Int(_) | Value::Decimal(_));
        let is_like = |value: &Value| {
            std::mem::discriminant(value) == std::mem::discriminant(first) || (is_spelled(value) && is_spelled(first))
        };
        let unit = || values.iter().map(Unit::of).max().unwrap_or(Unit::Millis);
        let kind = match first {
            _ if !present.all(is_like) => None,
            Value::Int(_) | Value::Decimal(_) => {
                let texts = values.iter().map(|value| (!value.is_null()).then(|| value.to_text()));
                return Self::text(texts.collect(), Form::Number(NumberStyle::Plain));
            }
            Value::Null | Value::Text(_) => Some(Type::String),
            Value::Bool(_) => Some(Type::Boolean),
            Value::Float(_) => Some(Type::Double),
            Value::Bytes(_) => Some(Type::Bytes),
            Value::Date(_) => Some(Type::Date),
            Value::Time(_) => Some(Type::Time(unit())),
            Value::Timestamp(_) => Some(Type::Timestamp(unit())),
            Value::LocalTimestamp(_) => Some(Type::LocalTimestamp(unit())),
            Value::Array(_) | Value::Record(_) => None,
        };
        match kind.and_then(|kind| native::array(&Vec::from_iter(values), &kind).ok()) {
            Some(array) => Self { array, form: Form::Native },
            None => {
                let texts = values.iter().map(|value| (!value.is_null()).then(|| json::pack(value)));
                Self::text(texts.collect(), if values.iter().all(json::can_hold) { Form::Json } else { Form::Packed })
            }
        }
    }

    pub fn slice(&self, start: usize, rows: usize) -> Self {
        Self { array: self.array.slice(start, rows), form: self.form }
    }

    pub fn texts(&self) -> Option<&StringArray> {
        self.array.as_string_opt()
    }

    pub fn is_all_null(&self) -> bool {
        self.array.logical_null_count() == self.array.len()
    }

    /// Whether it is just the array that [`Type::to_arrow`] names.
    pub(crate) fn is_native(&self, kind: &Type) -> bool {
        self.form == Form::Native
            && *self.array.data_type() == kind.to_arrow()
            && !matches!(kind.single(), Some(Type::Enum(_) | Type::Uuid | Type::Fixed(_)))
            && !has_json(&kind.to_arrow_field(""))
    }

    /// A number is a number, however it is spelled. A time that came as text stays text.
    pub fn value(&self, row: usize) -> Result<Value> {
        let mut value = Value::Null;
        self.read(row, &mut value).map(|()| value)
    }

    /// As [`Self::value`], into a slot whose buffers are used again.
    #[inline]
    pub fn read(&self, row: usize, slot: &mut Value) -> Result<()> {
        match self.texts() {
            Some(texts) if texts.is_valid(row) => read_text(texts.value(row), self.form, slot),
            _ => native::value(&self.array, row).map(|value| *slot = value),
        }
    }

    /// As [`Self::value`], but a time that came as text is a time.
    pub fn meaning(&self, row: usize) -> Result<Value> {
        Ok(match (self.form, self.value(row)?) {
            (Form::Time(first), Value::Text(text)) => {
                let written = || {
                    let civil = Written::read(&text)?.meaning(first)?;
                    Some(if text.contains(':') { Value::LocalTimestamp(civil) } else { Value::Date(civil.date()) })
                };
                iso::read(text.trim()).or_else(written).unwrap_or(Value::Text(text))
            }
            (_, value) => value,
        })
    }

    /// The array that [`Type::to_arrow`] names. Only `float` and `double` round. Null stays null, and so does
    /// blank text that is to be something else.
    pub fn to_native(&self, kind: &Type) -> Result<ArrayRef, BadValue> {
        self.convert(kind, &Conformer::default())
    }

    /// As [`Self::to_native`], with a reader's settings for numbers and dates.
    pub fn convert(&self, kind: &Type, conformer: &Conformer) -> Result<ArrayRef, BadValue> {
        let single = kind.single().unwrap_or(kind);
        let is_text = matches!(self.form, Form::Native | Form::Untyped | Form::Time(_));
        match self.texts() {
            _ if self.is_native(kind) => return Ok(self.array.clone()),
            Some(_) if *single == Type::String && is_text => return Ok(self.array.clone()),
            Some(_) if kind.is_kept_as_json() && self.form == Form::Json => return Ok(self.array.clone()),
            Some(texts) if conformer.reads_as_usual(self.form, single) => {
                if let Some(array) = parse::usual(texts, single) {
                    return Ok(array);
                }
            }
            _ => {}
        }
        let bad = |row| BadValue { row, value: self.value(row).unwrap_or_default() };
        let keeps_text = kind.to_arrow() == DataType::Utf8 || kind.to_arrow() == DataType::Binary;
        let mut values = Vec::with_capacity(self.array.len());
        for row in 0..self.array.len() {
            let mut value = self.meaning(row).map_err(|_| bad(row))?;
            if !keeps_text && value.as_str().is_some_and(|text| text.trim().is_empty()) {
                value = Value::Null;
            }
            if !value.is_null() && !kind.is_kept_as_json() {
                conformer.value(&mut value, kind).map_err(|_| bad(row))?;
            }
            values.push(value);
        }
        native::array(&Vec::from_iter(&values), kind).map_err(bad)
    }

    /// As [`Self::to_form`], with the reader's settings. Numbers and dates that these concern are spelled anew.
    pub(crate) fn typed(&self, field: &Field, conformer: &Conformer) -> Result<Self, BadValue> {
        match field.form {
            Form::Native if !self.is_all_null() => {
                Ok(Self { array: self.convert(&field.kind, conformer)?, form: Form::Native })
            }
            Form::Number(NumberStyle::Comma) if conformer.decimals == crate::Decimals::Comma => {
                self.to_form(field)?.to_form(&Field { form: Form::Number(NumberStyle::Plain), ..field.clone() })
            }
            _ => self.to_form(field),
        }
    }

    /// The same values, kept as `field` says. They must be of its type.
    pub fn to_form(&self, field: &Field) -> Result<Self, BadValue> {
        let relabelled = || Self { array: self.array.clone(), form: field.form };
        let unreadable = |_| BadValue { row: 0, value: Value::Null };
        Ok(match (self.form, field.form) {
            _ if self.is_all_null() => Self::nulls(field, self.array.len()),
            (_, Form::Native) => Self { array: self.to_native(&field.kind)?, form: Form::Native },
            (Form::Json, Form::Packed) | (Form::Untyped, Form::Number(_) | Form::Time(_)) => relabelled(),
            (Form::Native | Form::Time(_), Form::Time(_)) if self.texts().is_some() => relabelled(),
            (from, to) if from == to => relabelled(),
            (_, Form::Json | Form::Packed) => {
                let texts = self.map_to_text(|_, value, out| {
                    out.push_str(&json::pack(value));
                    Ok(())
                });
                Self::text(texts.map_err(unreadable)?, field.form)
            }
            _ => {
                let texts = self.map_to_text(|_, value, out| {
                    out.push_str(&value.to_text());
                    Ok(())
                });
                Self::text(texts.map_err(unreadable)?, field.form)
            }
        })
    }
}

#[inline]
pub(super) fn read_text(text: &str, form: Form, slot: &mut Value) -> Result<()> {
    match form {
        Form::Native | Form::Untyped | Form::Time(_) => slot.set_text(text),
        Form::Number(style) => *slot = style.read(text),
        Form::Json | Form::Packed => json::unpack(text, slot)?,
    }
    Ok(())
}

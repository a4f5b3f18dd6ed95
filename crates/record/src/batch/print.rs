//! Columns as text, for the writers of text formats.

use std::fmt::Write;

use arrow_array::builder::StringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, StringArray};
use arrow_schema::DataType;

use super::{Column, Form};
use crate::epoch::from_integer;
use crate::written_date::First;
use crate::{DateFormats, NumberStyle, Result, Type, Value};

impl Column {
    /// Whole numbers, decimals and times as text, in the form that says so. Other columns stay as they are.
    pub fn spelled(&self, dates: &DateFormats) -> Result<Self> {
        let number = Form::Number(NumberStyle::Plain);
        let array = &self.array;
        Ok(match (self.form, array.data_type()) {
            (Form::Native, DataType::Int32) => Self::text(print::<Int32Type>(array, integer)?, number),
            (Form::Native, DataType::Int64) => Self::text(print::<Int64Type>(array, integer)?, number),
            (Form::Native, DataType::Decimal128(_, scale @ 0..)) => {
                let scale = usize::from(scale.unsigned_abs());
                Self::text(print::<Decimal128Type>(array, |unscaled, out| decimal(unscaled, scale, out))?, number)
            }
            (Form::Native, DataType::Date32) if dates.date.is_none() => {
                Self::text(print::<Date32Type>(array, date)?, Form::Time(First::Unknown))
            }
            (Form::Time(_), _) if dates.is_set() => {
                let texts = self.map_to_text(|row, value, out| {
                    let text = dates.format(&self.meaning(row)?);
                    out.push_str(text.as_deref().unwrap_or(&value.to_text()));
                    Ok(())
                })?;
                Self::text(texts, Form::Native)
            }
            _ => self.clone(),
        })
    }

    /// Has `print` write each value that is not null.
    pub fn map_to_text(&self, mut print: impl FnMut(usize, &Value, &mut String) -> Result<()>) -> Result<StringArray> {
        let mut texts = StringBuilder::with_capacity(self.array.len(), 0);
        let mut value = Value::Null;
        let mut text = String::new();
        for row in 0..self.array.len() {
            self.read(row, &mut value)?;
            if value.is_null() {
                texts.append_null();
                continue;
            }
            text.clear();
            print(row, &value, &mut text)?;
            texts.append_value(&text);
        }
        Ok(texts.finish())
    }
}

fn print<T: ArrowPrimitiveType>(
    array: &ArrayRef,
    write: impl Fn(T::Native, &mut String) -> Result<()>,
) -> Result<StringArray> {
    let mut texts = StringBuilder::with_capacity(array.len(), array.len() * 10);
    let mut text = String::new();
    for number in array.as_primitive::<T>() {
        match number {
            Some(number) => {
                text.clear();
                write(number, &mut text)?;
                texts.append_value(&text);
            }
            None => texts.append_null(),
        }
    }
    Ok(texts.finish())
}

fn integer(number: impl itoa::Integer, out: &mut String) -> Result<()> {
    out.push_str(itoa::Buffer::new().format(number));
    Ok(())
}

fn decimal(unscaled: i128, scale: usize, out: &mut String) -> Result<()> {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(unscaled.unsigned_abs()) {
        Ok(short) => buffer.format(short),
        Err(_) => buffer.format(unscaled.unsigned_abs()),
    };
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.extend((unscaled < 0).then_some('-'));
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if scale > 0 {
        out.push('.');
        out.extend(std::iter::repeat_n('0', scale - fraction.len()));
        out.push_str(fraction);
    }
    Ok(())
}

fn date(days: i32, out: &mut String) -> Result<()> {
    match from_integer(days.into(), &Type::Date)? {
        // Formatting machinery would take longer than all else that a row costs.
        Value::Date(date) if date.year() >= 1000 => {
            integer(date.year(), out)?;
            for part in [date.month(), date.day()].map(i8::cast_unsigned) {
                out.extend([b'-', b'0' + part / 10, b'0' + part % 10].map(char::from));
            }
        }
        early => _ = write!(out, "{}", early.to_text()),
    }
    Ok(())
}

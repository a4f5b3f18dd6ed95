//! The functions that may end a path.

use bigdecimal::{BigDecimal, ToPrimitive};
use serde_json::Value;

use super::filter::{exact_number, length};
use super::select::position;

#[derive(Clone, Copy, Debug)]
pub(super) enum Function {
    Length,
    Keys,
    Index(i64),
    Min,
    Max,
    Sum,
    Average,
    Deviation,
}

impl Function {
    pub fn new(name: &str, argument: Option<i64>) -> Result<Function, String> {
        Ok(match (name, argument) {
            ("length" | "size", None) => Function::Length,
            ("keys", None) => Function::Keys,
            ("first", None) => Function::Index(0),
            ("last", None) => Function::Index(-1),
            ("index", Some(index)) => Function::Index(index),
            ("min", None) => Function::Min,
            ("max", None) => Function::Max,
            ("sum", None) => Function::Sum,
            ("avg", None) => Function::Average,
            ("stddev", None) => Function::Deviation,
            _ => {
                return Err(format!(
                    "{name} is not supported in this form; the functions are length(), size(), keys(), \
                     first(), last(), index(n), min(), max(), sum(), avg() and stddev()"
                ));
            }
        })
    }

    /// The first text, other than a blank one, that a calculation passes over.
    pub fn skipped_text(self, value: &Value) -> Option<&str> {
        if matches!(self, Function::Length | Function::Keys | Function::Index(_)) {
            return None;
        }
        value.as_array()?.iter().filter_map(Value::as_str).find(|text| !text.trim().is_empty())
    }

    /// Unless the path is `definite`, `value` lists its matches: `length` and `keys` then describe
    /// each match, and the others work on the list.
    pub fn apply(self, value: &Value, definite: bool) -> Option<Value> {
        let items = value.as_array();
        let numbers = || {
            let numbers = items.into_iter().flatten().filter(|item| item.is_number());
            numbers.map(|item| Some((exact_number(item)?, item))).collect::<Option<Vec<_>>>()
        };
        match self {
            Function::Length | Function::Keys if !definite => {
                Some(items?.iter().filter_map(|item| self.apply(item, true)).collect())
            }
            Function::Length => length(value).map(Value::from),
            Function::Keys => Some(value.as_object()?.keys().cloned().collect()),
            Function::Index(index) => items?.get(position(index, items?.len())?).cloned(),
            Function::Min => Some(numbers()?.into_iter().min_by(|a, b| a.0.cmp(&b.0))?.1.clone()),
            Function::Max => Some(numbers()?.into_iter().max_by(|a, b| a.0.cmp(&b.0))?.1.clone()),
            Function::Sum => {
                let sum: BigDecimal = numbers()?.into_iter().map(|(number, _)| number).reduce(|a, b| a + b)?;
                sum.to_plain_string().parse().ok()
            }
            Function::Average | Function::Deviation => {
                let numbers: Vec<f64> = numbers()?.iter().filter_map(|(number, _)| number.to_f64()).collect();
                let count = numbers.len() as f64;
                let mean = numbers.iter().sum::<f64>() / count;
                let variance = numbers.iter().map(|number| (number - mean).powi(2)).sum::<f64>() / count;
                let result = if matches!(self, Function::Average) { mean } else { variance.sqrt() };
                serde_json::Number::from_f64(result).map(Value::Number)
            }
        }
    }
}

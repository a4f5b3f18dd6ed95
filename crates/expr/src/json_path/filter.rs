//! The tests inside `[?( )]`.

use std::borrow::Cow;
use std::cmp::Ordering;

use bigdecimal::BigDecimal;
use serde_json::Value;

use super::select::Search;
use super::{JsonPathError, Path};
use crate::Regex;

#[derive(Debug)]
pub(super) enum Filter {
    Any(Vec<Filter>),
    All(Vec<Filter>),
    Not(Box<Filter>),
    Exists(Path),
    Matches(Operand, Regex),
    Compare(Operand, Operator, Operand),
}

#[derive(Debug)]
pub(super) enum Operand {
    Path(Path),
    Literal(Value),
}

/// A side is `None` when its path leads nowhere.
type Operator = fn(Option<&Value>, Option<&Value>) -> bool;

pub(super) const OPERATORS: &[(&str, Operator)] = &[
    ("==", |a, b| both(a, b, equal)),
    ("!=", |a, b| !both(a, b, equal)),
    ("===", |a, b| both(a, b, identical)),
    ("!==", |a, b| !both(a, b, identical)),
    ("<", |a, b| both(a, b, |a, b| order(a, b).is_some_and(Ordering::is_lt))),
    ("<=", |a, b| both(a, b, |a, b| order(a, b).is_some_and(Ordering::is_le))),
    (">", |a, b| both(a, b, |a, b| order(a, b).is_some_and(Ordering::is_gt))),
    (">=", |a, b| both(a, b, |a, b| order(a, b).is_some_and(Ordering::is_ge))),
    ("in", |a, b| both(a, b, is_in)),
    ("nin", |a, b| !both(a, b, is_in)),
    ("subsetof", |a, b| overlap(a, b).is_some_and(|(shared, all)| shared == all)),
    ("anyof", |a, b| overlap(a, b).is_some_and(|(shared, _)| shared > 0)),
    ("noneof", |a, b| overlap(a, b).is_some_and(|(shared, _)| shared == 0)),
    ("contains", |a, b| {
        both(a, b, |a, b| match (a, b) {
            (Value::String(text), Value::String(part)) => text.contains(part),
            _ => is_in(b, a),
        })
    }),
    ("size", |a, b| both(a, b, |a, b| length(a).is_some_and(|length| *b == length))),
    ("empty", |a, b| both(a, b, |a, b| length(a).is_some_and(|length| *b == (length == 0)))),
];

/// A number, or a string that spells one, with every digit. `None` also past 1,000 digits or a
/// power of ten as large, where arithmetic would take unbounded time.
pub fn exact_number(value: &Value) -> Option<BigDecimal> {
    const MAX_DIGITS: usize = 1000;
    let text = match value {
        Value::Number(number) => number.as_str(),
        Value::String(text) if !text.contains('_') => text,
        _ => return None,
    };
    let number: BigDecimal = (text.len() <= MAX_DIGITS).then(|| text.parse().ok())??;
    (number.fractional_digit_count().unsigned_abs() <= MAX_DIGITS as u64).then_some(number)
}

fn both(a: Option<&Value>, b: Option<&Value>, test: fn(&Value, &Value) -> bool) -> bool {
    a.zip(b).is_some_and(|(a, b)| test(a, b))
}

fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        _ => Some(exact_number(a)?.cmp(&exact_number(b)?)),
    }
}

fn equal(a: &Value, b: &Value) -> bool {
    a == b || order(a, b) == Some(Ordering::Equal)
}

fn identical(a: &Value, b: &Value) -> bool {
    a.is_string() == b.is_string() && equal(a, b)
}

fn is_in(value: &Value, list: &Value) -> bool {
    list.as_array().is_some_and(|items| items.iter().any(|item| equal(value, item)))
}

/// How many items of `a` are in `b`, and how many it has.
fn overlap(a: Option<&Value>, b: Option<&Value>) -> Option<(usize, usize)> {
    let items = a?.as_array()?;
    let list = b.filter(|b| b.is_array())?;
    Some((items.iter().filter(|item| is_in(item, list)).count(), items.len()))
}

pub(super) fn length(value: &Value) -> Option<usize> {
    match value {
        Value::String(text) => Some(text.chars().count()),
        Value::Array(items) => Some(items.len()),
        Value::Object(fields) => Some(fields.len()),
        _ => None,
    }
}

impl Operand {
    fn value<'a, 'v: 'a>(
        &'a self,
        search: &Search<'v>,
        current: &'v Value,
    ) -> Result<Option<Cow<'a, Value>>, JsonPathError> {
        match self {
            Operand::Path(path) => search.read(path, current),
            Operand::Literal(value) => Ok(Some(Cow::Borrowed(value))),
        }
    }
}

impl Filter {
    pub fn accepts<'v>(&self, search: &Search<'v>, current: &'v Value) -> Result<bool, JsonPathError> {
        Ok(match self {
            Filter::Any(filters) | Filter::All(filters) => {
                let decisive = matches!(self, Filter::Any(_));
                for filter in filters {
                    if filter.accepts(search, current)? == decisive {
                        return Ok(decisive);
                    }
                }
                !decisive
            }
            Filter::Not(filter) => !filter.accepts(search, current)?,
            Filter::Exists(path) => search
                .read(path, current)?
                .is_some_and(|found| path.definite_steps() == path.steps.len() || length(&found) != Some(0)),
            Filter::Matches(operand, regex) => match operand.value(search, current)?.as_deref() {
                None | Some(Value::Null | Value::Object(_) | Value::Array(_)) => false,
                Some(scalar) => {
                    regex.matches(&super::to_text(scalar)).map_err(|error| JsonPathError(error.to_string()))?
                }
            },
            Filter::Compare(left, operator, right) => {
                operator(left.value(search, current)?.as_deref(), right.value(search, current)?.as_deref())
            }
        })
    }
}

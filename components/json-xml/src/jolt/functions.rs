//! The functions of `modify`. One that does not suit its arguments gives nothing, and the field
//! stays as it is. Arithmetic is exact.

use std::collections::HashSet;

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};
use leat_expr::Regex;
use leat_expr::json_path::{exact_number, to_text};
use serde_json::Value;

use super::{Result, entries_mut};

const MAX_PADDING: usize = 500;
const MAX_ROUNDED_DIGITS: i64 = 100;

/// By how it takes its arguments. A lone array counts as several arguments, except for `Whole`.
#[derive(Clone, Copy)]
pub enum Function {
    /// Of one value, or of each of several.
    Each(fn(&Value) -> Option<Value>),
    /// Of several values.
    List(fn(&[&Value]) -> Option<Value>),
    /// Of several values, where one alone is a list of one.
    OneOrList(fn(&[&Value]) -> Option<Value>),
    /// Of a leading setting and several values.
    Led(fn(&Value, &[&Value]) -> Option<Value>),
    /// Of one value as it is.
    Whole(fn(&Value) -> Option<Value>),
    Split,
}

impl Function {
    pub fn named(name: &str) -> Result<Function> {
        use Function::{Each, Led, List, Whole};
        Ok(match name {
            "toLower" => Each(|value| Some(value.as_str()?.to_lowercase().into())),
            "toUpper" => Each(|value| Some(value.as_str()?.to_uppercase().into())),
            "trim" => Each(|value| Some(value.as_str()?.trim_matches(|c| c <= ' ').into())),
            "concat" => List(|values| Some(values.iter().map(|value| text(value)).collect::<String>().into())),
            "join" => Led(join),
            "split" => Function::Split,
            "substring" => List(substring),
            "leftPad" => Led(|text, rest| Some((padding(text, rest)? + text.as_str()?).into())),
            "rightPad" => Led(|text, rest| Some(format!("{}{}", text.as_str()?, padding(text, rest)?).into())),
            "min" => Function::OneOrList(|values| numbers(values).min().and_then(number)),
            "max" => Function::OneOrList(|values| numbers(values).max().and_then(number)),
            "abs" => Each(|value| number(exact_number(value)?.abs())),
            "avg" => List(|values| quotient(&numbers(values).sum(), &(numbers(values).count() as u64).into())),
            "intSum" | "longSum" => List(|values| number(numbers(values).map(whole).sum())),
            "doubleSum" => List(|values| decimal(numbers(values).sum())),
            "intSubtract" | "longSubtract" => List(|values| {
                pair(values).filter(|(a, b)| a.is_integer() && b.is_integer()).and_then(|(a, b)| number(whole(a - b)))
            }),
            "doubleSubtract" => List(|values| pair(values).and_then(|(a, b)| decimal(a - b))),
            "divide" => List(|values| pair(values).and_then(|(a, b)| quotient(&a, &b))),
            "divideAndRound" => Led(|digits, values| {
                let digits = digits.as_i64().filter(|digits| digits.abs() <= MAX_ROUNDED_DIGITS)?;
                let (a, b) = pair(values).filter(|(_, b)| !b.is_zero())?;
                decimal((a / b).with_scale_round(digits, RoundingMode::HalfUp))
            }),
            "toInteger" | "toLong" => Each(|value| number(whole(exact_number(value)?))),
            "toDouble" => Each(|value| decimal(exact_number(value)?)),
            "toBoolean" => Each(|value| text(value).to_lowercase().parse().ok().map(Value::Bool)),
            "toString" => Each(|value| Some(value.as_str().map_or_else(|| value.to_string(), String::from).into())),
            "size" => Whole(|value| {
                let length = value.as_str().map(|text| text.chars().count());
                length
                    .or(value.as_array().map(Vec::len))
                    .or(value.as_object().map(|fields| fields.len()))
                    .map(Value::from)
            }),
            "squashNulls" => Whole(|value| squashed(value, false)),
            "recursivelySquashNulls" => Whole(|value| squashed(value, true)),
            "squashDuplicates" => Whole(|value| {
                let mut seen = HashSet::new();
                let distinct =
                    value.as_array().map(|items| items.iter().filter(|item| seen.insert(*item)).cloned().collect());
                distinct.or_else(|| Some(value.clone())).filter(|value| !value.is_null())
            }),
            "noop" => Whole(|_| None),
            "isPresent" => Whole(|value| Some(value.clone())),
            "notNull" => Whole(|value| (!value.is_null()).then(|| value.clone())),
            "isNull" => Whole(|value| value.is_null().then_some(Value::Null)),
            "firstElement" => List(|values| values.first().copied().cloned()),
            "lastElement" => List(|values| values.last().copied().cloned()),
            "elementAt" => Led(|index, values| values.get(index.as_u64()? as usize).copied().cloned()),
            "toList" => Function::OneOrList(|values| Some(values.iter().copied().cloned().collect())),
            "sort" => List(sort),
            _ => return Err(format!("Jolt has no function `{name}`")),
        })
    }

    pub fn call(self, arguments: &[&Value]) -> Option<Value> {
        let values = spread(arguments);
        let lone = match arguments {
            [lone] if !lone.is_array() => Some(*lone),
            _ => None,
        };
        match (self, arguments) {
            (Function::Whole(run), [value]) => run(value),
            _ if values.is_empty() || lone.is_some_and(Value::is_null) => None,
            (Function::Whole(run), _) => run(&values.into_iter().cloned().collect()),
            (Function::Each(run), _) => each(lone, &values, run),
            (Function::List(run), _) => lone.is_none().then(|| run(&values))?,
            (Function::OneOrList(run), _) => run(&values),
            (Function::Led(run), _) => match values[1..] {
                [] => None,
                [lone] if !lone.is_array() => None,
                _ => run(values[0], &spread(&values[1..])),
            },
            (Function::Split, _) => {
                let separator = compiled(values[0].as_str()?)?;
                let lone = values.get(1).copied().filter(|value| values.len() == 2 && !value.is_array());
                each(lone, &spread(&values[1..]), |value| Some(separator.split(value.as_str()?).ok()?.into()))
            }
        }
    }
}

/// Keeps the separators in use, since compiling one costs far more than splitting a field.
fn compiled(pattern: &str) -> Option<Regex> {
    const KEPT: usize = 16;
    thread_local!(static RECENT: std::cell::RefCell<Vec<Regex>> = const { std::cell::RefCell::new(Vec::new()) });
    RECENT.with_borrow_mut(|recent| {
        if !recent.iter().any(|regex| regex.as_str() == pattern) {
            recent.insert(0, Regex::new(pattern).ok()?);
            recent.truncate(KEPT);
        }
        recent.iter().find(|regex| regex.as_str() == pattern).cloned()
    })
}

fn spread<'v>(arguments: &[&'v Value]) -> Vec<&'v Value> {
    match arguments {
        [Value::Array(items)] => items.iter().collect(),
        _ => arguments.to_vec(),
    }
}

fn each(lone: Option<&Value>, values: &[&Value], run: impl Fn(&Value) -> Option<Value>) -> Option<Value> {
    match lone {
        Some(value) => run(value),
        None => Some(values.iter().map(|&value| run(value).unwrap_or_else(|| value.clone())).collect()),
    }
}

fn text(value: &Value) -> std::borrow::Cow<'_, str> {
    if value.is_array() { value.to_string().into() } else { to_text(value) }
}

fn join(separator: &Value, values: &[&Value]) -> Option<Value> {
    let parts: Vec<_> = values.iter().map(|value| text(value)).filter(|part| !part.is_empty()).collect();
    let separator = separator.as_str()?;
    (separator.len().saturating_mul(parts.len()) <= leat_expr::MAX_RESULT_BYTES).then(|| parts.join(separator).into())
}

fn substring(arguments: &[&Value]) -> Option<Value> {
    let [text, start, end] = arguments else { return None };
    let text = text.as_str()?;
    let start = start.as_u64()? as usize;
    let end = end.as_u64()? as usize;
    (start < end && end <= text.chars().count()).then(|| text.chars().take(end).skip(start).collect::<String>().into())
}

fn padding(text: &Value, settings: &[&Value]) -> Option<String> {
    let [width, filler] = settings else { return None };
    let width = Some(width.as_u64()? as usize).filter(|width| (1..=MAX_PADDING).contains(width))?;
    let filler: char = filler.as_str()?.parse().ok()?;
    Some(std::iter::repeat_n(filler, width.saturating_sub(text.as_str()?.chars().count())).collect())
}

fn sort(values: &[&Value]) -> Option<Value> {
    let mut sorted = values.to_vec();
    if values.iter().all(|value| value.is_string()) {
        sorted.sort_by_key(|value| value.as_str());
    } else if values.iter().all(|value| value.is_number()) {
        sorted.sort_by_cached_key(|value| exact_number(value));
    } else {
        return None;
    }
    Some(sorted.into_iter().cloned().collect())
}

fn squashed(value: &Value, recursively: bool) -> Option<Value> {
    fn squash(value: &mut Value, recursively: bool) {
        match value {
            Value::Object(fields) => fields.retain(|_, value| !value.is_null()),
            Value::Array(items) => items.retain(|value| !value.is_null()),
            _ => {}
        }
        if recursively {
            for (_, child) in entries_mut(value) {
                squash(child, true);
            }
        }
    }
    let mut value = value.clone();
    squash(&mut value, recursively);
    Some(value).filter(|value| !value.is_null())
}

fn numbers<'a>(values: &'a [&Value]) -> impl Iterator<Item = BigDecimal> + 'a {
    values.iter().filter_map(|value| exact_number(value))
}

fn pair(values: &[&Value]) -> Option<(BigDecimal, BigDecimal)> {
    let [a, b] = values else { return None };
    exact_number(a).zip(exact_number(b))
}

fn whole(number: BigDecimal) -> BigDecimal {
    number.with_scale_round(0, RoundingMode::Down)
}

fn number(number: BigDecimal) -> Option<Value> {
    number.to_plain_string().parse().ok()
}

/// With a point, and no zeros at the end but the one in `2.0`.
fn decimal(value: BigDecimal) -> Option<Value> {
    let value = value.normalized();
    number(value.with_scale(value.fractional_digit_count().max(1)))
}

/// Exact if the digits end, and otherwise the nearest double.
fn quotient(a: &BigDecimal, b: &BigDecimal) -> Option<Value> {
    let quotient = (!b.is_zero()).then(|| a / b)?;
    if &quotient * b == *a {
        decimal(quotient)
    } else {
        serde_json::Number::from_f64(quotient.to_f64()?).map(Value::Number)
    }
}

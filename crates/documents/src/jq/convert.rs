//! Between JSON and jaq's values, which can hold more than JSON can.

use jaq_json::{Num, Val};
use serde_json::Value;

use crate::json::MAX_NESTING;

/// Past this, reading the digits of a whole number takes quadratic time.
const MAX_WHOLE_DIGITS: usize = 1000;

pub fn to_jaq(value: Value) -> Val {
    match value {
        Value::Null => Val::Null,
        Value::Bool(truth) => Val::Bool(truth),
        Value::Number(number) => {
            let text = number.as_str();
            let whole = (text.len() <= MAX_WHOLE_DIGITS).then(|| Num::from_str_radix(text, 10)).flatten();
            Val::Num(whole.unwrap_or_else(|| Num::Dec(text.to_owned().into())))
        }
        Value::String(text) => text.into(),
        Value::Array(items) => items.into_iter().map(to_jaq).collect(),
        Value::Object(fields) => {
            Val::obj(fields.into_iter().map(|(name, value)| (name.into(), to_jaq(value))).collect())
        }
    }
}

pub fn from_jaq(value: &Val, depth: usize) -> Result<Value, String> {
    if depth > MAX_NESTING {
        return Err(format!("The result nests more than {MAX_NESTING} deep."));
    }
    let inner = |value| from_jaq(value, depth + 1);
    Ok(match value {
        Val::Null => Value::Null,
        Val::Bool(truth) => Value::Bool(*truth),
        Val::Num(number) => number.to_string().parse().map_err(|_| format!("JSON cannot hold the number {number}."))?,
        Val::TStr(bytes) | Val::BStr(bytes) => {
            str::from_utf8(bytes).map_err(|_| "A string in the result is not UTF-8.")?.into()
        }
        Val::Arr(items) => items.iter().map(inner).collect::<Result<_, _>>()?,
        Val::Obj(fields) => {
            let field = |(key, value)| match inner(key)? {
                Value::String(name) => Ok((name, inner(value)?)),
                other => Err(format!("The key {other} is not a string. Pass it through `tostring`.")),
            };
            Value::Object(fields.iter().map(field).collect::<Result<_, String>>()?)
        }
    })
}

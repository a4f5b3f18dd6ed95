//! Between JSON and jaq's values, which can hold more than JSON can.

use std::collections::BTreeMap;

use jaq_json::{Num, Val};
use serde::ser::{Error, Serialize, SerializeMap, Serializer};
use serde_json::{Number, Value};

use crate::json::MAX_NESTING;

/// Past this, reading the digits of a whole number takes quadratic time.
const MAX_WHOLE_DIGITS: usize = 1000;

pub fn to_jaq(value: Value) -> Val {
    match value {
        Value::Null => Val::Null,
        Value::Bool(truth) => Val::Bool(truth),
        Value::Number(number) => {
            let text = number.as_str();
            // As a whole number, `-0` would lose its sign.
            let whole =
                (text.len() <= MAX_WHOLE_DIGITS && text != "-0").then(|| Num::from_str_radix(text, 10)).flatten();
            Val::Num(whole.unwrap_or_else(|| Num::Dec(text.to_owned().into())))
        }
        Value::String(text) => text.into(),
        Value::Array(items) => items.into_iter().map(to_jaq).collect(),
        Value::Object(fields) => {
            Val::obj(fields.into_iter().map(|(name, value)| (name.into(), to_jaq(value))).collect())
        }
    }
}

pub fn object_of(fields: &BTreeMap<String, String>) -> Val {
    Val::obj(fields.iter().map(|(name, value)| (name.clone().into(), value.clone().into())).collect())
}

/// With `is_raw`, a string has no quotes.
pub fn to_text(value: &Val, is_raw: bool, is_pretty: bool) -> Result<String, String> {
    let json = Json { value, depth: 0 };
    let text = match value {
        Val::TStr(bytes) | Val::BStr(bytes) if is_raw => utf8(bytes).map(String::from),
        _ if is_pretty => serde_json::to_string_pretty(&json),
        _ => serde_json::to_string(&json),
    };
    text.map_err(|error| error.to_string())
}

fn utf8<E: Error>(bytes: &[u8]) -> Result<&str, E> {
    str::from_utf8(bytes).map_err(|_| E::custom("A string in the result is not UTF-8."))
}

struct Json<'v> {
    value: &'v Val,
    depth: usize,
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.depth > MAX_NESTING {
            return Err(Error::custom(format!("The result nests more than {MAX_NESTING} deep.")));
        }
        let inner = |value| Json { value, depth: self.depth + 1 };
        match self.value {
            Val::Null => serializer.serialize_unit(),
            Val::Bool(truth) => serializer.serialize_bool(*truth),
            Val::Num(number) => match number.to_string().parse::<Number>() {
                Ok(number) => number.serialize(serializer),
                Err(_) => Err(Error::custom(format!("JSON cannot hold the number {number}."))),
            },
            Val::TStr(bytes) | Val::BStr(bytes) => serializer.serialize_str(utf8::<S::Error>(bytes)?),
            Val::Arr(items) => serializer.collect_seq(items.iter().map(inner)),
            Val::Obj(fields) => {
                let mut object = serializer.serialize_map(Some(fields.len()))?;
                for (key, value) in fields.iter() {
                    if !matches!(key, Val::TStr(_) | Val::BStr(_)) {
                        return Err(Error::custom(format!(
                            "The key {key} is not a string. Pass it through `tostring`."
                        )));
                    }
                    object.serialize_entry(&inner(key), &inner(value))?;
                }
                object.end()
            }
        }
    }
}

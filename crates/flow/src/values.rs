//! Reading the free-form values of a flow file.

use indexmap::IndexMap;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::Parameter;

/// The text of anything but a list or a table.
fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        // TOML hands a date to serde as a table with one private key.
        Value::Object(table) => {
            let (key, date) = table.iter().next()?;
            key.starts_with("$__toml").then(|| scalar_text(date))?
        }
        Value::Null | Value::Array(_) => None,
    }
}

const QUOTE_DOTS: &str = "A name with a dot in it needs quotes, as in `\"mime.type\"`.";

/// Its own type, so that an error points at the value and not at the table around it.
struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = scalar_text(&Value::deserialize(deserializer)?);
        text.map(Self).ok_or_else(|| D::Error::custom(format!("This must be text. {QUOTE_DOTS}")))
    }
}

impl<'de> Deserialize<'de> for Parameter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        if value == serde_json::json!({ "secret": true }) {
            return Ok(Self::Secret { secret: true });
        }
        scalar_text(&value).map(Self::Text).ok_or_else(|| {
            D::Error::custom(format!("A parameter is text, or `{{ secret = true }}` with no value. {QUOTE_DOTS}"))
        })
    }
}

pub(crate) fn texts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<IndexMap<String, String>, D::Error> {
    let texts = IndexMap::<String, Text>::deserialize(deserializer)?;
    Ok(texts.into_iter().map(|(key, Text(text))| (key, text)).collect())
}

/// Values keep their type, but a date becomes its text.
pub(crate) fn properties<'de, D: Deserializer<'de>>(deserializer: D) -> Result<IndexMap<String, Value>, D::Error> {
    let mut properties = IndexMap::<String, Value>::deserialize(deserializer)?;
    for value in properties.values_mut().filter(|value| value.is_object()) {
        if let Some(date) = scalar_text(value) {
            *value = date.into();
        }
    }
    Ok(properties)
}

use std::collections::HashMap;
use std::sync::Arc;

use super::avro_print::ORIGINAL_NAME;
use super::{Field, Schema, Type, Unit};
use crate::limits::{MAX_DEPTH, MAX_FIELDS};
use crate::{Error, Record, Result, Value, json};

const MAX_PRECISION: i64 = 1000;

impl Schema {
    /// Reads an Avro schema of type `record`. Field names need not be valid in Avro.
    pub fn parse(avro: &str) -> Result<Self> {
        // Avro's own parser lets the last of two equal keys win, where ours, for records, refuses them.
        let tidied = serde_json::from_str::<serde_json::Value>(avro).map(|json| json.to_string());
        let parsed =
            json::parse(tidied.as_deref().unwrap_or(avro)).and_then(|json| Definitions::default().kind(&json, 0));
        match parsed.map_err(|error| Error::data(format!("the schema is not valid: {error}")))? {
            Type::Record(schema) => Ok(Self { source: Some(avro.into()), ..Arc::unwrap_or_clone(schema) }),
            other => Err(Error::data(format!("the schema must be of type record, not {other}"))),
        }
    }
}

#[derive(Default)]
struct Definitions {
    /// By simple name: a second type of that name, in another namespace, takes over from there on.
    named: HashMap<String, Value>,
    fields: usize,
}

impl Definitions {
    fn kind(&mut self, json: &Value, depth: usize) -> Result<Type> {
        if depth > MAX_DEPTH {
            return Err(Error::data(format!(
                "it refers to itself, or is nested deeper than the limit of {MAX_DEPTH} levels"
            )));
        }
        match json {
            Value::Text(name) => self.by_name(name, depth),
            Value::Array(branches) => {
                let mut choice = Vec::new();
                for branch in branches {
                    choice.extend_from_slice(self.kind(branch, depth)?.branches());
                }
                Ok(Type::Choice(choice))
            }
            Value::Record(object) => self.complex(object, depth),
            other => Err(Error::data(format!("{} is not a type", other.describe()))),
        }
    }

    fn by_name(&mut self, name: &str, depth: usize) -> Result<Type> {
        Ok(match name {
            "null" => Type::Null,
            "boolean" => Type::Boolean,
            "int" => Type::Int,
            "long" => Type::Long,
            "float" => Type::Float,
            "double" => Type::Double,
            "string" => Type::String,
            "bytes" => Type::Bytes,
            _ => {
                let definition = (self.named.get(name))
                    .or_else(|| self.named.get(name.rsplit('.').next()?))
                    .ok_or_else(|| Error::data(format!("there is no type named `{name}`")))?;
                return self.kind(&definition.clone(), depth);
            }
        })
    }

    fn complex(&mut self, object: &Record, depth: usize) -> Result<Type> {
        let base = required(object, "type")?;
        let mut name = None;
        if let Some("record" | "enum" | "fixed") = base.as_str() {
            let simple = required(object, "name")?.to_text();
            let full = match object.get("namespace").and_then(Value::as_str) {
                Some(space) if !space.is_empty() && !simple.contains('.') => format!("{space}.{simple}"),
                _ => simple.to_string(),
            };
            for key in [full.as_str(), full.rsplit('.').next().unwrap_or_default()] {
                self.named.insert(key.into(), Value::Record(object.clone()));
            }
            name = Some(full);
        }
        if let Some(kind) = logical(object)? {
            return Ok(kind);
        }
        Ok(match base.as_str() {
            Some("record") => {
                let fields = list(object, "fields")?.iter().map(|field| self.field(field, depth + 1));
                let schema = Schema::new(fields.collect::<Result<_>>()?)?;
                Type::Record(Arc::new(Schema { name, ..schema }))
            }
            Some("enum") => Type::Enum(list(object, "symbols")?.iter().map(|s| s.to_text().into()).collect()),
            Some("fixed") => Type::Fixed(count(object, "size", i64::from(i32::MAX))? as usize),
            Some("array") => Type::Array(self.kind(required(object, "items")?, depth + 1)?.into()),
            Some("map") => Type::Map(self.kind(required(object, "values")?, depth + 1)?.into()),
            _ => self.kind(base, depth + 1)?,
        })
    }

    fn field(&mut self, json: &Value, depth: usize) -> Result<Field> {
        self.fields += 1;
        if self.fields > MAX_FIELDS {
            return Err(Error::data(format!("it has more than the limit of {MAX_FIELDS} fields")));
        }
        let object = (json.as_record()).ok_or_else(|| Error::data("each field must be an object"))?;
        let name = object.get(ORIGINAL_NAME).map_or_else(|| required(object, "name"), Ok)?;
        let aliases = list(object, "aliases").unwrap_or_default();
        Ok(Field {
            default: object.get("default").filter(|value| !value.is_null()).cloned(),
            aliases: aliases.iter().map(|alias| alias.to_text().into()).collect(),
            ..Field::new(name.to_text(), self.kind(required(object, "type")?, depth)?)
        })
    }
}

/// Avro has a reader fall back to the base type where it does not know the logical one.
fn logical(object: &Record) -> Result<Option<Type>> {
    Ok(Some(match object.get("logicalType").and_then(Value::as_str) {
        Some("decimal") => {
            let precision = count(object, "precision", MAX_PRECISION)?;
            let scale = object.get("scale").map_or(Ok(0), |_| count(object, "scale", precision.into()))?;
            Type::Decimal { precision, scale }
        }
        Some("uuid") => Type::Uuid,
        Some("date") => Type::Date,
        Some("time-millis") => Type::Time(Unit::Millis),
        Some("time-micros") => Type::Time(Unit::Micros),
        Some("timestamp-millis") => Type::Timestamp(Unit::Millis),
        Some("timestamp-micros") => Type::Timestamp(Unit::Micros),
        Some("timestamp-nanos") => Type::Timestamp(Unit::Nanos),
        Some("local-timestamp-millis") => Type::LocalTimestamp(Unit::Millis),
        Some("local-timestamp-micros") => Type::LocalTimestamp(Unit::Micros),
        Some("local-timestamp-nanos") => Type::LocalTimestamp(Unit::Nanos),
        _ => return Ok(None),
    }))
}

fn required<'a>(object: &'a Record, key: &str) -> Result<&'a Value> {
    object.get(key).ok_or_else(|| {
        let owner = object.get("name").map_or("a type".into(), Value::describe);
        Error::data(format!("{owner} lacks `{key}`"))
    })
}

fn list<'a>(object: &'a Record, key: &str) -> Result<&'a [Value]> {
    match required(object, key)? {
        Value::Array(items) => Ok(items),
        _ => Err(Error::data(format!("`{key}` must be an array"))),
    }
}

fn count(object: &Record, key: &str, most: i64) -> Result<u32> {
    match required(object, key)?.to_i64() {
        Some(count) if (0..=most).contains(&count) => Ok(count as u32),
        _ => Err(Error::data(format!("`{key}` must be a whole number from 0 to {most}"))),
    }
}

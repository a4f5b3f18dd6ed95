//! Converts between Leat's values and those of the Avro library.

use std::collections::HashMap;
use std::sync::Arc;

use apache_avro::types::Value as Avro;
use leat_record::epoch::from_integer;
use leat_record::{Error, Names, Record, Result, Schema, Type, Unit, Value};

use crate::binary::{from_unscaled, misfit, to_integer, unscaled};

pub fn decode(avro: Avro, kind: &Type) -> Result<Value> {
    Ok(match (avro, kind) {
        (Avro::Union(at, inner), _) => decode(*inner, kind.branches().get(at as usize).unwrap_or(kind))?,
        (Avro::Null, _) => Value::Null,
        (Avro::Boolean(flag), _) => Value::Bool(flag),
        (Avro::Int(count) | Avro::Date(count) | Avro::TimeMillis(count), _) => from_integer(count.into(), kind)?,
        (
            Avro::Long(count)
            | Avro::TimeMicros(count)
            | Avro::TimestampMillis(count)
            | Avro::TimestampMicros(count)
            | Avro::TimestampNanos(count)
            | Avro::LocalTimestampMillis(count)
            | Avro::LocalTimestampMicros(count)
            | Avro::LocalTimestampNanos(count),
            _,
        ) => from_integer(count.into(), kind)?,
        (Avro::Float(float), _) => Value::from_f32(float),
        (Avro::Double(float), _) => Value::Float(float),
        (Avro::String(text) | Avro::Enum(_, text), _) => Value::text(text),
        (Avro::Uuid(uuid), _) => Value::text(uuid.to_string()),
        (Avro::Bytes(bytes) | Avro::Fixed(_, bytes), _) => Value::Bytes(bytes),
        (Avro::Duration(duration), _) => Value::Bytes(<[u8; 12]>::from(duration).into()),
        (Avro::Decimal(decimal), Type::Decimal { scale, .. }) => from_unscaled(&decimal.into(), *scale)?,
        (Avro::Array(items), Type::Array(kind)) => {
            Value::Array(items.into_iter().map(|item| decode(item, kind)).collect::<Result<_>>()?)
        }
        // Avro gives a map no order. Sorting makes it the same on every read.
        (Avro::Map(entries), Type::Map(kind)) => {
            let mut entries: Vec<_> = entries.into_iter().collect();
            entries.sort_by(|left, right| left.0.cmp(&right.0));
            let entries = entries.into_iter().map(|(key, entry)| Ok((key, decode(entry, kind)?)));
            Value::Record(entries.collect::<Result<_>>()?)
        }
        (Avro::Record(fields), Type::Record(schema)) if fields.len() == schema.fields().len() => {
            let values = fields.into_iter().zip(schema.fields()).map(|((_, avro), field)| decode(avro, &field.kind));
            Value::Record(Record::new(schema.names().clone(), values.collect::<Result<_>>()?))
        }
        _ => return Err(Error::data("Avro's logical type big-decimal is not supported; write a decimal with a scale")),
    })
}

/// Encodes records that have been conformed to their schema.
#[derive(Default)]
pub struct Encoder {
    /// Avro's names for the fields of each schema, by its address.
    names: HashMap<usize, Names>,
}

impl Encoder {
    pub fn record(&mut self, record: &Record, schema: &Arc<Schema>) -> Result<Avro> {
        let names = self.names.entry(Arc::as_ptr(schema).addr()).or_insert_with(|| schema.avro_names()).clone();
        let fields = (names.iter().zip(schema.fields()).zip(record.values()))
            .map(|((name, field), value)| Ok((name.to_string(), self.value(value, &field.kind)?)));
        Ok(Avro::Record(fields.collect::<Result<_>>()?))
    }

    fn value(&mut self, value: &Value, kind: &Type) -> Result<Avro> {
        let long = |variant: fn(i64) -> Avro| to_integer(value, kind).map(variant);
        Ok(match (kind, value) {
            (Type::Choice(branches), _) => {
                let at = branches.iter().position(|branch| match kind.single() {
                    Some(_) => (*branch == Type::Null) == value.is_null(),
                    None => branch.holds(value),
                });
                let at = at.ok_or_else(|| misfit(value, kind))?;
                Avro::Union(at as u32, self.value(value, &branches[at])?.into())
            }
            (Type::Null, _) => Avro::Null,
            (Type::Boolean, Value::Bool(flag)) => Avro::Boolean(*flag),
            (Type::Int, _) => Avro::Int(to_integer(value, kind)?),
            (Type::Long | Type::Time(Unit::Nanos), _) => long(Avro::Long)?,
            (Type::Float, Value::Float(float)) => Avro::Float(*float as f32),
            (Type::Double, Value::Float(float)) => Avro::Double(*float),
            (Type::Decimal { .. }, _) => {
                let bytes = unscaled(value, kind)?.to_signed_bytes_be();
                Avro::Decimal(apache_avro::Decimal::new(bytes).map_err(Error::data)?)
            }
            (Type::String, Value::Text(text)) => Avro::String(text.to_string()),
            (Type::Enum(symbols), Value::Text(text)) => {
                let at = symbols.iter().position(|symbol| symbol == text).ok_or_else(|| misfit(value, kind))?;
                Avro::Enum(at as u32, text.to_string())
            }
            (Type::Uuid, Value::Text(text)) => Avro::Uuid(text.parse().map_err(Error::data)?),
            (Type::Bytes, Value::Bytes(bytes)) => Avro::Bytes(bytes.clone()),
            (Type::Fixed(size), Value::Bytes(bytes)) => Avro::Fixed(*size, bytes.clone()),
            (Type::Date, _) => Avro::Date(to_integer(value, kind)?),
            (Type::Time(Unit::Millis), _) => Avro::TimeMillis(to_integer(value, kind)?),
            (Type::Time(Unit::Micros), _) => long(Avro::TimeMicros)?,
            (Type::Timestamp(Unit::Millis), _) => long(Avro::TimestampMillis)?,
            (Type::Timestamp(Unit::Micros), _) => long(Avro::TimestampMicros)?,
            (Type::Timestamp(Unit::Nanos), _) => long(Avro::TimestampNanos)?,
            (Type::LocalTimestamp(Unit::Millis), _) => long(Avro::LocalTimestampMillis)?,
            (Type::LocalTimestamp(Unit::Micros), _) => long(Avro::LocalTimestampMicros)?,
            (Type::LocalTimestamp(Unit::Nanos), _) => long(Avro::LocalTimestampNanos)?,
            (Type::Array(kind), Value::Array(items)) => {
                Avro::Array(items.iter().map(|item| self.value(item, kind)).collect::<Result<_>>()?)
            }
            (Type::Map(kind), Value::Record(map)) => {
                let entries = map.iter().map(|(key, entry)| Ok((key.into(), self.value(entry, kind)?)));
                Avro::Map(entries.collect::<Result<_>>()?)
            }
            (Type::Record(schema), Value::Record(record)) => self.record(record, schema)?,
            _ => return Err(misfit(value, kind)),
        })
    }
}

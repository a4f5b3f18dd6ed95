//! The types of Parquet's columns, both ways.

use std::sync::Arc;

use leat_codec::binary::{from_integer, from_unscaled, misfit, unscaled};
use leat_record::{Error, Result, Schema, Type, Unit, Value, json};
use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::schema::types::Type as Parquet;

use super::library_fault;

/// What the values of one column mean.
pub struct Leaf {
    pub kind: Type,
    pub physical: Physical,
    /// Holds JSON text, which is how a choice of types is stored.
    pub is_json: bool,
    unsigned: bool,
}

impl Leaf {
    pub fn of(column: &Parquet) -> Result<Self> {
        use ConvertedType as C;
        let info = column.get_basic_info();
        let physical = column.get_physical_type();
        let unit = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => Unit::Millis,
            TimeUnit::MICROS => Unit::Micros,
            TimeUnit::NANOS => Unit::Nanos,
        };
        let kind = match (info.logical_type_ref(), info.converted_type(), physical) {
            (Some(LogicalType::Timestamp(time)), ..) if time.is_adjusted_to_u_t_c => Type::Timestamp(unit(&time.unit)),
            (Some(LogicalType::Timestamp(time)), ..) => Type::LocalTimestamp(unit(&time.unit)),
            (Some(LogicalType::Time(time)), ..) => Type::Time(unit(&time.unit)),
            (Some(LogicalType::Uuid), ..) => Type::Uuid,
            (Some(LogicalType::Float16), ..) => {
                return Err(Error::data(format!(
                    "the column `{}` is of type FLOAT16, which is not supported",
                    column.name()
                )));
            }
            (_, C::DECIMAL, _) if column.get_precision() <= 1000 => Type::Decimal {
                precision: column.get_precision().unsigned_abs(),
                scale: column.get_scale().unsigned_abs(),
            },
            (_, C::UTF8 | C::ENUM | C::JSON, _) => Type::String,
            (_, C::DATE, _) => Type::Date,
            (_, C::TIME_MILLIS, _) => Type::Time(Unit::Millis),
            (_, C::TIME_MICROS, _) => Type::Time(Unit::Micros),
            (_, C::TIMESTAMP_MILLIS, _) => Type::Timestamp(Unit::Millis),
            (_, C::TIMESTAMP_MICROS, _) => Type::Timestamp(Unit::Micros),
            (_, C::UINT_64, _) => Type::Decimal { precision: 20, scale: 0 },
            (_, C::UINT_32, _) | (.., Physical::INT64) => Type::Long,
            (.., Physical::BOOLEAN) => Type::Boolean,
            (.., Physical::INT32) => Type::Int,
            (.., Physical::INT96) => Type::Timestamp(Unit::Nanos),
            (.., Physical::FLOAT) => Type::Float,
            (.., Physical::DOUBLE) => Type::Double,
            (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Type::Bytes,
        };
        let unsigned = matches!(info.converted_type(), C::UINT_32 | C::UINT_64);
        Ok(Self { kind, physical, is_json: info.converted_type() == C::JSON, unsigned })
    }

    pub fn integer(&self, signed: i64, unsigned: u64) -> Result<Value> {
        from_integer(if self.unsigned { unsigned.into() } else { signed.into() }, &self.kind)
    }

    pub fn decode(&self, bytes: &[u8]) -> Result<Value> {
        let text = || str::from_utf8(bytes).map_err(|_| Error::data("a text column holds bytes that are not UTF-8"));
        match self.kind {
            _ if self.is_json => json::parse(text()?),
            Type::String => Ok(text()?.into()),
            Type::Uuid => Ok(Value::text(apache_avro::Uuid::from_slice(bytes).map_err(Error::data)?.to_string())),
            Type::Decimal { scale, .. } => from_unscaled(&BigInt::from_signed_bytes_be(bytes), scale),
            _ => Ok(Value::Bytes(bytes.into())),
        }
    }

    pub fn encode(&self, value: &Value) -> Result<Vec<u8>> {
        Ok(match (&self.kind, value) {
            _ if self.is_json => json::to_string(value).into_bytes(),
            (Type::Decimal { .. }, _) => unscaled(value, &self.kind)?.to_signed_bytes_be(),
            (_, Value::Text(text)) => text.as_bytes().into(),
            (_, Value::Bytes(bytes)) => bytes.clone(),
            _ => return Err(misfit(value, &self.kind)),
        })
    }
}

/// The Parquet schema that stores records of `schema`.
pub fn message(schema: &Schema) -> Result<Parquet> {
    let group = Parquet::group_type_builder("record").with_fields(fields(schema).map_err(library_fault)?);
    group.build().map_err(library_fault)
}

type Built<T = Arc<Parquet>> = parquet::errors::Result<T>;

fn fields(schema: &Schema) -> Built<Vec<Arc<Parquet>>> {
    schema.fields().iter().map(|field| column(&field.name, &field.kind)).collect()
}

fn group(name: &str, repeats: Repetition, logical: Option<LogicalType>, fields: Vec<Arc<Parquet>>) -> Built {
    let builder = Parquet::group_type_builder(name).with_repetition(repeats).with_logical_type(logical);
    builder.with_fields(fields).build().map(Arc::new)
}

fn column(name: &str, kind: &Type) -> Built {
    let repeats = if kind.is_nullable() { Repetition::OPTIONAL } else { Repetition::REQUIRED };
    let unit = |unit: &Unit| match unit {
        Unit::Millis => TimeUnit::MILLIS,
        Unit::Micros => TimeUnit::MICROS,
        Unit::Nanos => TimeUnit::NANOS,
    };
    let mut precision = -1;
    let mut scale = -1;
    let (physical, logical) = match kind.single().unwrap_or(kind) {
        Type::Record(schema) if !schema.fields().is_empty() => return group(name, repeats, None, fields(schema)?),
        Type::Array(item) => {
            let list = group("list", Repetition::REPEATED, None, vec![column("element", item)?])?;
            return group(name, repeats, Some(LogicalType::List), vec![list]);
        }
        Type::Map(value) => {
            let pair = vec![column("key", &Type::String)?, column("value", value)?];
            return group(
                name,
                repeats,
                Some(LogicalType::Map),
                vec![group("key_value", Repetition::REPEATED, None, pair)?],
            );
        }
        // Parquet has no choice of types, and no group without fields.
        Type::Choice(_) | Type::Record(_) | Type::Null => (Physical::BYTE_ARRAY, Some(LogicalType::Json)),
        Type::Boolean => (Physical::BOOLEAN, None),
        Type::Int => (Physical::INT32, None),
        Type::Long => (Physical::INT64, None),
        Type::Float => (Physical::FLOAT, None),
        Type::Double => (Physical::DOUBLE, None),
        Type::Decimal { precision: digits, scale: places } => {
            precision = digits.cast_signed();
            scale = places.cast_signed();
            let physical = if precision <= 18 { Physical::INT64 } else { Physical::BYTE_ARRAY };
            (physical, Some(LogicalType::decimal(scale, precision)))
        }
        Type::String | Type::Uuid | Type::Enum(_) => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Type::Bytes | Type::Fixed(_) => (Physical::BYTE_ARRAY, None),
        Type::Date => (Physical::INT32, Some(LogicalType::Date)),
        Type::Time(Unit::Millis) => (Physical::INT32, Some(LogicalType::time(false, TimeUnit::MILLIS))),
        Type::Time(finer) => (Physical::INT64, Some(LogicalType::time(false, unit(finer)))),
        Type::Timestamp(step) => (Physical::INT64, Some(LogicalType::timestamp(true, unit(step)))),
        Type::LocalTimestamp(step) => (Physical::INT64, Some(LogicalType::timestamp(false, unit(step)))),
    };
    let builder = Parquet::primitive_type_builder(name, physical).with_repetition(repeats).with_logical_type(logical);
    builder.with_precision(precision).with_scale(scale).build().map(Arc::new)
}

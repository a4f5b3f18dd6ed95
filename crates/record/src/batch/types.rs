//! Which Arrow type holds each of ours.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_schema::{DataType, Field as ArrowField, Fields, TimeUnit};

use crate::limits::{self, MAX_DEPTH};
use crate::{Error, Field, Result, Schema, Type, Unit};

const EXTENSION: &str = "ARROW:extension:name";
const JSON: &str = "arrow.json";
const UUID: &str = "arrow.uuid";

pub(super) fn holds_json(field: &ArrowField) -> bool {
    field.extension_type_name() == Some(JSON)
}

pub(super) fn holds_uuid(field: &ArrowField) -> bool {
    field.extension_type_name() == Some(UUID)
}

impl Unit {
    fn to_arrow(self) -> TimeUnit {
        match self {
            Self::Millis => TimeUnit::Millisecond,
            Self::Micros => TimeUnit::Microsecond,
            Self::Nanos => TimeUnit::Nanosecond,
        }
    }

    fn from_arrow(unit: TimeUnit) -> Self {
        match unit {
            TimeUnit::Second | TimeUnit::Millisecond => Self::Millis,
            TimeUnit::Microsecond => Self::Micros,
            TimeUnit::Nanosecond => Self::Nanos,
        }
    }
}

impl Type {
    /// Whether its Arrow array holds JSON text: Parquet has no choice of types, and no record without fields.
    pub fn is_kept_as_json(&self) -> bool {
        match self.single() {
            Some(Self::Record(schema)) => schema.fields().is_empty(),
            single => single.is_none(),
        }
    }

    pub fn to_arrow(&self) -> DataType {
        match self.single().unwrap_or(self) {
            Self::Boolean => DataType::Boolean,
            Self::Int => DataType::Int32,
            Self::Long => DataType::Int64,
            Self::Float => DataType::Float32,
            Self::Double => DataType::Float64,
            Self::Decimal { precision: digits @ ..=38, scale } => DataType::Decimal128(*digits as u8, *scale as i8),
            Self::Decimal { precision: digits @ ..=76, scale } => DataType::Decimal256(*digits as u8, *scale as i8),
            Self::Bytes | Self::Fixed(_) => DataType::Binary,
            Self::Date => DataType::Date32,
            Self::Time(Unit::Millis) => DataType::Time32(TimeUnit::Millisecond),
            Self::Time(unit) => DataType::Time64(unit.to_arrow()),
            Self::Timestamp(unit) => DataType::Timestamp(unit.to_arrow(), Some("+00:00".into())),
            Self::LocalTimestamp(unit) => DataType::Timestamp(unit.to_arrow(), None),
            Self::Array(item) => DataType::List(item.to_arrow_field("element").into()),
            Self::Map(value) => {
                let pair = Fields::from(vec![Self::String.to_arrow_field("key"), value.to_arrow_field("value")]);
                DataType::Map(ArrowField::new("key_value", DataType::Struct(pair), false).into(), false)
            }
            Self::Record(schema) if !self.is_kept_as_json() => DataType::Struct(schema.to_arrow()),
            _ => DataType::Utf8,
        }
    }

    pub fn to_arrow_field(&self, name: &str) -> ArrowField {
        let field = ArrowField::new(name, self.to_arrow(), self.is_nullable());
        if !self.is_kept_as_json() {
            return field;
        }
        let marks = [(EXTENSION, JSON), ("ARROW:extension:metadata", "")];
        field.with_metadata(HashMap::from(marks.map(|(key, value)| (key.to_owned(), value.to_owned()))))
    }

    /// What has no type here, such as an interval, is text.
    pub fn from_arrow(data_type: &DataType) -> Result<Self> {
        from_data_type(data_type, 0)
    }
}

impl Schema {
    pub fn to_arrow(&self) -> Fields {
        self.fields().iter().map(|field| field.kind.to_arrow_field(&field.name)).collect()
    }

    /// `None` if a field holds JSON, whose type only its values tell.
    pub fn from_arrow(fields: &Fields) -> Result<Option<Self>> {
        let schema = from_fields(fields, 0)?;
        Ok((!fields.iter().any(|field| has_json(field))).then_some(schema))
    }
}

pub(super) fn has_json(field: &ArrowField) -> bool {
    match field.data_type() {
        DataType::Struct(fields) => fields.iter().any(|field| has_json(field)),
        DataType::List(inner) | DataType::Map(inner, _) => has_json(inner),
        _ => holds_json(field),
    }
}

fn from_fields(fields: &Fields, depth: usize) -> Result<Schema> {
    let field = |field: &Arc<ArrowField>| Ok(Field::new(field.name().as_str(), from_field(field, depth)?));
    Schema::new(fields.iter().map(field).collect::<Result<_>>()?)
}

fn from_field(field: &ArrowField, depth: usize) -> Result<Type> {
    let kind = if holds_uuid(field) { Type::Uuid } else { from_data_type(field.data_type(), depth + 1)? };
    Ok(if field.is_nullable() { kind.or_null() } else { kind })
}

fn from_data_type(data_type: &DataType, depth: usize) -> Result<Type> {
    use DataType as D;
    if depth > MAX_DEPTH {
        return Err(limits::too_deep());
    }
    Ok(match data_type {
        D::Boolean => Type::Boolean,
        D::Int8 | D::Int16 | D::Int32 | D::UInt8 | D::UInt16 => Type::Int,
        D::Int64 | D::UInt32 => Type::Long,
        D::UInt64 => Type::Decimal { precision: 20, scale: 0 },
        D::Float16 | D::Float32 => Type::Float,
        D::Float64 => Type::Double,
        D::Decimal32(digits, scale)
        | D::Decimal64(digits, scale)
        | D::Decimal128(digits, scale)
        | D::Decimal256(digits, scale) => {
            let zeros = u32::from(scale.min(&0).unsigned_abs());
            Type::Decimal { precision: u32::from(*digits) + zeros, scale: scale.max(&0).unsigned_abs().into() }
        }
        D::Binary | D::LargeBinary | D::BinaryView | D::FixedSizeBinary(_) => Type::Bytes,
        D::Date32 | D::Date64 => Type::Date,
        D::Time32(unit) | D::Time64(unit) => Type::Time(Unit::from_arrow(*unit)),
        D::Timestamp(unit, Some(_)) => Type::Timestamp(Unit::from_arrow(*unit)),
        D::Timestamp(unit, None) => Type::LocalTimestamp(Unit::from_arrow(*unit)),
        D::List(item) | D::LargeList(item) | D::FixedSizeList(item, _) => Type::Array(from_field(item, depth)?.into()),
        D::Struct(fields) => Type::Record(from_fields(fields, depth)?.into()),
        D::Map(entry, _) => match entry.data_type() {
            D::Struct(pair) if pair.len() == 2 => Type::Map(from_field(&pair[1], depth)?.into()),
            _ => return Err(Error::data("a map has other fields than a key and a value")),
        },
        D::Dictionary(_, values) => from_data_type(values, depth)?,
        _ => Type::String,
    })
}

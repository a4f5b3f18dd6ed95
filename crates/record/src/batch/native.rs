//! Values to the Arrow arrays of their type, and back.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Decimal256Type, Float32Type, Float64Type, Int32Type, Int64Type, Time32MillisecondType,
    Time64MicrosecondType, Time64NanosecondType, TimestampMicrosecondType, TimestampMillisecondType,
    TimestampNanosecondType,
};
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, ListArray, MapArray, PrimitiveArray, StringArray,
    StructArray, make_array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer, i256};
use arrow_cast::CastOptions;
use arrow_schema::{DataType, Field as ArrowField, TimeUnit};

use super::types::{holds_json, holds_uuid};
use crate::epoch::{from_integer, to_integer};
use crate::{Decimal, Error, Record, Result, Type, Unit, Value, json};

pub(super) fn cast(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    arrow_cast::cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() })
        .map_err(Error::data)
}

pub(super) fn value(array: &dyn Array, row: usize) -> Result<Value> {
    use DataType as D;
    if array.is_null(row) {
        return Ok(Value::Null);
    }
    fn at<T: ArrowPrimitiveType>(array: &dyn Array, row: usize) -> T::Native {
        array.as_primitive::<T>().value(row)
    }
    let timestamp = |count: i64, unit, is_instant| {
        from_integer(count.into(), &if is_instant { Type::Timestamp(unit) } else { Type::LocalTimestamp(unit) })
    };
    Ok(match array.data_type() {
        D::Null => Value::Null,
        D::Utf8 => array.as_string::<i32>().value(row).into(),
        D::Boolean => Value::Bool(array.as_boolean().value(row)),
        D::Int32 => Value::Int(at::<Int32Type>(array, row).into()),
        D::Int64 => Value::Int(at::<Int64Type>(array, row)),
        D::Float32 => Value::from_f32(at::<Float32Type>(array, row)),
        D::Float64 => Value::Float(at::<Float64Type>(array, row)),
        D::Decimal128(_, scale @ 0..) => unscaled(at::<Decimal128Type>(array, row), *scale),
        D::Decimal256(_, scale @ 0..) => unscaled(at::<Decimal256Type>(array, row), *scale),
        D::Binary => Value::Bytes(array.as_binary::<i32>().value(row).into()),
        D::Date32 => from_integer(at::<Date32Type>(array, row).into(), &Type::Date)?,
        D::Time32(TimeUnit::Millisecond) => {
            from_integer(at::<Time32MillisecondType>(array, row).into(), &Type::Time(Unit::Millis))?
        }
        D::Time64(TimeUnit::Microsecond) => {
            from_integer(at::<Time64MicrosecondType>(array, row).into(), &Type::Time(Unit::Micros))?
        }
        D::Time64(_) => from_integer(at::<Time64NanosecondType>(array, row).into(), &Type::Time(Unit::Nanos))?,
        D::Timestamp(TimeUnit::Millisecond, zone) => {
            timestamp(at::<TimestampMillisecondType>(array, row), Unit::Millis, zone.is_some())?
        }
        D::Timestamp(TimeUnit::Microsecond, zone) => {
            timestamp(at::<TimestampMicrosecondType>(array, row), Unit::Micros, zone.is_some())?
        }
        D::Timestamp(TimeUnit::Nanosecond, zone) => {
            timestamp(at::<TimestampNanosecondType>(array, row), Unit::Nanos, zone.is_some())?
        }
        D::List(item) => Value::Array(values(&array.as_list::<i32>().value(row), item)?),
        D::LargeList(item) => Value::Array(values(&array.as_list::<i64>().value(row), item)?),
        D::FixedSizeList(item, _) => Value::Array(values(&array.as_fixed_size_list().value(row), item)?),
        D::Struct(fields) => {
            let mut record = Record::from_iter::<[(&str, Value); 0]>([]);
            for (field, child) in fields.iter().zip(array.as_struct().columns()) {
                record.set(field.name(), field_value(child, field, row)?);
            }
            Value::Record(record)
        }
        D::Map(..) => {
            let pairs = array.as_map().value(row);
            let keys = values(pairs.column(0), &pairs.fields()[0])?;
            let entries = values(pairs.column(1), &pairs.fields()[1])?;
            Value::Record(keys.iter().map(Value::to_text).zip(entries).collect())
        }
        other => value(&cast(&array.slice(row, 1), &Type::from_arrow(other)?.to_arrow())?, 0)?,
    })
}

fn unscaled(count: impl std::fmt::Display, scale: i8) -> Value {
    Value::from_json_number(Decimal::from_unscaled(count, scale.unsigned_abs().into()).as_str())
}

fn values(array: &dyn Array, field: &ArrowField) -> Result<Vec<Value>> {
    (0..array.len()).map(|row| field_value(array, field, row)).collect()
}

pub(super) fn field_value(array: &dyn Array, field: &ArrowField, row: usize) -> Result<Value> {
    match value(array, row)? {
        Value::Text(text) if holds_json(field) => json::parse(&text),
        Value::Bytes(bytes) if holds_uuid(field) => {
            Ok(Value::text(uuid::Uuid::from_slice(&bytes).map_err(Error::data)?.to_string()))
        }
        plain => Ok(plain),
    }
}

/// `values` have been conformed to `kind`. The error is the place of one that the array cannot hold all the same.
pub(super) fn array(values: &[&Value], kind: &Type) -> Result<ArrayRef, usize> {
    let data_type = kind.to_arrow();
    let nulls = || Some(NullBuffer::from_iter(values.iter().map(|value| !value.is_null())));
    let single = kind.single().unwrap_or(kind);
    Ok(match (&data_type, single) {
        _ if kind.is_kept_as_json() => {
            Arc::new(collect::<_, StringArray>(values, |value| Some(json::to_string(value)))?)
        }
        (DataType::Utf8, _) => Arc::new(collect::<_, StringArray>(values, |value| Some(value.to_text()))?),
        (DataType::Boolean, _) => {
            Arc::new(collect::<_, BooleanArray>(values, |value| Some(*value == Value::Bool(true)))?)
        }
        (DataType::Binary, _) => Arc::new(collect::<_, BinaryArray>(values, |value| match value {
            Value::Bytes(bytes) => Some(bytes),
            _ => None,
        })?),
        (DataType::Float32, _) => primitive::<Float32Type>(values, data_type, |value| Some(value.to_f64()? as f32))?,
        (DataType::Float64, _) => primitive::<Float64Type>(values, data_type, Value::to_f64)?,
        (DataType::Decimal128(..), _) => {
            primitive::<Decimal128Type>(values, data_type, |value| to_integer(value, single))?
        }
        (DataType::Decimal256(..), Type::Decimal { precision, scale }) => {
            let read = |value: &Value| i256::from_string(&value.to_decimal()?.unscaled(*precision, *scale)?);
            primitive::<Decimal256Type>(values, data_type, read)?
        }
        (DataType::List(field), Type::Array(item)) => {
            let lists: Vec<_> = values.iter().map(|value| children(value)).collect();
            let (offsets, items) = flattened(&lists, item)?;
            Arc::new(ListArray::new(field.clone(), offsets, items, nulls()))
        }
        (DataType::Map(field, _), Type::Map(entry)) => {
            let DataType::Struct(pair) = field.data_type() else { unreachable!("a map holds pairs") };
            let maps: Vec<_> = values.iter().map(|value| children(value)).collect();
            let (offsets, entries) = flattened(&maps, entry)?;
            let keys = values.iter().filter_map(|value| value.as_record()).flat_map(|map| map.names().iter());
            let keys = Arc::new(StringArray::from_iter_values(keys.collect::<Vec<_>>()));
            let pairs = StructArray::new(pair.clone(), vec![keys, entries], None);
            Arc::new(MapArray::new(field.clone(), offsets, pairs, nulls(), false))
        }
        (DataType::Struct(fields), Type::Record(schema)) => {
            let mut columns = Vec::new();
            for (at, field) in schema.fields().iter().enumerate() {
                let column = values.iter().map(|value| children(value).get(at).unwrap_or(&Value::Null));
                columns.push(array(&column.collect::<Vec<_>>(), &field.kind)?);
            }
            Arc::new(StructArray::new(fields.clone(), columns, nulls()))
        }
        (DataType::Int32 | DataType::Date32 | DataType::Time32(_), _) => {
            primitive::<Int32Type>(values, data_type, |value| to_integer(value, single))?
        }
        _ => primitive::<Int64Type>(values, data_type, |value| to_integer(value, single))?,
    })
}

fn children(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Record(record) => record.values(),
        _ => &[],
    }
}

fn flattened(lists: &[&[Value]], item: &Type) -> Result<(OffsetBuffer<i32>, ArrayRef), usize> {
    let offsets = OffsetBuffer::<i32>::from_lengths(lists.iter().map(|list| list.len()));
    let items = array(&lists.iter().flat_map(|list| list.iter()).collect::<Vec<_>>(), item);
    let items = items.map_err(|bad| offsets.partition_point(|start| *start as usize <= bad) - 1)?;
    Ok((offsets, items))
}

fn collect<'a, T, A: FromIterator<Option<T>>>(
    values: &[&'a Value],
    read: impl Fn(&'a Value) -> Option<T>,
) -> Result<A, usize> {
    let item =
        |(at, value): (usize, &&'a Value)| if value.is_null() { Ok(None) } else { read(value).map(Some).ok_or(at) };
    // Arrow wants to be told the length.
    Ok(values.iter().enumerate().map(item).collect::<Result<Vec<_>, _>>()?.into_iter().collect())
}

fn primitive<T: ArrowPrimitiveType>(
    values: &[&Value],
    data_type: DataType,
    read: impl Fn(&Value) -> Option<T::Native>,
) -> Result<ArrayRef, usize> {
    Ok(retyped(collect::<_, PrimitiveArray<T>>(values, read)?, data_type))
}

/// The same numbers as another type of their width.
pub(super) fn retyped<T: ArrowPrimitiveType>(array: PrimitiveArray<T>, data_type: DataType) -> ArrayRef {
    make_array(array.into_data().into_builder().data_type(data_type).build().expect("a type of the same width"))
}

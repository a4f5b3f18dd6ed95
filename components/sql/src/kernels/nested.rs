//! Reaches into records and lists, whether they are JSON text or Arrow's nested arrays.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, ListArray, UInt32Array};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::datatypes::{DataType, Field as ArrowField, Int64Type};
use datafusion::logical_expr::Expr;
use leat_record::{Column, Decimal, Error, Field, Form, RecordPath, Result, Value, json};

use super::text::Latest;
use super::{Kernel, shared};

/// How the values that are reached into are kept.
#[derive(Debug, Clone, Copy)]
pub struct Container {
    pub form: Form,
    /// Text is read as JSON, and holds nothing if it is not that.
    pub is_text: bool,
}

impl Container {
    fn values(self, array: &ArrayRef) -> Result<Vec<Value>> {
        let column = Column { array: array.clone(), form: self.form };
        let open = |value: Value| if self.is_text { json::parse(&value.to_text()).unwrap_or_default() } else { value };
        (0..array.len()).map(|row| column.value(row).map(open)).collect()
    }

    fn kernel(
        self,
        what: &str,
        result: &Field,
        pick: impl Fn(Vec<Value>, &[ArrayRef]) -> Result<Vec<Value>> + Send + Sync + 'static,
    ) -> Kernel {
        let name = format!("{what} of {self:?} as {:?}", result.form);
        let field = result.clone();
        Kernel::new(name, result.to_arrow(), move |arrays| kept_as(&pick(self.values(&arrays[0])?, arrays)?, &field))
    }

    /// The field of this name in any letter case. An exact match wins.
    pub fn field(self, record: Expr, name: &str, result: &Field) -> Expr {
        let wanted = name.to_owned();
        let lower = name.to_lowercase();
        let find = move |value: Value| {
            let record = value.as_record()?;
            let in_any_case = || record.iter().find(|(name, _)| name.to_lowercase() == lower).map(|(_, value)| value);
            record.get(&wanted).or_else(in_any_case).cloned()
        };
        let pick = move |values: Vec<Value>, _: &[ArrayRef]| {
            Ok(values.into_iter().map(|value| find(value).unwrap_or_default()).collect())
        };
        self.kernel(&format!("field {name:?}"), result, pick).call(vec![record])
    }

    /// Positions count from 1, and from the end if they are negative.
    pub fn item(self, list: Expr, position: Expr, result: &Field) -> Expr {
        let find = |value: Value, position: Option<i64>| {
            let Value::Array(mut items) = value else { return None };
            let index = if position? < 0 { items.len() as i64 + position? } else { position? - 1 };
            Some(std::mem::take(items.get_mut(usize::try_from(index).ok()?)?))
        };
        let pick = move |values: Vec<Value>, arrays: &[ArrayRef]| {
            let pairs = values.into_iter().zip(arrays[1].as_primitive::<Int64Type>());
            Ok(pairs.map(|(value, position)| find(value, position).unwrap_or_default()).collect())
        };
        self.kernel("item", result, pick).call(vec![list, position])
    }

    pub fn length(self, list: Expr, result: &Field) -> Expr {
        let length = |value| match value {
            Value::Null => Value::Null,
            other => Value::Int(into_items(other).len() as i64),
        };
        self.kernel("length", result, move |values, _| Ok(values.into_iter().map(length).collect())).call(vec![list])
    }

    /// Applies a RecordPath to a record, or to each record of a list. Several results are a list.
    pub fn path(self, subject: Expr, path: Expr, result: &Field) -> Expr {
        let latest = Latest::default();
        let pick = move |mut values: Vec<Value>, arrays: &[ArrayRef]| {
            let select = |row: usize, path: &RecordPath| {
                let mut found = Vec::new();
                for record in into_items(std::mem::take(&mut values[row])).iter().filter_map(Value::as_record) {
                    found.extend(path.select(record)?.into_iter().map(|selected| selected.into_value()));
                }
                Ok(if found.len() > 1 { Some(Value::Array(found)) } else { found.pop() })
            };
            Ok(latest.each(&arrays[1], RecordPath::parse, select)?.into_iter().map(Option::unwrap_or_default).collect())
        };
        self.kernel("path", result, pick).can_fail(true).call(vec![subject, path])
    }

    /// Values that are kept alike if they differ only in how their numbers are spelled.
    pub fn key(self, values: Expr, result: &Field) -> Expr {
        self.kernel("key", result, |values, _| Ok(values.iter().map(by_value).collect())).call(vec![values])
    }

    /// An Arrow list of the items, for UNNEST.
    pub fn items(self, list: Expr, item: &Field) -> Expr {
        let field = item.clone();
        let run = move |arrays: &[ArrayRef]| {
            let lists: Vec<_> = self.values(&arrays[0])?.into_iter().map(into_items).collect();
            let lengths: Vec<_> = lists.iter().map(Vec::len).collect();
            list_array(&lengths, kept_as(&lists.concat(), &field)?)
        };
        Kernel::new(format!("items of {self:?} as {:?}", item.form), DataType::new_list(item.to_arrow(), true), run)
            .call(vec![list])
    }
}

fn by_value(value: &Value) -> Value {
    match value {
        Value::Int(_) | Value::Float(_) | Value::Decimal(_) => {
            shortest(&value.to_text()).map_or_else(|| value.clone(), Value::Decimal)
        }
        Value::Array(items) => Value::Array(items.iter().map(by_value).collect()),
        Value::Record(record) => Value::Record(record.iter().map(|(name, value)| (name, by_value(value))).collect()),
        _ => value.clone(),
    }
}

/// The number as its significant digits and an exponent.
fn shortest(number: &str) -> Option<Decimal> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{fraction}");
    let digits = all.trim_start_matches(['-', '0']);
    let significant = digits.trim_end_matches('0');
    if significant.is_empty() {
        return Decimal::parse("0");
    }
    let shift = (digits.len() - significant.len()) as i64 - fraction.len() as i64;
    let sign = if number.starts_with('-') { "-" } else { "" };
    Decimal::parse(&format!("{sign}{significant}e{}", exponent.parse::<i64>().ok()?.checked_add(shift)?))
}

/// A lone value counts as a list of one, since XML cannot tell the two apart.
fn into_items(value: Value) -> Vec<Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        other => vec![other],
    }
}

fn kept_as(values: &[Value], field: &Field) -> Result<ArrayRef> {
    Ok(Column::from_values(values).to_form(field).map_err(|bad| bad.error(&field.name, &field.kind))?.array)
}

/// An empty list is null, which is what makes a LEFT JOIN keep its row.
fn list_array(lengths: &[usize], items: ArrayRef) -> Result<ArrayRef> {
    let field = Arc::new(ArrowField::new_list_field(items.data_type().clone(), true));
    let nulls = lengths.iter().map(|length| *length > 0).collect();
    shared(
        ListArray::try_new(field, OffsetBuffer::from_lengths(lengths.iter().copied()), items, Some(nulls))
            .map_err(Error::data)?,
    )
}

/// For each Arrow list, the list of its items' positions.
pub fn positions(lists: Expr) -> Expr {
    let run = |arrays: &[ArrayRef]| {
        let lengths: Vec<_> = arrays[0].as_list::<i32>().offsets().lengths().collect();
        list_array(
            &lengths,
            Arc::new(UInt32Array::from_iter_values(lengths.iter().flat_map(|length| 0..*length as u32))),
        )
    };
    Kernel::new("positions", DataType::new_list(DataType::UInt32, true), run).call(vec![lists])
}

/// A list from the Arrow list that an aggregate gives.
pub fn gathered(lists: Expr, item: Form, is_distinct: bool, result: &Field) -> Expr {
    let field = result.clone();
    let gather = move |array: ArrayRef| {
        let mut items = Container { form: item, is_text: false }.values(&array)?;
        if is_distinct {
            let mut seen = std::collections::HashSet::new();
            items.retain(|item| seen.insert(json::pack(&by_value(item))));
        }
        Ok(Value::Array(items))
    };
    let run = move |arrays: &[ArrayRef]| {
        let lists = arrays[0].as_list::<i32>().iter().map(|list| list.map_or(Ok(Value::Null), gather));
        kept_as(&lists.collect::<Result<Vec<_>>>()?, &field)
    };
    Kernel::new(format!("gathered {item:?} {is_distinct}"), result.to_arrow(), run).call(vec![lists])
}

/// A record of the parts if there are `names`, or else a list of them.
pub fn composed(names: Option<Vec<String>>, parts: Vec<Expr>, forms: Vec<Form>, result: &Field) -> Expr {
    let name = format!("composed {names:?} {forms:?}");
    let field = result.clone();
    let run = move |arrays: &[ArrayRef]| {
        let columns: Vec<_> =
            arrays.iter().zip(&forms).map(|(array, form)| Column { array: array.clone(), form: *form }).collect();
        let compose = |row| {
            let values = columns.iter().map(|column| column.value(row)).collect::<Result<Vec<_>>>()?;
            Ok(match &names {
                Some(names) => Value::Record(names.iter().map(String::as_str).zip(values).collect()),
                None => Value::Array(values),
            })
        };
        kept_as(&(0..arrays[0].len()).map(compose).collect::<Result<Vec<_>>>()?, &field)
    };
    Kernel::new(name, result.to_arrow(), run).call(parts)
}

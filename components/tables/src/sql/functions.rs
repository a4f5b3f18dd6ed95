//! The functions and orders that Leat adds to SQLite's.

use std::cmp::Ordering;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use leat_expr::Regex;
use leat_record::written_date::{AMBIGUOUS, First, Written, to_iso};
use leat_record::{Error, RecordPath, Result, Value, json};
use rusqlite::Connection;
use rusqlite::functions::{Context, FunctionFlags};

use super::column::{Class, Sql, from_sql};
use super::dates::sql_name;

pub const BY_NUMBER: &str = "leat_number";
/// Likewise, but `01` and `1` stay apart.
pub const BY_NUMERAL: &str = "leat_numeral";

/// Its argument as a number, or an error.
pub const NUMBER: &str = "leat_number";
pub const RPATH: &str = "rpath";
pub const RPATH_STRING: &str = "rpath_string";
/// What RPATH selects, as JSON, which keeps its type and its digits.
pub const RPATH_JSON: &str = "leat_rpath_json";

type Function = fn(&Context) -> Result<Value>;

const FUNCTIONS: &[(&str, i32, Function)] = &[
    (NUMBER, 1, |call| number(argument(call, 0))),
    (RPATH, 2, rpath),
    ("rpath_record", 2, rpath),
    (RPATH_JSON, 2, |call| Ok(Value::text(json::to_string(&rpath(call)?)))),
    (RPATH_STRING, 2, |call| Ok(map_text(&rpath(call)?, |text| text.into()))),
    ("rpath_int", 2, |call| Ok(number(rpath(call)?)?.to_i64().map_or(Value::Null, Value::Int))),
    ("rpath_float", 2, |call| Ok(number(rpath(call)?)?.to_f64().map_or(Value::Null, Value::Float))),
    // SQLite's own two change ASCII letters only.
    ("upper", 1, |call| Ok(map_text(&argument(call, 0), |text| Value::text(text.to_uppercase())))),
    ("lower", 1, |call| Ok(map_text(&argument(call, 0), |text| Value::text(text.to_lowercase())))),
    ("char_length", 1, |call| Ok(map_text(&argument(call, 0), |text| Value::Int(text.chars().count() as i64)))),
    ("regexp", 2, regexp),
    ("floor", 1, |call| rounded(call, f64::floor)),
    ("ceil", 1, |call| rounded(call, f64::ceil)),
    ("ceiling", 1, |call| rounded(call, f64::ceil)),
    ("sqrt", 1, |call| Ok(float(call, 0)?.map_or(Value::Null, |x| Value::Float(x.sqrt())))),
    ("ln", 1, |call| Ok(float(call, 0)?.map_or(Value::Null, |x| Value::Float(x.ln())))),
    ("exp", 1, |call| Ok(float(call, 0)?.map_or(Value::Null, |x| Value::Float(x.exp())))),
    ("power", 2, |call| Ok(float(call, 0)?.zip(float(call, 1)?).map_or(Value::Null, |(x, y)| Value::Float(x.powf(y))))),
    ("mod", 2, modulo),
];

pub fn add_to(connection: &Connection) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    for &(name, arguments, function) in FUNCTIONS {
        connection.create_scalar_function(name, arguments, flags, move |call| to_sql(function(call)))?;
    }
    for first in [First::Day, First::Month, First::Unknown] {
        let name = sql_name(first);
        connection.create_scalar_function(name, 1, flags, move |call| to_sql(iso_time(argument(call, 0), first)))?;
        connection.create_collation(name, move |left, right| time_key(left, first).cmp(&time_key(right, first)))?;
    }
    connection.create_collation(BY_NUMBER, by_number)?;
    connection.create_collation(BY_NUMERAL, |left, right| by_number(left, right).then_with(|| left.cmp(right)))
}

fn to_sql(result: Result<Value>) -> rusqlite::Result<Sql<Value>> {
    let value = result.map_err(|error| rusqlite::Error::UserFunctionError(error.to_string().into()))?;
    Ok(Sql(value, Class::Empty))
}

/// Text that is no number comes last.
fn by_number(left: &str, right: &str) -> Ordering {
    match (Value::lenient_number(left), Value::lenient_number(right)) {
        (Some(left), Some(right)) => left.compare_numbers(&right).unwrap_or(Ordering::Equal),
        (first, second) => (first.is_none(), left).cmp(&(second.is_none(), right)),
    }
}

/// Text with no zone counts as UTC, and a date as its midnight.
fn time_key(text: &str, first: First) -> Result<DateTime, &str> {
    let instant = text.parse::<jiff::Timestamp>().map(|instant| instant.to_zoned_datetime(TimeZone::UTC).datetime());
    instant.or_else(|_| text.parse()).or_else(|_| Written::read(text).and_then(|date| date.meaning(first)).ok_or(text))
}

fn iso_time(value: Value, first: First) -> Result<Value> {
    let Some(text) = value.as_str().filter(|text| !text.trim().is_empty()) else { return Ok(Value::Null) };
    match time_key(text, first) {
        Ok(time) => Ok(Value::text(to_iso(time, text))),
        Err(_) => {
            let cause = match Written::read(text) {
                Some(_) => AMBIGUOUS,
                None => "is not one; leave it out with WHERE, or set the CSV reader's `null_string`",
            };
            Err(Error::data(format!("{} is used as a date, and {cause}", leat_record::excerpt(text))))
        }
    }
}

fn argument(call: &Context, at: usize) -> Value {
    from_sql(call.get_raw(at))
}

fn map_text(value: &Value, map: impl Fn(&str) -> Value) -> Value {
    if value.is_null() { Value::Null } else { map(&value.to_text()) }
}

fn number(value: Value) -> Result<Value> {
    let text = match &value {
        Value::Text(text) => text.as_str(),
        // A column of mixed types holds its long numbers so.
        Value::Bytes(bytes) => str::from_utf8(bytes).unwrap_or("bytes"),
        _ => return Ok(value),
    };
    match Value::lenient_number(text) {
        Some(number) => Ok(number),
        None if text.trim().is_empty() => Ok(Value::Null),
        None => Err(Error::data(format!(
            "{} is used as a number, and is not one; leave it out with WHERE, \
             or set the CSV reader's `null_string` or `decimal_separator`",
            leat_record::excerpt(text)
        ))),
    }
}

fn float(call: &Context, at: usize) -> Result<Option<f64>> {
    Ok(number(argument(call, at))?.to_f64())
}

fn rounded(call: &Context, round: fn(f64) -> f64) -> Result<Value> {
    let value = number(argument(call, 0))?;
    let whole = || value.to_f64().map(|float| Value::Float(round(float)));
    let whole = if value.to_i64().is_some() { Some(value.clone()) } else { whole() }.unwrap_or_default();
    Ok(whole.to_i64().map_or(whole, Value::Int))
}

fn modulo(call: &Context) -> Result<Value> {
    Ok(match (number(argument(call, 0))?, number(argument(call, 1))?) {
        (Value::Int(left), Value::Int(right)) => left.checked_rem(right).map_or(Value::Null, Value::Int),
        (left, right) => {
            left.to_f64().zip(right.to_f64()).map_or(Value::Null, |(left, right)| Value::Float(left % right))
        }
    })
}

fn regexp(call: &Context) -> Result<Value> {
    let regex = call.get_or_create_aux(0, |source| Regex::new(&from_sql(source).to_text())).map_err(Error::data)?;
    match argument(call, 1) {
        Value::Null => Ok(Value::Null),
        value => regex.is_match(&value.to_text()).map(Value::Bool).map_err(Error::data),
    }
}

/// Applies a RecordPath to a record, or to each record of an array. Several results are an array.
fn rpath(call: &Context) -> Result<Value> {
    let path =
        call.get_or_create_aux(1, |source| RecordPath::parse(&from_sql(source).to_text())).map_err(Error::data)?;
    let text = call.get_raw(0).as_bytes().ok().and_then(|bytes| str::from_utf8(bytes).ok());
    let subject = text.and_then(|text| json::parse(text).ok()).unwrap_or_default();
    let records = match &subject {
        Value::Array(items) => items,
        _ => std::slice::from_ref(&subject),
    };
    let mut values = Vec::new();
    for record in records.iter().filter_map(Value::as_record) {
        values.extend(path.select(record)?.into_iter().map(|selected| selected.into_value()));
    }
    Ok(if values.len() > 1 { Value::Array(values) } else { values.pop().unwrap_or_default() })
}

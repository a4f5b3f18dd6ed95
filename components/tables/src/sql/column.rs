//! How the values of a field go into SQLite's five types, and come back as they were.

use std::collections::HashMap;

use compact_str::CompactString;
use leat_record::written_date::First;
use leat_record::{Conformer, Decimal, Type, Value, json};
use rusqlite::types::{Assign, ToSql, ValueRef};

use super::dates::{Dates, sql_name};
use super::functions::{BY_NUMBER, BY_NUMERAL};
use super::numerals::Numerals;

/// Bounds the memory for numbers that are spelled unlike the rest of their column.
const MAX_SPELLINGS: usize = 50_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Class {
    #[default]
    Empty,
    Boolean,
    Integer,
    Real,
    /// Numbers that a double would round, held as text that sorts by value.
    Exact,
    Text,
    Bytes,
    /// Dates and times, held as ISO 8601.
    Time,
    /// Records and arrays, held as JSON.
    Nested,
    /// Of several classes. What SQLite has no type for is held as JSON in a blob.
    Mixed,
}

#[derive(Debug, Clone, Default)]
pub struct Column {
    pub name: CompactString,
    /// Differs from `name` where two names differ in case alone.
    pub sql_name: CompactString,
    pub declared: Option<Type>,
    /// Only the first records have been seen.
    pub is_sampled: bool,
    class: Class,
    numerals: Numerals,
    dates: Dates,
    has_long_integer: bool,
    /// The fewest digits after the point, of the numbers that did not come as doubles.
    least_scale: Option<usize>,
    /// Numbers that are not in their shortest spelling, by the bits of their double.
    spellings: HashMap<u64, Decimal>,
}

impl Column {
    pub fn new(name: &str, sql_name: CompactString, declared: Option<Type>) -> Self {
        Self { name: name.into(), sql_name, declared, ..Self::default() }
    }

    pub fn class(&self) -> Class {
        if self.class == Class::Real && self.has_long_integer { Class::Exact } else { self.class }
    }

    /// For a column that is mostly numbers, although SQLite gets some or all of them as text.
    pub fn numerals(&self) -> Option<Numerals> {
        Some(self.numerals).filter(|numerals| matches!(self.class, Class::Text | Class::Mixed) && numerals.prevail())
    }

    /// For a column of text that is mostly dates, in another spelling than ISO 8601.
    pub fn dates(&self) -> Option<Dates> {
        Some(self.dates).filter(|dates| self.class == Class::Text && dates.prevail())
    }

    pub fn observe(&mut self, value: &Value) {
        let class = match value {
            Value::Null => return,
            Value::Bool(_) => Class::Boolean,
            Value::Int(integer) => {
                self.has_long_integer |= integer.unsigned_abs() > 1 << f64::MANTISSA_DIGITS;
                self.note_scale(0);
                Class::Integer
            }
            Value::Float(_) => Class::Real,
            Value::Decimal(number) if number.fits_f64() => {
                self.note_spelling(number);
                Class::Real
            }
            Value::Decimal(_) => Class::Exact,
            Value::Text(_) => Class::Text,
            Value::Bytes(_) => Class::Bytes,
            Value::Date(_) | Value::Time(_) | Value::Timestamp(_) | Value::LocalTimestamp(_) => Class::Time,
            Value::Array(_) | Value::Record(_) => Class::Nested,
        };
        self.numerals.observe(value);
        self.dates.observe(value);
        self.class = match (self.class, class) {
            (Class::Empty, _) => class,
            (known, _) if known == class => class,
            (Class::Exact, Class::Integer | Class::Real) | (Class::Integer | Class::Real, Class::Exact) => Class::Exact,
            (Class::Integer, Class::Real) | (Class::Real, Class::Integer) => Class::Real,
            _ => Class::Mixed,
        };
    }

    fn note_scale(&mut self, scale: usize) {
        self.least_scale = Some(self.least_scale.map_or(scale, |least| least.min(scale)));
    }

    fn note_spelling(&mut self, number: &Decimal) {
        let fraction = number.as_str().split_once('.').map_or("", |(_, fraction)| fraction);
        self.note_scale(if number.has_exponent() { 0 } else { fraction.len() });
        if (fraction.ends_with('0') || number.has_exponent()) && self.spellings.len() < MAX_SPELLINGS {
            self.spellings.entry(number.to_f64().to_bits()).or_insert_with(|| number.clone());
        }
    }

    /// The column's type in SQL. `tag` comes back with each result column that is this column.
    pub fn sql_type(&self, tag: &str) -> String {
        if let Some(dates) = self.dates() {
            return format!("TEXT{tag} COLLATE {}", sql_name(dates.first()));
        }
        // SQLite takes the affinity from a word in the type's name.
        match self.class() {
            Class::Boolean | Class::Integer => format!("INTEGER{tag}"),
            Class::Real => format!("REAL{tag}"),
            Class::Exact => format!("TEXT{tag} COLLATE {BY_NUMBER}"),
            Class::Time => format!("TEXT{tag} COLLATE {}", sql_name(First::Unknown)),
            Class::Text if self.numerals().is_some() => format!("TEXT{tag} COLLATE {BY_NUMERAL}"),
            Class::Text | Class::Nested => format!("TEXT{tag}"),
            Class::Empty | Class::Bytes | Class::Mixed => format!("BLOB{tag}"),
        }
    }

    /// The value that SQLite gives back, as it was in this column.
    pub fn restore(&self, sql: ValueRef) -> Value {
        let value = from_sql(sql);
        let restored = match (self.class(), &value) {
            (Class::Boolean, Value::Int(flag @ (0 | 1))) => Some(Value::Bool(*flag == 1)),
            (Class::Real | Class::Mixed, Value::Float(float)) => self.respell(*float),
            (Class::Exact, Value::Text(text)) => Value::number(text),
            (Class::Time, Value::Text(text)) => time_from_iso(text),
            (Class::Nested, Value::Text(text)) => json::parse(text).ok(),
            (Class::Mixed, Value::Bytes(bytes)) => str::from_utf8(bytes).ok().and_then(|text| json::parse(text).ok()),
            _ => None,
        };
        let mut value = restored.unwrap_or(value);
        if let (Class::Nested | Class::Mixed, Some(kind)) = (self.class, &self.declared)
            && !kind.holds(&value)
        {
            Conformer::default().convert(&mut value, kind);
        }
        value
    }

    fn respell(&self, float: f64) -> Option<Value> {
        if let Some(spelling) = self.spellings.get(&float.to_bits()) {
            return Some(Value::Decimal(spelling.clone()));
        }
        let mut text = float.to_string();
        let least = self.least_scale?;
        if least > 0 && !text.contains('.') {
            text.push('.');
        }
        let scale = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        Value::number(&(text + &"0".repeat(least.saturating_sub(scale))))
    }
}

fn time_from_iso(text: &str) -> Option<Value> {
    match text {
        _ if text.ends_with('Z') => text.parse().ok().map(Value::Timestamp),
        _ if text.contains('T') => text.parse().ok().map(Value::LocalTimestamp),
        _ if text.contains(':') => text.parse().ok().map(Value::Time),
        _ => text.parse().ok().map(Value::Date),
    }
}

pub fn from_sql(sql: ValueRef) -> Value {
    match sql {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(integer) => Value::Int(integer),
        ValueRef::Real(float) => Value::Float(float),
        // `CAST(bytes AS TEXT)` checks nothing, so what is not UTF-8 stays bytes.
        ValueRef::Text(bytes) => str::from_utf8(bytes).map_or_else(|_| Value::Bytes(bytes.into()), Value::text),
        ValueRef::Blob(bytes) => Value::Bytes(bytes.into()),
    }
}

/// A value as a column of some class hands it to SQLite.
pub struct Sql<V>(pub V, pub Class);

impl<V: std::borrow::Borrow<Value>> ToSql for Sql<V> {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        let value = self.0.borrow();
        match (value, self.1) {
            (Value::Null, _) => slot.assign_null(),
            (Value::Text(text), _) => slot.assign_transient_text(text),
            (_, Class::Exact) => slot.assign_transient_text(value.to_text()),
            (Value::Int(integer), Class::Real) => slot.assign_real(*integer as f64),
            (Value::Int(integer), _) => slot.assign_int(*integer),
            (Value::Float(float), _) => slot.assign_real(*float),
            (Value::Decimal(number), class) if class != Class::Mixed || number.fits_f64() => {
                slot.assign_real(number.to_f64())
            }
            (
                Value::Bool(_) | Value::Decimal(_) | Value::Bytes(_) | Value::Array(_) | Value::Record(_),
                Class::Mixed,
            ) => slot.assign_transient_blob(json::to_string(value)),
            (Value::Bool(flag), _) => slot.assign_int((*flag).into()),
            (Value::Bytes(bytes), _) => slot.assign_transient_blob(bytes),
            _ => slot.assign_transient_text(value.to_text()),
        }
    }
}

//! The setting that fixes the type and the format of some columns by their names.

use std::sync::Arc;

use leat_expr::date::DatePattern;
use leat_record::{Batch, Column, Conformer, Decimals, Error, Field, Result, Schema, Source, Type, Unit, Value};
use leat_sdk::ConfigError;
use schemars::JsonSchema;
use serde::Deserialize;

const TYPES: &str = "text, integer, decimal(10,2), double, boolean, date, time, timestamp or instant";
/// From 2001 to 2286.
const COUNTED_TIMES: std::ops::Range<i64> = 1_000_000_000_000..10_000_000_000_000;

// Flattened into the settings of a reader.
#[derive(Deserialize, JsonSchema)]
pub struct ColumnSettings {
    /// Fixes the type of some columns, one a line, such as `price = decimal(10,2) comma` or `day = date dd.MM.yyyy`.
    /// The types are text, integer, decimal, double, boolean, date, time, timestamp and instant. After a number may
    /// come `comma` or `point`, and after a date or a time its Java pattern.
    #[schemars(extend("format" = "multiline"))]
    column_types: Option<String>,
}

#[derive(Clone, Default)]
pub struct ColumnTypes(Arc<[Fixed]>);

struct Fixed {
    field: Field,
    decimals: Option<Decimals>,
    pattern: Option<DatePattern>,
}

impl ColumnSettings {
    pub fn build(&self) -> Result<ColumnTypes, ConfigError> {
        let lines = self.column_types.iter().flat_map(|text| text.lines()).filter(|line| !line.trim().is_empty());
        let read = |line: &str| {
            Fixed::read(line)
                .map_err(|error| ConfigError::property("column_types", format!("`{}`: {error}", line.trim())))
        };
        let types = ColumnTypes(lines.map(read).collect::<Result<_, _>>()?);
        types.schema(None).map_err(|error| ConfigError::property("column_types", error))?;
        Ok(types)
    }
}

impl Fixed {
    fn read(line: &str) -> Result<Self> {
        let (name, rest) = line.rsplit_once('=').ok_or_else(|| Error::data("write the name, `=` and the type"))?;
        let rest = rest.trim();
        let (word, format) = rest.split_at(rest.find(')').map(|at| at + 1).or(rest.find(' ')).unwrap_or(rest.len()));
        let kind = kind(&word.to_lowercase()).ok_or_else(|| Error::data(format!("the type must be {TYPES}")))?;
        let mut fixed = Self { field: Field::new(name.trim(), kind.clone().or_null()), decimals: None, pattern: None };
        match (kind, format.trim()) {
            (_, "") => {}
            (Type::Long | Type::Double | Type::Decimal { .. }, "comma") => fixed.decimals = Some(Decimals::Comma),
            (Type::Long | Type::Double | Type::Decimal { .. }, "point") => fixed.decimals = Some(Decimals::Point),
            (Type::Date | Type::Time(_) | Type::Timestamp(_) | Type::LocalTimestamp(_), pattern) => {
                fixed.pattern = Some(DatePattern::new(pattern).map_err(Error::data)?);
            }
            _ => {
                return Err(Error::data("only `comma` or `point` can follow a number, and a pattern a date or a time"));
            }
        }
        Ok(fixed)
    }

    fn conformer(&self, readers: &Conformer) -> Conformer {
        let mut conformer = Conformer { decimals: self.decimals.unwrap_or(readers.decimals), ..readers.clone() };
        let pattern = match self.field.kind.single() {
            Some(Type::Date) => &mut conformer.dates.date,
            Some(Type::Time(_)) => &mut conformer.dates.time,
            _ => &mut conformer.dates.timestamp,
        };
        *pattern = self.pattern.clone().or(pattern.take());
        conformer
    }
}

fn kind(word: &str) -> Option<Type> {
    Some(match word {
        "text" | "string" => Type::String,
        "integer" | "int" | "long" => Type::Long,
        "double" => Type::Double,
        "boolean" => Type::Boolean,
        "date" => Type::Date,
        "time" => Type::Time(Unit::Micros),
        "timestamp" => Type::LocalTimestamp(Unit::Micros),
        "instant" => Type::Timestamp(Unit::Micros),
        _ => {
            let (precision, scale) = word.strip_prefix("decimal(")?.strip_suffix(')')?.split_once(',')?;
            let precision = precision.trim().parse().ok().filter(|digits| (1..=38).contains(digits))?;
            Type::Decimal { precision, scale: scale.trim().parse().ok().filter(|scale| *scale <= precision)? }
        }
    })
}

impl ColumnTypes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// These fields, and the others that the content declares.
    fn schema(&self, declared: Option<&Schema>) -> Result<Schema> {
        let is_other = |field: &&Field| !self.0.iter().any(|fixed| fixed.field.is_named(&field.name));
        let others = declared.iter().flat_map(|schema| schema.fields()).filter(is_other);
        Schema::new(self.0.iter().map(|fixed| &fixed.field).chain(others).cloned().collect())
    }

    pub(super) fn apply(&self, mut source: Source<'static>) -> Source<'static> {
        if self.is_empty() {
            return source;
        }
        let has_header = source.about.has_header || source.about.is_complete;
        source.about.schema = self.schema(source.about.schema.as_deref()).ok().map(Arc::new);
        source.about.is_complete = false;
        let types = self.clone();
        let conformers: Vec<_> = self.0.iter().map(|fixed| fixed.conformer(&source.about.conformer)).collect();
        source.map(move |mut batch: Batch| {
            for (fixed, conformer) in types.0.iter().zip(&conformers) {
                let name = &fixed.field.name;
                match batch
                    .names
                    .position(name)
                    .or_else(|| batch.names.iter().position(|own| fixed.field.is_named(own)))
                {
                    Some(at) => batch = convert(batch, at, &fixed.field, conformer)?,
                    None if has_header && !batch.names.is_empty() => {
                        let names = batch.names.join(", ");
                        return Err(Error::data(format!("`column_types` names `{name}`, and the columns are {names}")));
                    }
                    None => {}
                }
            }
            Ok(batch)
        })
    }
}

fn convert(mut batch: Batch, at: usize, field: &Field, conformer: &Conformer) -> Result<Batch> {
    let miscounted = miscounted_times(&batch.columns[at], field, conformer)?;
    batch = batch.reject(miscounted)?;
    let converted = |column: &Column| column.convert(&field.kind, conformer);
    let mut array = converted(&batch.columns[at]);
    if array.is_err() {
        let fault = |row| {
            converted(&batch.columns[at].slice(row, 1)).err().map(|bad| (row, bad.error(&field.name, &field.kind)))
        };
        let bad = (0..batch.rows).filter_map(fault).collect();
        batch = batch.reject(bad)?;
        array = converted(&batch.columns[at]);
    }
    batch.columns[at] = Column { array: array.map_err(|bad| bad.error(&field.name, &field.kind))?, form: field.form };
    Ok(batch)
}

/// A number that is to be a time counts milliseconds. Unless it has their 13 digits, it more likely counts seconds,
/// or is a date such as 20260131.
fn miscounted_times(column: &Column, field: &Field, conformer: &Conformer) -> Result<Vec<(usize, Error)>> {
    let mut bad = Vec::new();
    if !matches!(field.kind.single(), Some(Type::Timestamp(_) | Type::LocalTimestamp(_))) {
        return Ok(bad);
    }
    let mut value = Value::Null;
    for row in 0..column.array.len() {
        column.read(row, &mut value)?;
        let text = value.to_text();
        let is_miscounted = text.trim().parse::<i64>().is_ok_and(|count| !COUNTED_TIMES.contains(&count));
        if is_miscounted && !(value.as_str().is_some() && conformer.dates.recognize(&text).is_some()) {
            let message = format!(
                "the field /{} is {text}, which does not look like milliseconds since 1970; give its pattern in \
                 `column_types`, such as `timestamp yyyyMMddHHmmss`, or read it as an integer",
                field.name
            );
            bad.push((row, Error::data(message)));
        }
    }
    Ok(bad)
}

use std::sync::Arc;

use compact_str::CompactString;
use indexmap::IndexMap;

use super::{Field, Schema, Type, Unit};
use crate::limits::{self, MAX_FIELDS};
use crate::{Decimal, Record, Result, Value};

/// The widest decimal that other tools commonly read. A longer number is stored as text.
const MAX_PRECISION: u32 = 38;

/// Finds a schema that holds every record it is shown, with no value changed and none dropped.
/// Fields come in the order in which they first appear.
#[derive(Default)]
pub struct Inference {
    root: Fields,
    field_count: usize,
}

impl Inference {
    /// A field keeps its type from `declared` for as long as its values are of that type.
    pub fn new(declared: Option<Arc<Schema>>) -> Self {
        Self { root: Fields { declared, ..Fields::default() }, field_count: 0 }
    }

    pub fn observe(&mut self, record: &Record) -> Result<()> {
        self.root.observe(record, &mut self.field_count);
        if self.field_count > MAX_FIELDS {
            return Err(limits::too_many_fields());
        }
        Ok(())
    }

    /// With no record seen, this is the declared schema.
    pub fn finish(self) -> Arc<Schema> {
        self.root.schema()
    }
}

#[derive(Default)]
struct Fields {
    declared: Option<Arc<Schema>>,
    seen: IndexMap<CompactString, Seen>,
    records: u64,
}

impl Fields {
    fn observe(&mut self, record: &Record, field_count: &mut usize) {
        self.records += 1;
        for (place, (name, value)) in record.iter().enumerate() {
            let in_place = self.seen.get_index(place).is_some_and(|(known, _)| known == name);
            let at = if in_place { Some(place) } else { self.seen.get_index_of(name) };
            let at = at.unwrap_or_else(|| {
                *field_count += 1;
                let declared = self.declared.as_ref().and_then(|schema| schema.field(name));
                let seen = Seen::new(declared.map(|field| &field.kind));
                self.seen.insert_full(name.into(), seen).0
            });
            if *field_count > MAX_FIELDS {
                return;
            }
            self.seen[at].observe(value, field_count);
        }
    }

    fn schema(self) -> Arc<Schema> {
        if self.records == 0 {
            return self.declared.unwrap_or_default();
        }
        let field = |(name, seen): (CompactString, Seen)| {
            let nullable = seen.values < self.records || seen.declared.is_none();
            let kind = seen.kind();
            Field::new(name, if nullable { kind.or_null() } else { kind })
        };
        let schema = Schema::new(self.seen.into_iter().map(field).collect()).expect("the keys of a map are distinct");
        let name = self.declared.and_then(|declared| declared.name.clone());
        Arc::new(Schema { name, ..schema })
    }
}

/// What the values in one place have been.
#[derive(Default)]
struct Seen {
    declared: Option<Type>,
    /// Some value was not of the declared type.
    departed: bool,
    values: u64,
    null: bool,
    /// Each scalar type but the numbers, times at the finest unit seen.
    scalars: Vec<Type>,
    numbers: Option<NumberRange>,
    items: Option<Box<Seen>>,
    entries: Option<Box<Seen>>,
    fields: Option<Fields>,
}

impl Seen {
    fn new(declared: Option<&Type>) -> Self {
        let mut seen = Self { declared: declared.cloned(), ..Self::default() };
        match declared.and_then(Type::single) {
            Some(Type::Array(items)) => seen.items = Some(Self::new(Some(items)).into()),
            Some(Type::Map(entries)) => seen.entries = Some(Self::new(Some(entries)).into()),
            Some(Type::Record(schema)) => seen.fields = Some(Inference::new(Some(schema.clone())).root),
            _ => {}
        }
        seen
    }

    fn observe(&mut self, value: &Value, field_count: &mut usize) {
        self.values += 1;
        if !self.departed && !value.is_null() {
            self.departed = !self.declared.as_ref().is_some_and(|kind| kind.holds(value));
        }
        match value {
            Value::Null => self.null = true,
            Value::Int(_) | Value::Float(_) | Value::Decimal(_) => self.numbers.get_or_insert_default().observe(value),
            Value::Bool(_) => self.add(Type::Boolean),
            Value::Text(_) => self.add(Type::String),
            Value::Bytes(_) => self.add(Type::Bytes),
            Value::Date(_) => self.add(Type::Date),
            Value::Time(_) => self.add(Type::Time(Unit::of(value))),
            Value::Timestamp(_) => self.add(Type::Timestamp(Unit::of(value))),
            Value::LocalTimestamp(_) => self.add(Type::LocalTimestamp(Unit::of(value))),
            Value::Array(items) => {
                let seen = self.items.get_or_insert_default();
                for item in items.iter() {
                    seen.observe(item, field_count);
                }
            }
            Value::Record(record) => match &mut self.entries {
                Some(seen) => {
                    for entry in record.values().iter() {
                        seen.observe(entry, field_count);
                    }
                }
                None => self.fields.get_or_insert_default().observe(record, field_count),
            },
        }
    }

    fn add(&mut self, kind: Type) {
        use Type::{LocalTimestamp, Time, Timestamp};
        for known in &mut self.scalars {
            match (known, &kind) {
                (Time(unit), Time(new))
                | (Timestamp(unit), Timestamp(new))
                | (LocalTimestamp(unit), LocalTimestamp(new)) => {
                    *unit = (*unit).max(*new);
                    return;
                }
                (known, _) if *known == kind => return,
                _ => {}
            }
        }
        self.scalars.push(kind);
    }

    fn kind(self) -> Type {
        let nullable = self.null || self.declared.as_ref().is_some_and(Type::is_nullable);
        let kind = match self.declared {
            Some(declared) if !self.departed => declared,
            _ => {
                let mut branches = self.scalars;
                branches.extend(self.numbers.map(NumberRange::kind));
                resolve_clashes(&mut branches);
                branches.extend(self.items.map(|seen| Type::Array(seen.kind().into())));
                branches.extend(self.entries.map(|seen| Type::Map(seen.kind().into())));
                branches.extend(self.fields.map(|fields| Type::Record(fields.schema())));
                match branches.len() {
                    0 => Type::String,
                    1 => branches.remove(0),
                    _ => Type::Choice(branches),
                }
            }
        };
        if nullable { kind.or_null() } else { kind }
    }
}

/// Avro has no choice between two types that are stored alike, such as a long and a timestamp.
/// Times and bytes that are mixed with other scalars therefore become text.
fn resolve_clashes(branches: &mut Vec<Type>) {
    if branches.len() < 2 {
        return;
    }
    let count = branches.len();
    branches.retain(|kind| matches!(kind, Type::Boolean | Type::Long | Type::Double | Type::Decimal { .. }));
    if branches.len() < count {
        branches.push(Type::String);
    }
}

/// Finds the type that holds every number it is shown.
#[derive(Debug, Clone, Copy, Default)]
pub struct NumberRange {
    /// Not all are 64-bit integers.
    beyond_long: bool,
    /// A double would round some.
    beyond_double: bool,
    /// Some end in a zero that a double would forget, as in `1.50`.
    padded: bool,
    non_finite: bool,
    whole_digits: u32,
    scale: u32,
}

impl NumberRange {
    pub fn observe(&mut self, value: &Value) {
        let (whole_digits, scale) = match value {
            Value::Int(integer) => {
                self.beyond_double |= integer.unsigned_abs() > 1 << f64::MANTISSA_DIGITS;
                (integer.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1), 0)
            }
            _ => {
                self.beyond_long = true;
                let number = value.to_decimal();
                self.non_finite |= number.is_none();
                let width = number.as_ref().map_or((0, 0), Decimal::width);
                if let Value::Decimal(number) = value {
                    let plain = !number.has_exponent();
                    self.beyond_double |= !number.fits_f64() || (plain && width.0 > 18);
                    self.padded |= plain && width.1 > 1 && number.as_str().ends_with('0');
                }
                width
            }
        };
        self.whole_digits = self.whole_digits.max(whole_digits);
        self.scale = self.scale.max(scale);
    }

    pub fn kind(self) -> Type {
        let digits = self.whole_digits + self.scale;
        let fits_decimal = digits <= MAX_PRECISION && !self.non_finite;
        if !self.beyond_long {
            Type::Long
        } else if fits_decimal && (self.beyond_double || self.padded) {
            // Two sizes only, so that files of like data get the same type.
            let precision = if digits <= 18 { 18 } else { MAX_PRECISION };
            Type::Decimal { precision, scale: self.scale }
        } else if self.beyond_double {
            Type::String
        } else {
            Type::Double
        }
    }
}

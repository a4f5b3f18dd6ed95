use super::conform::{Misfit, same_shape};
use super::{Conformer, Schema, Type};
use crate::{Record, Value};

/// Finds what keeps a record from fitting a schema, and changes nothing.
#[derive(Debug, Clone)]
pub struct Validator {
    pub allow_extra_fields: bool,
    /// Text that spells a number or a boolean is not one, and a number is not text.
    pub strict_types: bool,
    pub conformer: Conformer,
}

impl Validator {
    /// One sentence for each fault.
    pub fn faults(&self, record: &Record, schema: &Schema) -> Vec<String> {
        let mut faults = Vec::new();
        self.record(record, schema, "", &mut faults);
        faults
    }

    fn record(&self, record: &Record, schema: &Schema, path: &str, faults: &mut Vec<String>) {
        let mut listed = vec![false; record.values.len()];
        for field in &schema.fields {
            let at = field.position_in(&record.names).inspect(|at| listed[*at] = true);
            match at.map(|at| &record.values[at]).filter(|value| !value.is_null()) {
                Some(value) if field.kind.holds(value) => {}
                Some(value) => self.value(value, &field.kind, &format!("{path}/{}", field.name), faults),
                None if field.kind.is_nullable() || field.default.is_some() => {}
                None => faults.push(format!("{path}/{} is missing", field.name)),
            }
        }
        if !self.allow_extra_fields {
            let extra = record.names.iter().zip(listed).filter(|(_, listed)| !listed);
            faults.extend(extra.map(|(name, _)| format!("{path}/{name} is not in the schema")));
        }
    }

    fn value(&self, value: &Value, kind: &Type, path: &str, faults: &mut Vec<String>) {
        let fits = match (kind.single().unwrap_or(kind), value) {
            _ if kind.holds(value) => true,
            (_, Value::Null) => false,
            (Type::Record(schema), Value::Record(record)) => return self.record(record, schema, path, faults),
            (Type::Map(kind), Value::Record(map)) => {
                return {
                    for (key, entry) in map.iter() {
                        self.value(entry, kind, &format!("{path}['{key}']"), faults);
                    }
                };
            }
            (Type::Array(kind), Value::Array(items)) => {
                return {
                    for (at, item) in items.iter().enumerate() {
                        self.value(item, kind, &format!("{path}[{at}]"), faults);
                    }
                };
            }
            (Type::Choice(branches), _) => branches.iter().any(|branch| {
                let mut found = Vec::new();
                self.value(value, branch, path, &mut found);
                found.is_empty()
            }),
            (single, _) => {
                (!self.strict_types || is_usual_form(value, single))
                    && self.conformer.convert(&mut value.clone(), single)
            }
        };
        if !fits {
            faults.push(format!("{path} {}", Misfit::of_type(value, kind).problem));
        }
    }
}

/// Whether this is how a format that lacks the type would spell it.
fn is_usual_form(value: &Value, kind: &Type) -> bool {
    match kind {
        Type::Float | Type::Double => value.is_number(),
        Type::Date | Type::Time(_) | Type::Timestamp(_) | Type::LocalTimestamp(_) => true,
        Type::Bytes | Type::Fixed(_) => true,
        _ => same_shape(kind, value),
    }
}

use compact_str::{CompactString, format_compact};

use super::{Field, Schema, Type, Unit};
use crate::{Names, Record, Value, json};

/// The attribute that keeps a field's own name where Avro does not allow it.
pub(super) const ORIGINAL_NAME: &str = "leat.name";

impl Schema {
    /// The schema as Avro's JSON.
    pub fn to_avro(&self) -> String {
        json::to_string(&Printer::default().record(self))
    }

    /// The names of the fields as Avro allows them.
    pub fn avro_names(&self) -> Names {
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let names = self.names.iter().map(|name| valid_name(name, allowed));
        Names::renaming(names, |name, attempt| format_compact!("{name}_{}", attempt + 2))
    }
}

/// `name` with `_` for each character that is not allowed, and in front unless a letter leads.
pub fn valid_name(name: &str, allowed: impl Fn(char) -> bool) -> CompactString {
    let mut valid: CompactString = name.chars().map(|c| if allowed(c) { c } else { '_' }).collect();
    if !valid.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        valid.insert(0, '_');
    }
    valid
}

#[derive(Default)]
struct Printer {
    /// Avro lets a name be defined only once.
    defined: std::collections::HashSet<CompactString>,
}

fn object<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::Record(Record::from_iter(entries))
}

impl Printer {
    fn name(&mut self, wanted: &str) -> Value {
        let mut name = valid_name(wanted, |c| c.is_ascii_alphanumeric() || c == '.');
        let simple = |name: &str| CompactString::from(name.rsplit('.').next().unwrap_or(name));
        while !self.defined.insert(simple(&name)) {
            name = format_compact!("{name}{}", self.defined.len());
        }
        Value::Text(name)
    }

    fn record(&mut self, schema: &Schema) -> Value {
        let name = self.name(schema.name.as_deref().unwrap_or("Record"));
        let names = schema.avro_names();
        let fields = (schema.fields.iter().zip(&*names)).map(|(field, name)| self.field(field, name));
        object([("type", "record".into()), ("name", name), ("fields", Value::Array(fields.collect()))])
    }

    fn field(&mut self, field: &Field, name: &str) -> Value {
        let mut json = Record::from_iter([("name", name.into()), ("type", self.kind(&field.kind))]);
        if field.name != name {
            json.set(ORIGINAL_NAME, Value::Text(field.name.clone()));
        }
        // Avro wants a default to be of the first type of a choice.
        let default = field.default.clone().unwrap_or_default();
        if field
            .kind
            .branches()
            .first()
            .is_some_and(|first| first.holds(&default) && !matches!(first, Type::Decimal { .. }))
        {
            json.set("default", default);
        }
        Value::Record(json)
    }

    fn kind(&mut self, kind: &Type) -> Value {
        let logical = |base: &str| object([("type", base.into()), ("logicalType", Value::text(kind.to_string()))]);
        match kind {
            Type::Decimal { precision, scale } => object([
                ("type", "bytes".into()),
                ("logicalType", "decimal".into()),
                ("precision", Value::Int((*precision).into())),
                ("scale", Value::Int((*scale).into())),
            ]),
            Type::Uuid => logical("string"),
            Type::Date | Type::Time(Unit::Millis) => logical("int"),
            Type::Time(_) | Type::Timestamp(_) | Type::LocalTimestamp(_) => logical("long"),
            Type::Enum(symbols) => object([
                ("type", "enum".into()),
                ("name", self.name("Enum")),
                ("symbols", Value::Array(symbols.iter().map(|s| s.as_str().into()).collect())),
            ]),
            Type::Fixed(size) => {
                object([("type", "fixed".into()), ("name", self.name("Fixed")), ("size", Value::Int(*size as i64))])
            }
            Type::Array(items) => object([("type", "array".into()), ("items", self.kind(items))]),
            Type::Map(values) => object([("type", "map".into()), ("values", self.kind(values))]),
            Type::Record(schema) => self.record(schema),
            Type::Choice(branches) => Value::Array(branches.iter().map(|kind| self.kind(kind)).collect()),
            primitive => Value::text(primitive.to_string()),
        }
    }
}

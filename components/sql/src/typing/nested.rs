//! The types of what is in records and lists.

use datafusion::logical_expr::Expr;
use leat_record::written_date::First;
use leat_record::{Field, Form, NumberStyle, RecordPath, Schema, Type};

use super::{Kind, Typed, compare};
use crate::kernels::nested::{self as kernel, Container};
use crate::mistake::{Mistake, Result};

impl Typed {
    fn container(&self) -> Container {
        Container { form: self.form(), is_text: self.kind == Kind::Text }
    }

    fn inner_type(&self) -> Option<&Type> {
        self.origin.as_ref()?.kind.single()
    }

    /// The field for a part of this value, kept so that the part has the spelling that it has in the whole.
    fn part(&self, name: String, declared: Option<Field>) -> Field {
        let Some(declared) = declared else { return untyped(name) };
        let form = match Kind::of(&declared.kind) {
            Kind::Nested if self.form() == Form::Json => Form::Json,
            Kind::Nested => Form::Packed,
            _ if self.form() == Form::Native => Form::Native,
            kind if kind.is_number() => Form::Number(NumberStyle::Plain),
            kind if kind.is_moment() => Form::Time(First::Unknown),
            _ => Form::Native,
        };
        Field { form, is_canonical: false, leaning: declared.leaning, ..Field::new(name, declared.kind.or_null()) }
    }

    fn item_field(&self) -> Field {
        let declared = match self.inner_type() {
            Some(Type::Array(item)) => Some(Field::new("", Type::clone(item))),
            _ => None,
        };
        self.part(self.field_name().into(), declared)
    }
}

/// For values of which only the data says what they are.
pub fn untyped(name: String) -> Field {
    Field { form: Form::Packed, ..Field::new(name, Type::Choice(vec![Type::Null, Type::Double, Type::String])) }
}

/// Null where a record lacks the field.
pub fn field(record: Typed, name: &str) -> Result<Typed> {
    let declared = match record.inner_type() {
        _ if record.kind == Kind::Null => return Ok(Typed::null()),
        _ if !record.kind.is_text() => return Err(Mistake::new(format!("{} has no field {name}", record.describe()))),
        Some(Type::Record(schema)) => {
            let in_any_case = || schema.fields().iter().find(|field| field.name.to_lowercase() == name.to_lowercase());
            match schema.fields().iter().find(|field| field.name == name).or_else(in_any_case) {
                Some(field) => Some(field.clone()),
                None => return Ok(Typed::null()),
            }
        }
        Some(Type::Map(value)) => Some(Field::new(name, Type::clone(value))),
        Some(Type::Array(_)) => {
            return Err(Mistake::new(format!("{0} is a list; write {0}[1].{name}, or UNNEST it", record.field_name())));
        }
        _ => None,
    };
    let key = declared.as_ref().map_or(name, |field| &field.name).to_owned();
    let part = record.part(format!("{}.{key}", record.field_name()), declared);
    Ok(Typed::of_field(record.container().field(record.expr, &key, &part), part))
}

/// The fields that `record.*` stands for, if the type tells them.
pub fn field_names(record: &Typed) -> Option<Vec<String>> {
    let Type::Record(schema) = record.inner_type()? else { return None };
    Some(schema.fields().iter().map(|field| field.name.to_string()).collect())
}

/// What rows group by. Numbers do so by value also among values of other types, and inside records and lists.
pub fn group_key(value: Typed) -> Result<Expr> {
    if value.kind == Kind::Nested && value.form() != Form::Native {
        return Ok(value.container().key(value.expr, &untyped(String::new())));
    }
    compare::group_key(value)
}

pub fn item(list: Typed, position: Typed) -> Result<Typed> {
    if position.expr == datafusion::logical_expr::lit(0_i64) {
        return Err(Mistake::new("the items of a list count from 1"));
    }
    if list.kind == Kind::Null {
        return Ok(Typed::null());
    }
    let part = list.item_field();
    Ok(Typed::of_field(list.container().item(list.expr, position.cast(Kind::Int)?.expr, &part), part))
}

/// The Arrow lists to unnest, and what `column` then holds.
pub fn items(list: Typed, column: Expr) -> Result<(Expr, Typed)> {
    let part = if list.kind == Kind::Null { Field::new("", Type::Null) } else { list.item_field() };
    Ok((list.container().items(list.expr, &part), Typed::of_field(column, part)))
}

pub fn length(list: Typed) -> Result<Typed> {
    Ok(Typed::new(list.container().length(list.expr, &Field::new("", Type::Long.or_null())), Kind::Int))
}

pub fn path(subject: Typed, path: Typed) -> Result<Typed> {
    let path = path.text();
    if let Some(source) = path.as_literal().and_then(|literal| literal.try_as_str()?) {
        RecordPath::parse(source).map_err(Mistake::new)?;
    }
    let result = untyped(subject.field_name().into());
    Ok(Typed::of_field(subject.container().path(subject.expr, path, &result), result))
}

fn packed(kind: Type) -> Field {
    Field { form: Form::Packed, ..Field::new("", kind.or_null()) }
}

pub fn gathered(lists: Expr, item: &Typed, is_distinct: bool) -> Typed {
    let result = packed(Type::Array(item.field("").kind.or_null().into()));
    Typed::of_field(kernel::gathered(lists, item.form(), is_distinct, &result), result)
}

pub fn list(items: Vec<Typed>) -> Result<Typed> {
    let items = super::choice::unify(items)?;
    let first = items.first().ok_or_else(|| Mistake::new("a list needs an item"))?;
    Ok(composed(None, Type::Array(first.field("").kind.or_null().into()), items))
}

pub fn record(fields: Vec<(String, Typed)>) -> Result<Typed> {
    if fields.is_empty() {
        return Err(Mistake::new("a record needs a field"));
    }
    let declared = fields.iter().map(|(name, value)| Field::new(name.as_str(), value.field("").kind.or_null()));
    let schema = Schema::new(declared.collect()).map_err(Mistake::new)?;
    let (names, values) = fields.into_iter().unzip();
    Ok(composed(Some(names), Type::Record(schema.into()), values))
}

fn composed(names: Option<Vec<String>>, kind: Type, parts: Vec<Typed>) -> Typed {
    let (forms, parts) = parts.into_iter().map(Typed::for_output).map(|part| (part.form(), part.expr)).unzip();
    let result = packed(kind);
    Typed::of_field(kernel::composed(names, parts, forms, &result), result)
}

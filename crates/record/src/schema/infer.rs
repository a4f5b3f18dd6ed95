use std::sync::Arc;

use arrow_array::Array;
use compact_str::CompactString;
use indexmap::IndexMap;

use super::texts::{Look, Reading, Texts};
use super::{Conformer, Field, Leaning, NumberRange, Schema, Type};
use crate::limits::{self, MAX_FIELDS};
use crate::spelling::number::Short;
use crate::written_date::First;
use crate::{Batch, Column, Decimals, Form, NumberStyle, Record, Result, Value};

/// So many declared fields are also found in another letter case, as those of `column_types` have to be.
const MAX_LOOSE_NAMES: usize = 500;

/// How much has to be known of a column. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// It need not be read.
    Skip,
    /// That it is there. Its form may differ from batch to batch.
    Names,
    /// One form for all batches. Dates may be left as text, and nested values are not looked into.
    Forms,
    /// Its type, at all levels.
    Kinds,
    /// What a column of text mostly holds.
    Types,
}

/// Finds a schema that holds every record it is shown, with no value changed and none dropped.
/// Fields come in the order in which they first appear.
#[derive(Clone, Default)]
pub struct Inference {
    root: Fields,
    conformer: Arc<Conformer>,
    /// The declared schema is the content's own, and not that of records before a change.
    is_binding: bool,
}

impl Inference {
    /// A field keeps its type from `declared` for as long as its values are of that type.
    pub fn new(declared: Option<Arc<Schema>>) -> Self {
        Self { root: Fields { declared, ..Fields::default() }, ..Self::default() }
    }

    /// `conformer` has the reader's settings for numbers and dates.
    pub(crate) fn reading_with(self, conformer: &Conformer, is_binding: bool) -> Self {
        Self { conformer: Arc::new(conformer.clone()), is_binding, ..self }
    }

    /// One that has seen nothing yet.
    pub(crate) fn fresh(&self) -> Self {
        Self { conformer: self.conformer.clone(), is_binding: self.is_binding, ..Self::new(self.root.declared.clone()) }
    }

    pub fn observe(&mut self, record: &Record) -> Result<()> {
        let look = Look { detail: Detail::Kinds, is_untyped: false, conformer: &self.conformer };
        self.root.observe(record, look)
    }

    pub fn observe_batch(&mut self, batch: &Batch, detail: &dyn Fn(&str) -> Detail) -> Result<()> {
        self.root.records += batch.rows as u64;
        for (place, (name, column)) in batch.names.iter().zip(&batch.columns).enumerate() {
            let look =
                Look { detail: detail(name), is_untyped: column.form == Form::Untyped, conformer: &self.conformer };
            if look.detail > Detail::Skip {
                self.root.entry(place, name)?.observe_column(column, look)?;
            }
        }
        Ok(())
    }

    /// Adds what `later` has seen.
    pub(crate) fn merge(&mut self, later: &Self) -> Result<()> {
        self.root.merge(&later.root);
        if self.root.count() > MAX_FIELDS { Err(limits::too_many_fields()) } else { Ok(()) }
    }

    /// With no record seen, this is the declared schema.
    pub fn finish(&self) -> Arc<Schema> {
        let mut schema = self.root.schema(self.conformer.decimals, true);
        if let Some(declared) = self.root.declared.as_ref().filter(|_| self.is_binding) {
            let found = |field: &Field| {
                let found = schema.field(&field.name)?;
                let is_text = field.kind.single() == Some(&Type::String);
                Some(Field { leaning: if is_text { found.leaning.clone() } else { Leaning::None }, ..field.clone() })
            };
            let fields: Vec<_> = declared.fields().iter().filter_map(found).collect();
            schema = declared.with_fields(fields);
        }
        schema
    }
}

#[derive(Clone, Default)]
struct Fields {
    declared: Option<Arc<Schema>>,
    seen: IndexMap<CompactString, Seen, foldhash::fast::RandomState>,
    records: u64,
}

impl Fields {
    /// `place` is where the name is likely to be.
    fn entry(&mut self, place: usize, name: &str) -> Result<&mut Seen> {
        let in_place = self.seen.get_index(place).is_some_and(|(known, _)| known == name);
        let at = match if in_place { Some(place) } else { self.seen.get_index_of(name) } {
            Some(at) => at,
            None if self.seen.len() == MAX_FIELDS => return Err(limits::too_many_fields()),
            None => {
                let declared = self.declared.as_ref().and_then(|schema| {
                    let in_other_case =
                        || schema.fields().iter().take(MAX_LOOSE_NAMES).find(|field| field.is_named(name));
                    schema.field(name).or_else(in_other_case)
                });
                self.seen.insert_full(name.into(), Seen::new(declared.map(|field| &field.kind))).0
            }
        };
        Ok(&mut self.seen[at])
    }

    fn observe(&mut self, record: &Record, look: Look) -> Result<()> {
        self.records += 1;
        for (place, (name, value)) in record.iter().enumerate() {
            self.entry(place, name)?.observe(value, look)?;
        }
        Ok(())
    }

    fn merge(&mut self, later: &Self) {
        self.records += later.records;
        for (name, seen) in &later.seen {
            match self.seen.get_mut(name) {
                Some(known) => known.merge(seen),
                None => _ = self.seen.insert(name.clone(), seen.clone()),
            }
        }
    }

    /// Over all levels.
    fn count(&self) -> usize {
        self.seen.len() + self.seen.values().map(Seen::field_count).sum::<usize>()
    }

    fn schema(&self, decimals: Decimals, is_top: bool) -> Arc<Schema> {
        if self.records == 0 && (self.seen.is_empty() || !is_top) {
            return self.declared.clone().unwrap_or_default();
        }
        let field = |(name, seen): (&CompactString, &Seen)| {
            let Reading { kind, form, is_canonical, leaning } = seen.reading(decimals, is_top);
            let kind = if seen.values < self.records || seen.declared.is_none() { kind.or_null() } else { kind };
            let field = Field { is_canonical, leaning, ..Field::new(name.clone(), kind) };
            if is_top { Field { form, ..field } } else { field }
        };
        let schema = Schema::new(self.seen.iter().map(field).collect()).expect("the keys of a map are distinct");
        let name = self.declared.as_ref().and_then(|declared| declared.name.clone());
        Arc::new(Schema { name, ..schema })
    }
}

/// What the values in one place have been.
#[derive(Clone, Default)]
struct Seen {
    declared: Option<Type>,
    /// Some value was not of the declared type.
    departed: bool,
    /// Some were in the Arrow array of the declared type, and were not looked at.
    kept: bool,
    detail: Option<Detail>,
    values: u64,
    null: bool,
    /// Each scalar type but text and the numbers, times at the finest unit seen.
    scalars: Vec<Type>,
    texts: Texts,
    numbers: Option<(u64, NumberRange)>,
    /// The forms of the columns, where they were not all null.
    forms: Vec<Form>,
    /// Nested or mixed values were not looked into.
    opaque: bool,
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

    fn observe_column(&mut self, column: &Column, look: Look) -> Result<()> {
        let rows = column.array.len();
        let present = (rows - column.array.logical_null_count()) as u64;
        self.detail = Some(look.detail);
        self.null |= present < rows as u64;
        if present > 0 && !self.forms.contains(&column.form) {
            self.forms.push(column.form);
        }
        let is_declared = self.declared.as_ref().is_some_and(|kind| column.is_native(kind));
        match (column.form, column.texts()) {
            _ if present == 0 || look.detail == Detail::Names => {}
            (Form::Native | Form::Untyped | Form::Time(_), Some(texts)) if is_declared || self.declared.is_none() => {
                if is_declared && look.detail < Detail::Types {
                    self.texts.observe_unseen();
                }
                self.texts.observe_column(texts, look);
            }
            _ if is_declared => self.kept = true,
            (Form::Json | Form::Packed, _) if look.detail == Detail::Forms => {
                self.opaque = true;
                self.departed = true;
            }
            (Form::Number(NumberStyle::Plain), Some(texts)) if self.declared.is_none() => {
                let (count, range) = self.numbers.get_or_insert_default();
                *count += present;
                for row in (0..rows).filter(|row| texts.is_valid(*row)) {
                    range.observe_read(texts.value(row), Short::in_column(texts, row));
                }
            }
            // The text of a date or a number that is as the declared type says, as when a step has not touched it.
            (Form::Number(_) | Form::Time(_), _) if self.declared.as_ref().is_some_and(|kind| spells(column, kind)) => {
                self.kept = true;
            }
            _ => {
                let mut value = Value::Null;
                for row in 0..rows {
                    column.read(row, &mut value)?;
                    self.observe(&value, look)?;
                }
                return Ok(());
            }
        }
        self.values += rows as u64;
        Ok(())
    }

    fn observe(&mut self, value: &Value, look: Look) -> Result<()> {
        self.values += 1;
        self.detail = Some(look.detail);
        if !self.departed && !value.is_null() {
            self.departed = !self.declared.as_ref().is_some_and(|kind| kind.holds(value));
        }
        match value {
            Value::Null => self.null = true,
            Value::Int(_) | Value::Float(_) | Value::Decimal(_) => {
                let (count, range) = self.numbers.get_or_insert_default();
                *count += 1;
                range.observe(value);
            }
            Value::Text(_) if self.texts.is_decided(look.detail) => {}
            Value::Text(text) => self.texts.observe(text, look),
            Value::Array(items) => {
                let seen = self.items.get_or_insert_default();
                for item in items {
                    seen.observe(item, look)?;
                }
            }
            Value::Record(record) => match &mut self.entries {
                Some(seen) => {
                    for entry in record.values() {
                        seen.observe(entry, look)?;
                    }
                }
                None => self.fields.get_or_insert_default().observe(record, look)?,
            },
            scalar => self.add(&Type::of_scalar(scalar)),
        }
        Ok(())
    }

    fn add(&mut self, kind: &Type) {
        for known in &mut self.scalars {
            if let Some(finer) = known.finer(kind) {
                *known = finer;
                return;
            }
        }
        self.scalars.push(kind.clone());
    }

    fn merge(&mut self, later: &Self) {
        self.departed |= later.departed;
        self.kept |= later.kept;
        self.detail = self.detail.max(later.detail);
        self.values += later.values;
        self.null |= later.null;
        self.opaque |= later.opaque;
        self.texts.merge(&later.texts);
        for kind in &later.scalars {
            self.add(kind);
        }
        for form in &later.forms {
            if !self.forms.contains(form) {
                self.forms.push(*form);
            }
        }
        if let Some((more, wider)) = &later.numbers {
            let (count, range) = self.numbers.get_or_insert_default();
            *count += more;
            range.merge(wider);
        }
        for (own, other) in [(&mut self.items, &later.items), (&mut self.entries, &later.entries)] {
            if let Some(other) = other {
                own.get_or_insert_default().merge(other);
            }
        }
        if let Some(fields) = &later.fields {
            self.fields.get_or_insert_default().merge(fields);
        }
    }

    fn field_count(&self) -> usize {
        let inner = self.items.iter().chain(&self.entries).map(|seen| seen.field_count()).sum::<usize>();
        inner + self.fields.as_ref().map_or(0, Fields::count)
    }

    fn reading(&self, decimals: Decimals, is_top: bool) -> Reading {
        let detail = self.detail.unwrap_or(Detail::Kinds);
        let mut reading = match &self.declared {
            Some(kind) if !self.departed => Reading {
                kind: kind.clone(),
                form: self.only_form().unwrap_or(Field::new("", kind.clone()).form),
                is_canonical: !matches!(self.only_form(), Some(Form::Number(_) | Form::Time(_))),
                leaning: self.texts.leaning(decimals, detail),
            },
            Some(kind) if self.kept => self.with_type(kind).found(decimals, is_top),
            _ => self.found(decimals, is_top),
        };
        if self.null || self.declared.as_ref().is_some_and(Type::is_nullable) {
            reading.kind = reading.kind.or_null();
        }
        reading
    }

    fn only_form(&self) -> Option<Form> {
        match self.forms[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// As if it had seen the values of this type.
    fn with_type(&self, kind: &Type) -> Self {
        let mut seen = self.clone();
        for branch in kind.branches() {
            match (NumberRange::of_type(branch), branch) {
                (Some(range), _) => seen.numbers.get_or_insert_default().1.merge(&range),
                (_, Type::Null) => {}
                // No type is known to hold both the old and the new.
                (_, Type::Array(_) | Type::Map(_) | Type::Record(_)) => seen.opaque = true,
                (_, scalar) => seen.add(scalar),
            }
        }
        seen
    }

    fn found(&self, decimals: Decimals, is_top: bool) -> Reading {
        let detail = self.detail.unwrap_or(Detail::Kinds);
        let mut branches = self.scalars.clone();
        branches.extend(self.numbers.map(|(_, range)| range.kind()));
        let is_nested = self.opaque || self.items.is_some() || self.entries.is_some() || self.fields.is_some();
        if branches.is_empty() && !is_nested {
            let mut reading = self.texts.reading(decimals, detail);
            // A nested field has no form to say which of day and month is first.
            if let (false, Form::Time(first @ (First::Day | First::Month))) = (is_top, reading.form) {
                let kind = std::mem::replace(&mut reading.kind, Type::String);
                reading.leaning = Leaning::Times { kind, first, all: true };
            }
            return reading;
        }
        let mut leaning = Leaning::None;
        if !self.texts.is_empty() {
            branches.push(Type::String);
            let mut texts = self.texts.clone();
            let (count, range) = self.numbers.unwrap_or_default();
            texts.observe_numbers(count, range);
            leaning = texts.leaning(decimals, detail);
        }
        let is_mixed = branches.len() > 1;
        resolve_clashes(&mut branches);
        let inner = |seen: &Self| Box::new(seen.reading(decimals, false).kind);
        branches.extend(self.items.as_deref().map(inner).map(Type::Array));
        branches.extend(self.entries.as_deref().map(inner).map(Type::Map));
        branches.extend(self.fields.as_ref().map(|fields| Type::Record(fields.schema(decimals, false))));
        let form = match self.only_form() {
            Some(form @ (Form::Json | Form::Packed)) => form,
            _ if is_nested || is_mixed => self.mixed_form(),
            Some(form @ Form::Number(_)) => form,
            _ if branches == [Type::String] => Form::Number(NumberStyle::Plain),
            _ => Form::Native,
        };
        let is_canonical = match (form, self.numbers) {
            (Form::Number(style), Some((_, range))) => style == NumberStyle::Plain && range.is_canonical(),
            _ => !is_nested && !is_mixed && self.numbers.is_none_or(|(_, range)| is_top || range.is_canonical()),
        };
        let kind = match branches.len() {
            _ if self.opaque => Type::Choice(Vec::new()),
            1 => branches.remove(0),
            _ => Type::Choice(branches),
        };
        Reading { kind, form, is_canonical, leaning }
    }

    fn mixed_form(&self) -> Form {
        let has_foreign = self.scalars.iter().any(|kind| *kind != Type::Boolean);
        let is_nested = self.items.is_some() || self.entries.is_some() || self.fields.is_some();
        let may_be_foreign = is_nested && self.forms.contains(&Form::Native) && self.texts.is_empty();
        if has_foreign || may_be_foreign || self.forms.contains(&Form::Packed) { Form::Packed } else { Form::Json }
    }
}

fn spells(column: &Column, kind: &Type) -> bool {
    let is_of_its_class = matches!(
        (column.form, kind.single()),
        (Form::Number(_), Some(Type::Int | Type::Long | Type::Decimal { .. }))
            | (Form::Time(_), Some(Type::Date | Type::Timestamp(_) | Type::LocalTimestamp(_)))
    );
    is_of_its_class && column.to_native(kind).is_ok()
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

//! XML has neither arrays nor types. Both are worked out from all the records, as are the names of
//! the fields, so that a field has the same form in each.

use std::collections::HashSet;

use compact_str::CompactString;
use indexmap::{IndexMap, IndexSet};
use leat_record::limits::{self, MAX_FIELDS};
use leat_record::{Conformer, Record, Result, Schema, TextColumn, TextReading, Type, Value};

use super::elements::Element;
use super::names::{Kind, Origin, field_names};

/// What the elements of one name in one place have been like.
#[derive(Default)]
pub struct Shape {
    /// The name of their field. It is empty until [`Shaper::settle`].
    field: CompactString,
    repeats: bool,
    text: TextColumn,
    reading: TextReading,
    /// Some have had text between their child elements.
    is_mixed: bool,
    children: IndexMap<Origin, Shape>,
}

impl Shape {
    /// Leaves all values as text, for the schema to convert.
    pub fn of(schema: &Schema) -> Self {
        let mut shape = Self::default();
        for field in schema.fields() {
            shape.children.insert(Origin::new(Kind::Element, field.name.clone()), Self::of_type(&field.kind));
        }
        shape
    }

    fn of_type(kind: &Type) -> Self {
        match kind.single() {
            Some(Type::Array(item)) => Self { repeats: true, ..Self::of_type(item) },
            Some(Type::Record(schema)) => Self::of(schema),
            _ => Self::default(),
        }
    }

    /// The field of this name in a given schema.
    pub fn declared(&self, name: &str) -> Option<&Self> {
        self.children.get(&Origin::new(Kind::Element, name))
    }

    pub fn remove(&mut self, origin: &Origin) {
        self.children.shift_remove(origin);
    }
}

pub struct Shaper {
    pub conformer: Conformer,
    /// The field for the text of an element that has attributes or children as well.
    pub content: Origin,
    /// The names of the elements that are arrays even where there is one.
    pub arrays: Vec<CompactString>,
    /// The shapes come from a given schema.
    pub is_declared: bool,
    pub field_count: usize,
}

impl Shaper {
    /// Moves the text of an element with children into a child of its own, with the words of those children.
    fn unmix(&self, shape: &Shape, element: &mut Element) {
        if shape.is_mixed || !element.text.trim().is_empty() {
            let mut text = String::new();
            element.write_whole_text(&mut text);
            element.children.push(Element::leaf(self.content.clone(), text));
        }
    }

    pub fn observe(&mut self, shape: &mut Shape, mut element: Element) -> Result<()> {
        let has_elements = element.children.iter().any(|child| child.origin.kind == Kind::Element);
        shape.is_mixed |= has_elements && !element.text.trim().is_empty();
        self.unmix(shape, &mut element);
        let mut seen = HashSet::new();
        for child in element.children {
            let entry = shape.children.entry(child.origin.clone());
            let is_repeat = !seen.insert(entry.index());
            self.field_count += usize::from(matches!(entry, indexmap::map::Entry::Vacant(_)));
            if self.field_count > MAX_FIELDS {
                return Err(limits::too_many_fields());
            }
            let known = entry.or_default();
            known.repeats |= is_repeat;
            if !child.children.is_empty() {
                self.observe(known, child)?;
            } else if !child.text.is_empty() {
                known.text.observe(&child.text, &self.conformer);
            }
        }
        Ok(())
    }

    /// Names the fields, once all records are observed.
    pub fn settle(&self, shape: &mut Shape) {
        // Where namesakes have attributes or children, an element of text alone is a record like them.
        if !shape.children.is_empty() && !shape.text.is_empty() {
            shape.children.entry(self.content.clone()).or_default().text.merge(&shape.text);
        }
        shape.reading = shape.text.reading(&self.conformer);
        let names = field_names(&shape.children.keys().collect::<Vec<_>>());
        for (child, name) in shape.children.values_mut().zip(names) {
            child.field = name;
            self.settle(child);
        }
    }

    /// The plain fields of a record are typed later, as columns, which keep their spelling and heed `column_types`.
    pub fn leave_columns_as_text(&self, record: &mut Shape) {
        for (origin, child) in &mut record.children {
            if !child.repeats && !self.is_listed(origin, &child.field) {
                child.reading = TextReading::Text;
            }
        }
    }

    fn is_listed(&self, origin: &Origin, name: &CompactString) -> bool {
        origin.kind == Kind::Element && self.arrays.contains(name)
    }

    /// Where `shape` knows nothing, values stay text and only what repeats here is an array.
    pub fn record(&self, shape: &Shape, mut element: Element) -> Record {
        self.unmix(shape, &mut element);
        let unknown = Shape::default();
        let declared_names = self.is_declared.then(|| names_by_schema(shape, &element));
        let mut fields: IndexMap<CompactString, (bool, Vec<Value>)> = IndexMap::new();
        for child in element.children {
            let (name, known) = match &declared_names {
                Some(names) => {
                    let name = &names[&child.origin];
                    (name, shape.declared(name).unwrap_or(&unknown))
                }
                None => {
                    let known = shape.children.get(&child.origin).unwrap_or(&unknown);
                    (&known.field, known)
                }
            };
            let is_listed = self.is_listed(&child.origin, name);
            let (_, values) = fields.entry(name.clone()).or_insert((known.repeats || is_listed, Vec::new()));
            values.push(self.value(known, child));
        }
        let field = |(name, (is_array, mut values)): (CompactString, (bool, Vec<Value>))| {
            (name, if is_array || values.len() > 1 { Value::Array(values) } else { values.remove(0) })
        };
        fields.into_iter().map(field).collect()
    }

    fn value(&self, shape: &Shape, element: Element) -> Value {
        let mut value = Value::Null;
        if !element.children.is_empty() || (!shape.children.is_empty() && !element.text.trim().is_empty()) {
            value = Value::Record(self.record(shape, element));
        } else if shape.children.is_empty() && !element.text.is_empty() {
            value = shape.reading.read(&element.text, &self.conformer);
        }
        value
    }
}

/// A part goes by its qualified name where the schema has that, or where it has a namesake in this element.
fn names_by_schema(shape: &Shape, element: &Element) -> IndexMap<Origin, CompactString> {
    let origins: IndexSet<_> = element.children.iter().map(|child| &child.origin).collect();
    let preferred = |origin: &&Origin| {
        let qualified = origin.qualified();
        let is_free = || origins.iter().all(|other| other.name != qualified);
        match qualified != origin.name && shape.declared(&qualified).is_some() && is_free() {
            true => Origin { name: qualified, ..(*origin).clone() },
            false => (*origin).clone(),
        }
    };
    let preferred: Vec<_> = origins.iter().map(preferred).collect();
    origins.into_iter().cloned().zip(field_names(&preferred.iter().collect::<Vec<_>>())).collect()
}

//! XML has neither arrays nor types. Both are worked out from all the records, so that a field
//! has the same form in each.

use compact_str::CompactString;
use indexmap::IndexMap;
use leat_codec::typing::{Column, Spelling};
use leat_record::limits::{self, MAX_FIELDS};
use leat_record::{Record, Result, Schema, Type, Value};

use super::elements::Element;

/// What the elements of one name in one place have been like.
#[derive(Default)]
pub struct Shape {
    repeats: bool,
    text: Column,
    children: IndexMap<CompactString, Shape>,
}

impl Shape {
    /// Leaves all values as text, for the schema to convert.
    pub fn of(schema: &Schema) -> Self {
        let children = schema.fields().iter().map(|field| (field.name.clone(), Self::of_type(&field.kind)));
        Self { children: children.collect(), ..Self::default() }
    }

    fn of_type(kind: &Type) -> Self {
        match kind.single() {
            Some(Type::Array(item)) => Self { repeats: true, ..Self::of_type(item) },
            Some(Type::Record(schema)) => Self::of(schema),
            _ => Self::default(),
        }
    }
}

pub struct Shaper {
    pub spelling: Spelling,
    /// The field for the text of an element that has attributes or children as well.
    pub content_field: CompactString,
    pub field_count: usize,
}

impl Shaper {
    /// Moves the text of an element with children into a child of its own.
    fn unmix(&self, element: &mut Element) {
        let text = std::mem::take(&mut element.text);
        if !text.trim().is_empty() {
            element.children.push(Element { name: self.content_field.clone(), text, children: Vec::new() });
        }
    }

    pub fn observe(&mut self, shape: &mut Shape, mut element: Element) -> Result<()> {
        self.unmix(&mut element);
        let mut seen = std::collections::HashSet::new();
        for child in element.children {
            self.field_count += usize::from(!shape.children.contains_key(&child.name));
            if self.field_count > MAX_FIELDS {
                return Err(limits::too_many_fields());
            }
            let known = shape.children.entry(child.name.clone()).or_default();
            known.repeats |= !seen.insert(child.name.clone());
            if !child.children.is_empty() {
                self.observe(known, child)?;
            } else if !child.text.is_empty() {
                known.text.observe(&child.text, &self.spelling);
            }
        }
        Ok(())
    }

    /// Where `shape` knows nothing, values stay text and only what repeats here is an array.
    pub fn record(&self, shape: &Shape, mut element: Element) -> Record {
        self.unmix(&mut element);
        let unknown = Shape::default();
        let mut fields: IndexMap<CompactString, Vec<Value>> = IndexMap::new();
        for child in element.children {
            let known = shape.children.get(&child.name).unwrap_or(&unknown);
            fields.entry(child.name.clone()).or_default().push(self.value(known, child));
        }
        let field = |(name, mut values): (CompactString, Vec<Value>)| {
            let repeats = values.len() > 1 || shape.children.get(&name).is_some_and(|known| known.repeats);
            (name, if repeats { Value::Array(values) } else { values.remove(0) })
        };
        fields.into_iter().map(field).collect()
    }

    fn value(&self, shape: &Shape, element: Element) -> Value {
        let mut value = Value::Null;
        if !element.children.is_empty() {
            value = Value::Record(self.record(shape, element));
        } else if shape.children.is_empty() && !element.text.is_empty() {
            shape.text.read(&element.text, &self.spelling, &mut value);
        } else if !element.text.trim().is_empty() {
            // Its namesakes have attributes or children, so it is a record like them.
            let mut content = Value::Null;
            let column = shape.children.get(&self.content_field).map_or(&shape.text, |known| &known.text);
            column.read(&element.text, &self.spelling, &mut content);
            value = Value::Record(Record::from_iter([(&self.content_field, content)]));
        }
        value
    }
}

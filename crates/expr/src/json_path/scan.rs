//! Finds a value in JSON text without building the document, for paths of plain names and indexes.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{JsonPath, Step};

impl JsonPath {
    /// Whether [`JsonPath::scan`] can follow it.
    pub fn is_plain(&self) -> bool {
        self.path.function.is_none()
            && self.path.steps.iter().all(|step| match step {
                Step::Names(names) => names.len() == 1,
                Step::Indexes(indexes) => matches!(indexes[..], [index] if index >= 0),
                _ => false,
            })
    }

    /// The text of the value at a plain path. All of `json` is checked, and nothing is allocated.
    pub fn scan<'t>(&self, json: &'t str) -> serde_json::Result<Option<&'t str>> {
        debug_assert!(self.is_plain());
        let mut text = json;
        for step in &self.path.steps {
            let mut reader = serde_json::Deserializer::from_str(text);
            let child = match text.trim_start().bytes().next() {
                Some(b'{') => reader.deserialize_map(Child(step))?,
                Some(b'[') => reader.deserialize_seq(Child(step))?,
                _ => reader.deserialize_ignored_any(IgnoredAny).map(|_| None)?,
            };
            reader.end()?;
            match child {
                Some(child) => text = child.get(),
                None => return Ok(None),
            }
        }
        if self.path.steps.is_empty() {
            text = serde_json::from_str::<&RawValue>(json)?.get();
        }
        Ok(Some(text))
    }
}

struct Child<'p>(&'p Step);

impl<'t> Visitor<'t> for Child<'_> {
    type Value = Option<&'t RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'t>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some(wanted) = fields.next_key_seed(IsNamed(self.0))? {
            if wanted {
                found = Some(fields.next_value()?);
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(found)
    }

    fn visit_seq<A: SeqAccess<'t>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        let mut index = 0;
        while let Some(item) = items.next_element()? {
            if matches!(self.0, Step::Indexes(wanted) if wanted[0] == index) {
                found = Some(item);
            }
            index += 1;
        }
        Ok(found)
    }
}

struct IsNamed<'p>(&'p Step);

impl<'t> DeserializeSeed<'t> for IsNamed<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'t>>(self, key: D) -> Result<bool, D::Error> {
        key.deserialize_str(self)
    }
}

impl Visitor<'_> for IsNamed<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a field's name")
    }

    fn visit_str<E>(self, key: &str) -> Result<bool, E> {
        Ok(matches!(self.0, Step::Names(wanted) if wanted[0] == key))
    }
}

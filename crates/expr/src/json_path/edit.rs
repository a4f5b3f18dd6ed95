//! Changes a document where a path matches.

use std::collections::HashSet;

use serde_json::Value;

use super::select::Search;
use super::{JsonPath, JsonPathError};

pub enum Edit {
    Delete,
    Set(Value),
    /// Appends to an array.
    Add(Value),
    /// Sets a field of an object.
    Put(String, Value),
}

impl JsonPath {
    /// Returns how many values matched, or `None` if the edit does not suit one of them.
    /// `Set` and `Delete` do not suit the root.
    pub fn edit(&self, document: &mut Value, edit: &Edit) -> Result<Option<usize>, JsonPathError> {
        let matches = Search::new(document).select(&self.path.steps, document)?;
        let suits = |value: &&Value| match edit {
            Edit::Add(_) => value.is_array(),
            Edit::Put(..) => value.is_object(),
            Edit::Delete | Edit::Set(_) => !std::ptr::eq(*value, document),
        };
        if self.path.function.is_some() || !matches.iter().all(suits) {
            return Ok(None);
        }
        if let Edit::Set(value) | Edit::Add(value) | Edit::Put(_, value) = edit {
            let key = if let Edit::Put(key, _) = edit { key.len() } else { 0 };
            if matches.len().saturating_mul(key + value.to_string().len()) > crate::MAX_RESULT_BYTES {
                return Err(JsonPathError("the edited document is over the limit on a result's size".into()));
            }
        }
        let targets: HashSet<_> = matches.into_iter().map(std::ptr::from_ref).collect();
        apply(document, &targets, edit);
        Ok(Some(targets.len()))
    }
}

/// Values are known by their addresses. Children go first, because an edit may move them.
fn apply(value: &mut Value, targets: &HashSet<*const Value>, edit: &Edit) {
    let stays = |child: &mut Value| {
        apply(child, targets, edit);
        !(matches!(edit, Edit::Delete) && targets.contains(&std::ptr::from_ref(child)))
    };
    match value {
        Value::Array(items) => {
            let mut kept = items.iter_mut().map(stays).collect::<Vec<_>>().into_iter();
            items.retain(|_| kept.next() == Some(true));
        }
        Value::Object(fields) => {
            let mut kept = fields.values_mut().map(stays).collect::<Vec<_>>().into_iter();
            fields.retain(|_, _| kept.next() == Some(true));
        }
        _ => {}
    }
    if targets.contains(&std::ptr::from_ref(value)) {
        match (edit, value) {
            (Edit::Set(new), value) => *value = new.clone(),
            (Edit::Add(new), Value::Array(items)) => items.push(new.clone()),
            (Edit::Put(key, new), Value::Object(fields)) => _ = fields.insert(key.clone(), new.clone()),
            _ => {}
        }
    }
}

//! The flow as the text that the canvas would have saved.

use leat_flow::{Catalog, Document, Edit, Flow};
use serde_json::{Value, json};

use crate::ImportError;

const TABLES: [&str; 7] = ["parameters", "services", "groups", "processors", "connections", "notes", "layout"];

pub fn document(flow: &Flow, catalog: &Catalog) -> Result<Document, ImportError> {
    let mut all = json!(flow);
    let mut edits = Vec::new();
    if !flow.description.is_empty() {
        edits.push(Edit::Set { path: vec!["description".into()], value: all["description"].take() });
    }
    for table in TABLES {
        let Value::Object(entries) = all[table].take() else { continue };
        for (id, mut value) in entries {
            if let Some(keys) = value.as_object_mut() {
                keys.retain(|_, value| !is_default(value));
            }
            edits.push(Edit::Set { path: vec![table.into(), id], value });
        }
    }
    let written = Document::empty(&flow.name).edit(&edits, catalog);
    written.map(|(document, _)| document).map_err(|error| ImportError(format!("It makes no Leat flow. {error}")))
}

fn is_default(value: &Value) -> bool {
    [json!(false), json!({})].contains(value) || value.as_array().is_some_and(Vec::is_empty)
}

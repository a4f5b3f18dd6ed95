use serde_json::Value as Json;

use super::{Function, Outcome, method};
use crate::error::Fault;
use crate::eval::Args;
use crate::json_path::{Edit, JsonPath, to_text};
use crate::value::Type::{Bool, Text};
use crate::value::Value;

#[rustfmt::skip]
pub(super) fn table() -> Vec<Function> {
    vec![
        method(Text, "isJson()", Bool, "Whether the subject is a JSON object or array.",
            |subject, _| Ok(document(subject).is_ok_and(|json| json.is_object() || json.is_array()).into())),
        method(Text, "jsonPath(jsonPath)", Text,
            "What the path selects: text, or JSON for several values. Empty if it is not there.",
            read),
        method(Text, "jsonPathDelete(jsonPath)", Text, "The document without what the path selects.",
            |subject, args| edit(subject, args, Edit::Delete)),
        method(Text, "jsonPathSet(jsonPath, value)", Text,
            "The document with the value in place of what the path selects.",
            |subject, args| edit(subject, args, Edit::Set(json(args.value(1)?)))),
        method(Text, "jsonPathAdd(jsonPath, value)", Text,
            "The document with the value appended to an array. Empty if it is no array.",
            |subject, args| edit(subject, args, Edit::Add(json(args.value(1)?)))),
        method(Text, "jsonPathPut(jsonPath, key, value)", Text, "The document with a field set in an object.",
            |subject, args| edit(subject, args, Edit::Put(args.required(1, Args::text)?.into(), json(args.value(2)?)))),
    ]
}

fn document(subject: Value) -> Result<Json, Fault> {
    let text = subject.text().filter(|text| !text.is_empty()).ok_or("the subject is empty")?;
    Ok(serde_json::from_str(&text).map_err(|error| format!("the subject is not JSON: {error}"))?)
}

fn json(value: Value) -> Json {
    let is_bare = matches!(value, Value::Number(_) | Value::Bool(_));
    match value.text() {
        Some(text) if is_bare => text.parse().unwrap_or_else(|_| text.into()),
        text => text.into(),
    }
}

fn read<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    let document = document(subject)?;
    let found = args.required(0, Args::compiled::<JsonPath>)?.read_with(&document, args.scope.invalid_number)?;
    Ok(found.map(|found| to_text(&found).into_owned()).unwrap_or_default().into())
}

fn edit<'a>(subject: Value<'a>, args: &Args<'_, 'a>, edit: Edit) -> Outcome<'a> {
    let mut document = document(subject)?;
    let path = args.required(0, Args::compiled::<JsonPath>)?;
    match (path.edit(&mut document, &edit)?, edit) {
        // NiFi's guide documents this result, so flows may test for it.
        (None, Edit::Add(_)) => Ok("".into()),
        (None, _) => Err(format!("{} selects a value that cannot be changed in this way", path.as_str()).into()),
        (Some(0), Edit::Put(..)) if path.is_definite() => Err(format!("the subject has no {}", path.as_str()).into()),
        _ => Ok(document.to_string().into()),
    }
}

//! Functions that make one value of many, or look at more than a value.

use super::Body::Whole;
use super::arithmetic::Operation;
use super::convert::number;
use super::{Function, MANY, function};
use crate::path::evaluate::Scope;
use crate::path::{Node, Place, Selected};
use crate::{Error, Record, Result, Value};

type Gathered<'a> = Result<Vec<Selected<'a>>>;

pub(super) const FUNCTIONS: &[Function] = &[
    function(
        "concat",
        1..=MANY,
        Whole(|nodes, scope| Ok(one("concat", Value::Text(values(nodes, scope)?.iter().map(java_text).collect())))),
    ),
    function("join", 2..=MANY, Whole(join)),
    function(
        "count",
        1..=1,
        Whole(|nodes, scope| Ok(one("count", Value::Int(scope.evaluate(&nodes[0])?.len() as i64)))),
    ),
    function("arrayOf", 1..=MANY, Whole(|nodes, scope| Ok(one("arrayOf", Value::Array(values(nodes, scope)?))))),
    function("recordOf", 2..=MANY, Whole(|nodes, scope| Ok(one("recordOf", pairs(nodes, scope, |value| value)?)))),
    function(
        "mapOf",
        2..=MANY,
        Whole(|nodes, scope| Ok(one("mapOf", pairs(nodes, scope, |value| Value::text(java_text(&value)))?))),
    ),
    function("coalesce", 1..=MANY, Whole(coalesce)),
    function("fieldName", 1..=1, Whole(field_name)),
    function("anchored", 2..=2, Whole(anchored)),
    function("add", 2..=2, Whole(|nodes, scope| arithmetic("add", nodes, scope, Operation::Add))),
    function("subtract", 2..=2, Whole(|nodes, scope| arithmetic("subtract", nodes, scope, Operation::Subtract))),
    function("multiply", 2..=2, Whole(|nodes, scope| arithmetic("multiply", nodes, scope, Operation::Multiply))),
    function("divide", 2..=2, Whole(|nodes, scope| arithmetic("divide", nodes, scope, Operation::Divide))),
];

/// A result that goes by the name of its function.
fn one<'a>(function: &str, value: Value) -> Vec<Selected<'a>> {
    vec![Selected::computed(value, Place::named(function))]
}

fn values(nodes: &[Node], scope: Scope) -> Result<Vec<Value>> {
    let mut values = Vec::new();
    for node in nodes {
        values.extend(scope.evaluate(node)?.into_iter().map(Selected::into_value));
    }
    Ok(values)
}

/// NiFi joins null as the word.
fn java_text(value: &Value) -> std::borrow::Cow<'_, str> {
    if value.is_null() { "null".into() } else { value.to_text() }
}

fn join<'a>(nodes: &[Node], scope: Scope<'a, '_>) -> Gathered<'a> {
    let separator = scope.first(&nodes[0])?.unwrap_or_default();
    let values = values(&nodes[1..], scope)?;
    let parts = values.iter().flat_map(|value| match value {
        Value::Array(items) => items,
        _ => std::slice::from_ref(value),
    });
    let parts: Vec<_> = parts.filter(|part| !part.is_null()).map(Value::to_text).collect();
    Ok(one("join", Value::text(parts.join(&separator.to_text()))))
}

fn pairs(nodes: &[Node], scope: Scope, convert: fn(Value) -> Value) -> Result<Value> {
    let mut record = Record::default();
    for pair in nodes.chunks_exact(2) {
        let name = scope.first(&pair[0])?.ok_or_else(|| Error::data("the name of a field is null"))?;
        record.set(&name.to_text(), convert(scope.first(&pair[1])?.unwrap_or_default()));
    }
    Ok(Value::Record(record))
}

fn coalesce<'a>(nodes: &[Node], scope: Scope<'a, '_>) -> Gathered<'a> {
    for node in nodes {
        if let Some(first) = scope.evaluate(node)?.into_iter().next().filter(|first| !first.is_null()) {
            return Ok(vec![first]);
        }
    }
    Ok(Vec::new())
}

fn field_name<'a>(nodes: &[Node], scope: Scope<'a, '_>) -> Gathered<'a> {
    let name = |field: Selected| match field.place.name() {
        Some(name) => Ok(Selected::computed(name.into(), field.place.clone())),
        None => Err(Error::data("fieldName: the argument is not a field")),
    };
    scope.evaluate(&nodes[0])?.into_iter().map(name).collect()
}

fn anchored<'a>(nodes: &[Node], scope: Scope<'a, '_>) -> Gathered<'a> {
    let mut results = Vec::new();
    for anchor in scope.evaluate(&nodes[0])? {
        for root in anchor.record().into_iter().chain(anchor.items().iter().filter_map(Value::as_record)) {
            let current = &Selected::at(root, Place::default());
            results.extend(Scope { root, current }.evaluate(&nodes[1])?);
        }
    }
    Ok(results)
}

fn arithmetic<'a>(name: &str, nodes: &[Node], scope: Scope<'a, '_>, operation: Operation) -> Gathered<'a> {
    let operand = |node| {
        let first = scope.evaluate(node)?.into_iter().next();
        first.map(Selected::into_value).ok_or_else(|| Error::data("an argument has no value"))
    };
    let result = || -> Gathered {
        let left = operand(&nodes[0])?;
        let right = operand(&nodes[1])?;
        if left.is_null() || right.is_null() {
            return Ok(Vec::new());
        }
        Ok(one(name, operation.apply(&number(&left)?, &number(&right)?)?))
    };
    result().map_err(|error| Error::data(format!("{name}: {error}")))
}

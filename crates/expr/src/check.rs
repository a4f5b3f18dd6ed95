//! What is checked beyond syntax: names, numbers of arguments, types and literal patterns.

use std::sync::Mutex;

use crate::ParseError;
use crate::functions::{self, Body, Function};
use crate::invalid_number::mark_handled_nulls;
use crate::tree::{Argument, Call, Chain, Fold, Node, Subject};
use crate::value::Type;

pub(crate) fn function(name: &str, column: usize, has_subject: bool) -> Result<&'static Function, ParseError> {
    let named = || functions::all().iter().filter(|function| function.name == name);
    if let Some(function) = named().find(|function| function.subject.is_some() == has_subject) {
        return Ok(function);
    }
    let message = match named().next() {
        Some(_) if has_subject => format!("{name} takes no subject: write ${{{name}(…)}}"),
        Some(_) => format!("{name} needs a subject: write ${{attribute:{name}(…)}}"),
        None => {
            let lower: String = name.to_lowercase().chars().take(40).collect();
            let likeness = |known: &str| strsim::jaro_winkler(&lower, &known.to_lowercase());
            let nearest = (functions::all().iter().map(|function| function.name))
                .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
                .filter(|known| likeness(known) > 0.8);
            match nearest {
                Some(known) => format!("there is no function {name}; did you mean {known}?"),
                None => format!("there is no function {name}"),
            }
        }
    };
    Err(ParseError { column, message })
}

pub(crate) fn call(function: &'static Function, column: usize, nodes: Vec<(usize, Node)>) -> Result<Call, ParseError> {
    if !function.arity.contains(&nodes.len()) {
        let message =
            format!("{} is given {} argument(s), but is written {}", function.name, nodes.len(), function.signature);
        return Err(ParseError { column, message });
    }
    let mut arguments = Vec::new();
    for (index, (column, node)) in nodes.into_iter().enumerate() {
        let literal = match &node {
            Node::Text(template) => template.as_literal(),
            _ => None,
        };
        let compiled = (function.compiler(index).zip(literal))
            .map(|(compile, text)| compile(text))
            .transpose()
            .map_err(|message| ParseError { column, message })?;
        arguments.push(Argument { node, compiled, last_compiled: Mutex::new(None) });
    }
    Ok(Call { column, function, arguments, is_null_handled: false })
}

pub(crate) fn chain(column: usize, subject: Subject, mut calls: Vec<Call>) -> Result<Chain, ParseError> {
    mark_handled_nulls(&mut calls);
    let mut current = match &subject {
        Subject::Call(call) => call.function.returns,
        _ => Type::Text,
    };
    for Call { column, function, .. } in &calls {
        let wanted = function.subject.unwrap_or(Type::Text);
        if !current.converts_to(wanted) {
            let message = format!("{} needs {}, but is given {}", function.name, wanted.name(), current.name());
            return Err(ParseError { column: *column, message });
        }
        current = function.returns;
    }
    let subject = match subject {
        Subject::Call(select) => match select.function.body {
            Body::Select(fold, _) => many(select, fold, &calls, current)?,
            _ => Subject::Call(select),
        },
        other => other,
    };
    Ok(Chain { column, subject, calls })
}

/// Finds where several values become one.
fn many(select: Call, fold: Fold, calls: &[Call], result: Type) -> Result<Subject, ParseError> {
    let reducer = calls.iter().enumerate().find_map(|(index, call)| match call.function.body {
        Body::Reduce(fold) => Some((index, fold)),
        _ => None,
    });
    let (mapped, fold) = match reducer {
        Some(reducer) if fold == Fold::All => reducer,
        None if result == Type::Bool => (calls.len(), fold),
        _ => {
            let others = if fold == Fold::All { ", or with join or count" } else { "" };
            let message = format!(
                "{} gives several values: end with a test such as equals{others}. \
                 To go on from the answer, wrap it: ${{literal(${{…}}):ifElse(…)}}",
                select.function.name
            );
            return Err(ParseError { column: select.column, message });
        }
    };
    Ok(Subject::Many { select, mapped, fold })
}

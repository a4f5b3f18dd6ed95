//! A JSON Schema or a Jolt specification: JSON with comments, in the flow or in a file of its own.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use leat_expr::Expression;
use leat_sdk::{Error, FlowFile, Result, Setup};
use leat_worker::{Program, Task};
use parking_lot::Mutex;
use serde_json::Value;

use crate::json::{self, Quoting};

/// `T` is compiled from an option, such as a draft, and the JSON.
pub struct Definition<T, O> {
    origin: Origin,
    option: O,
    last: Mutex<Option<(Version, Arc<Program<T>>)>>,
}

enum Origin {
    Text,
    File(PathBuf),
    Attributes(Expression),
}

#[derive(PartialEq)]
enum Version {
    Only,
    Modified(SystemTime, u64),
    Text(String),
}

impl<T: Task<Source = (O, String)>, O: Clone> Definition<T, O> {
    /// Plain text that is not a JSON object or array is the path of a file.
    pub fn new(source: &Expression, setup: &Setup, option: O) -> Result<Self> {
        let mut definition = Definition { origin: Origin::Text, option, last: Mutex::new(None) };
        match source.as_literal() {
            None => definition.origin = Origin::Attributes(source.clone()),
            Some(text) if without_comments(text).trim_start().starts_with(['{', '[']) => {
                definition.last = Mutex::new(Some((Version::Only, definition.compiled(text)?)));
            }
            Some(path) => definition.origin = Origin::File(setup.path(path.trim())),
        }
        Ok(definition)
    }

    fn compiled(&self, text: &str) -> Result<Arc<Program<T>>> {
        Program::new(&(self.option.clone(), text.to_owned())).map(Arc::new)
    }

    /// Compiles again only when the file or the attributes have changed. A faulty file is no fault
    /// of the FlowFile, which waits for it to be mended.
    pub fn get(&self, flowfile: &FlowFile) -> Result<Arc<Program<T>>> {
        let faulty =
            |path: &PathBuf, cause: String| Error::fault(format!("{} cannot be used: {cause}", path.display()));
        let version = match &self.origin {
            Origin::Text => Version::Only,
            Origin::Attributes(expression) => Version::Text(fill_in(expression, flowfile)?),
            Origin::File(path) => (path.metadata())
                .and_then(|file| Ok(Version::Modified(file.modified()?, file.len())))
                .map_err(|error| faulty(path, error.to_string()))?,
        };
        let mut last = self.last.lock();
        let compiled = match (&*last, &version, &self.origin) {
            (Some((known, compiled)), ..) if *known == version => return Ok(compiled.clone()),
            (_, Version::Text(text), _) => self.compiled(text).map_err(|error| match error {
                Error::Data(cause) => {
                    Error::data(format!("With this FlowFile's attributes, the specification cannot be used: {cause}"))
                }
                fault => fault,
            })?,
            (.., Origin::File(path)) => {
                let bytes = std::fs::read(path).map_err(|error| faulty(path, error.to_string()))?;
                let compiled = json::text(&bytes).and_then(|text| self.compiled(&text));
                compiled.map_err(|cause| faulty(path, cause.to_string()))?
            }
            _ => unreachable!("plain text is compiled in `new`"),
        };
        *last = Some((version, compiled.clone()));
        Ok(compiled)
    }
}

pub fn parse(text: &str) -> Result<Value, String> {
    without_comments(text).parse().map_err(|error| format!("it is not valid JSON: {error}"))
}

/// A result that lands inside a JSON string is escaped, so that it cannot end that string.
fn fill_in(expression: &Expression, flowfile: &FlowFile) -> Result<String> {
    let mut results = Vec::new();
    let outline = expression.evaluate_escaped(flowfile, |result| {
        results.push(result.to_owned());
        "\0".into()
    })?;
    let mut filled = String::new();
    let mut quoting = Quoting::default();
    let mut results = results.into_iter();
    for c in without_comments(&outline).chars() {
        quoting.advance(c);
        match (c == '\0').then(|| results.next()).flatten() {
            None => filled.push(c),
            Some(result) if quoting.in_string => filled.push_str(&leat_expr::codec::escape_json(&result)),
            Some(result) => filled.push_str(&result),
        }
    }
    Ok(filled)
}

/// Blanks `//` and `/* */` comments, so that positions in errors stay true.
fn without_comments(text: &str) -> String {
    let mut out = String::new();
    let mut quoting = Quoting::default();
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        let comment = match rest.get(..2).filter(|_| !quoting.in_string) {
            Some("//") => Some(rest.find('\n').unwrap_or(rest.len())),
            Some("/*") => Some(rest[2..].find("*/").map_or(rest.len(), |end| end + 4)),
            _ => None,
        };
        match comment {
            Some(length) => out.extend(rest[..length].chars().map(|c| if matches!(c, '\n' | '\0') { c } else { ' ' })),
            None => {
                quoting.advance(c);
                out.push(c);
            }
        }
        rest = &rest[comment.unwrap_or(c.len_utf8())..];
    }
    out
}

//! What happens where a function needs a number, and is given text that is none.

use crate::functions::{self, Body};
use crate::tree::Call;
use crate::value::Type;

/// The functions that test for null, or replace it.
const NULL_HANDLERS: [&str; 5] = ["replaceNull", "replaceEmpty", "isNull", "notNull", "isEmpty"];
/// Functions of text, and of JsonPath, whose result also depends on [`InvalidNumber`].
const OTHER_READERS: [&str; 8] = ["padLeft", "padRight", "evaluateELString", "sum", "avg", "stddev", "min", "max"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InvalidNumber {
    #[default]
    Fail,
    /// As in NiFi: arithmetic gives null, and a comparison false.
    Null,
}

impl InvalidNumber {
    /// Whether the choice can bear on this text. It need not compile, as when it still holds parameters.
    pub fn matters_to(source: &str) -> bool {
        let is_called = |name: &str| source.split(name).skip(1).any(|after| after.trim_start().starts_with('('));
        let of_numbers = functions::all().iter().filter(|function| function.subject == Some(Type::Number));
        source.contains("${") && of_numbers.map(|function| function.name).chain(OTHER_READERS).any(is_called)
    }
}

/// Finds the calls whose null a later call handles, as in `toNumber():replaceNull(0)`.
pub(crate) fn mark_handled_nulls(calls: &mut [Call]) {
    let mut is_handled = false;
    for call in calls.iter_mut().rev() {
        let function = call.function;
        if NULL_HANDLERS.contains(&function.name) {
            is_handled = true;
        } else if function.returns == Type::Bool || matches!(function.body, Body::Reduce(_)) {
            // These swallow a null, so that no later call sees it.
            is_handled = false;
        }
        call.is_null_handled = is_handled && function.subject == Some(Type::Number);
    }
}

use std::cmp::Ordering;

use super::Filter;
use super::evaluate::Scope;
use crate::{Error, Result, Value, is_number_with_comma};

#[derive(Clone, Copy)]
pub(super) enum Test {
    Equal,
    NotEqual,
    Order(fn(Ordering) -> bool),
    Text(fn(&str, &str) -> bool),
    Regex { whole: bool },
    Empty { trimmed: bool },
}

impl Test {
    /// Longer ones come before those that they start with.
    pub const OPERATORS: [(&str, Self); 6] = [
        ("<=", Self::Order(Ordering::is_le)),
        (">=", Self::Order(Ordering::is_ge)),
        ("!=", Self::NotEqual),
        ("<", Self::Order(Ordering::is_lt)),
        (">", Self::Order(Ordering::is_gt)),
        ("=", Self::Equal),
    ];

    /// A filter function, and how many arguments it takes.
    pub fn named(name: &str) -> Option<(Self, usize)> {
        Some(match name {
            "contains" => (Self::Text(|text, part| text.contains(part)), 2),
            "startsWith" => (Self::Text(|text, part| text.starts_with(part)), 2),
            "endsWith" => (Self::Text(|text, part| text.ends_with(part)), 2),
            "matchesRegex" => (Self::Regex { whole: true }, 2),
            "containsRegex" => (Self::Regex { whole: false }, 2),
            "isEmpty" => (Self::Empty { trimmed: false }, 1),
            "isBlank" => (Self::Empty { trimmed: true }, 1),
            _ => return None,
        })
    }
}

impl Filter {
    /// Whether each value of the subject passes.
    pub fn verdicts(&self, scope: Scope) -> Result<Vec<bool>> {
        let operand = self.operand.as_ref().map(|node| scope.first(node)).transpose()?.flatten();
        // As in SQL, a comparison with null is neither true nor false.
        if operand.is_none() && matches!(self.test, Test::Equal | Test::NotEqual | Test::Order(_)) {
            return Ok(Vec::new());
        }
        let operand = operand.unwrap_or_default();
        (scope.evaluate(&self.subject)?.iter())
            .map(|subject| Ok(self.passes(&subject.value(), &operand)? != self.negated))
            .collect()
    }

    fn passes(&self, subject: &Value, operand: &Value) -> Result<bool> {
        Ok(match self.test {
            Test::Empty { trimmed: true } => subject.to_text().trim().is_empty(),
            Test::Empty { trimmed: false } => subject.to_text().is_empty(),
            _ if subject.is_null() || operand.is_null() => false,
            Test::Equal => equal(subject, operand),
            Test::NotEqual => !equal(subject, operand),
            Test::Order(_) if subject.as_str().is_some_and(is_number_with_comma) => {
                let cause = "is compared as a number, and is not one; set the CSV reader's `decimal_separator`";
                return Err(Error::data(format!("{} {cause}", subject.describe())));
            }
            Test::Order(accepts) => (subject.to_number().zip(operand.to_number()))
                .and_then(|(left, right)| left.compare_numbers(&right))
                .is_some_and(accepts),
            Test::Text(accepts) => accepts(&subject.to_text(), &operand.to_text()),
            Test::Regex { whole } => {
                let regex = self.prepared.regex(&operand.to_text())?;
                let text = subject.to_text();
                (if whole { regex.matches(&text) } else { regex.is_match(&text) }).map_err(Error::data)?
            }
        })
    }
}

/// Text equals any other scalar that is spelled the same, since CSV cannot tell them apart.
fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Text(text), other) | (other, Value::Text(text)) => *text == other.to_text(),
        _ => left.compare_numbers(right).map_or_else(|| left == right, Ordering::is_eq),
    }
}

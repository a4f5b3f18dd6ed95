//! What to look for, where `${…}` may be part of it.

use std::borrow::Cow;

use leat_expr::{Attributes, Expression, Regex, RegexError, regex};
use leat_sdk::{Error, FlowFile, Result};
use parking_lot::Mutex;

/// A regular expression in which the value of each `${…}` matches only itself.
pub enum Search {
    Fixed(Regex),
    Varying { source: Expression, flags: &'static str, last: Mutex<Option<Regex>> },
}

impl Search {
    /// `flags` are inline ones, such as `(?i)`.
    pub fn new(source: &Expression, flags: &'static str) -> Result<Self, RegexError> {
        Ok(match source.as_literal() {
            Some(pattern) => Self::Fixed(Regex::new(&format!("{flags}{pattern}"))?),
            None => Self::Varying { source: source.clone(), flags, last: Mutex::default() },
        })
    }

    pub fn regex_for(&self, flowfile: &FlowFile) -> Result<Cow<'_, Regex>> {
        let (source, flags, last) = match self {
            Self::Fixed(regex) => return Ok(Cow::Borrowed(regex)),
            Self::Varying { source, flags, last } => (source, flags, last),
        };
        let pattern = source.evaluate_escaped(flowfile, regex::quote)?;
        if pattern.replace(&regex::quote(""), "").is_empty() {
            return Err(nothing_to_search_for(source));
        }
        let pattern = format!("{flags}{pattern}");
        let cached = last.lock().clone().filter(|regex| regex.as_str() == pattern);
        let regex = cached.map_or_else(|| Regex::new(&pattern), Ok)?;
        *last.lock() = Some(regex.clone());
        Ok(Cow::Owned(regex))
    }
}

/// Empty text is found everywhere, which is never what a missing attribute meant.
pub fn nothing_to_search_for(source: &Expression) -> Error {
    Error::data(format!("`{source}` is empty for this FlowFile, so there is nothing to search for."))
}

/// A FlowFile's attributes, behind values that exist only while a line or a match is in hand.
pub struct Scoped<'a, F> {
    pub flowfile: &'a FlowFile,
    pub local: F,
}

impl<'a, F: Fn(&str) -> Option<Cow<'a, str>>> Attributes for Scoped<'a, F> {
    fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        (self.local)(name).or_else(|| self.flowfile.get(name))
    }

    fn for_each(&self, visit: &mut dyn FnMut(&str, &str)) {
        self.flowfile.for_each(visit);
    }
}

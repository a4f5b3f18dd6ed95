//! The keys of a specification, and how they match those of a document.

use std::cell::Cell;
use std::cmp::Reverse;
use std::rc::Rc;

use serde_json::Value;

use super::Result;

/// Each character that no backslash escapes, with its offset.
pub fn unescaped(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut escaped = false;
    text.char_indices().filter(move |&(_, c)| {
        let counts = !escaped && c != '\\';
        escaped = !escaped && c == '\\';
        counts
    })
}

pub fn has(text: &str, wanted: char) -> bool {
    unescaped(text).any(|(_, c)| c == wanted)
}

/// Splits at each `separator` that is not escaped.
pub fn split(text: &str, separator: char) -> Vec<&str> {
    let ends = unescaped(text).filter(|&(_, c)| c == separator).map(|(at, _)| at).chain([text.len()]);
    let mut start = 0;
    ends.map(|end| &text[std::mem::replace(&mut start, end + 1)..end]).collect()
}

pub fn unescape(text: &str) -> String {
    let mut chars = text.chars();
    std::iter::from_fn(|| chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) })).collect()
}

/// A key in which each `*` stands for one character or more. It holds the text between the stars.
#[derive(Clone)]
pub struct Glob(Vec<String>);

impl Glob {
    pub fn new(text: &str) -> Glob {
        Glob(split(text, '*').into_iter().map(unescape).collect())
    }

    pub fn as_literal(&self) -> Option<&str> {
        (self.0.len() == 1).then(|| self.0[0].as_str())
    }

    /// Whether it is a lone `*`, which matches every key, even an empty one.
    pub fn is_any(&self) -> bool {
        self.0 == ["", ""]
    }

    /// The more particular of two is tried first: the one with more stars, then the longer.
    pub fn rank(&self) -> impl Ord + use<> {
        let text = self.0.join("*");
        (self.0.len() > 1, self.is_any(), Reverse(self.0.len().min(4)), Reverse(text.len()), text)
    }

    /// The key, then what each star stands for.
    pub fn captures(&self, key: &str) -> Option<Vec<String>> {
        let mut rest = key.strip_prefix(&self.0[0])?;
        let Some((last, middle)) = self.0[1..].split_last().filter(|_| !self.is_any()) else {
            return (rest.is_empty() || self.is_any()).then(|| vec![key.into(), key.into()]);
        };
        let mut captures = vec![key.to_owned()];
        rest = rest.strip_suffix(last)?;
        for part in middle {
            let first = rest.chars().next()?.len_utf8();
            let end = first + rest[first..].find(part)?;
            captures.push(rest[..end].into());
            rest = &rest[end + part.len()..];
        }
        captures.push(rest.into());
        (!rest.is_empty()).then_some(captures)
    }

    pub fn matches(&self, key: &str) -> bool {
        self.captures(key).is_some()
    }
}

/// One step on the way from the root to the value in hand.
pub struct Level<'v> {
    pub value: &'v Value,
    pub matched: Rc<Matched>,
}

pub struct Matched {
    /// The key, then what each star stood for.
    pub keys: Vec<String>,
    /// How many of this level's children have matched so far.
    pub count: Cell<usize>,
}

impl Matched {
    pub fn new(keys: Vec<String>) -> Rc<Matched> {
        Rc::new(Matched { keys, count: Cell::new(0) })
    }
}

impl<'v> Level<'v> {
    /// Jolt has the document on two levels, and specifications count on it.
    pub fn roots(document: &'v Value) -> Vec<Level<'v>> {
        (0..2).map(|_| Level { value: document, matched: Matched::new(vec!["root".into()]) }).collect()
    }

    pub fn up<'l>(levels: &'l [Level<'v>], by: usize) -> Result<&'l Level<'v>> {
        levels
            .iter()
            .rev()
            .nth(by)
            .ok_or_else(|| format!("a reference goes {by} levels up, which is above the document"))
    }
}

//! Follows a path through a document.

use std::borrow::Cow;
use std::cell::Cell;

use serde_json::Value;

use super::{JsonPathError, Path, Step};
use crate::InvalidNumber;
use crate::error::excerpt;

/// Bounds a path such as `$..*..*..*`, whose matches multiply.
const MAX_VISITS: usize = 50_000_000;

type Found<'v> = Result<Vec<&'v Value>, JsonPathError>;

pub(super) struct Search<'v> {
    root: &'v Value,
    visits: Cell<usize>,
    invalid_number: InvalidNumber,
}

fn children(value: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain(value.as_array().into_iter().flatten())
}

fn size(value: &Value) -> usize {
    1 + value.as_str().map_or(0, |text| text.len() / 64) + children(value).map(size).sum::<usize>()
}

/// A negative index counts from the end.
pub(super) fn position(index: i64, length: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + length as i64 } else { index }).ok()
}

impl<'v> Search<'v> {
    pub fn new(root: &'v Value) -> Self {
        Search { root, visits: Cell::new(0), invalid_number: InvalidNumber::Null }
    }

    pub fn with_invalid_number(self, invalid_number: InvalidNumber) -> Self {
        Search { invalid_number, ..self }
    }

    fn visit(&self, count: usize) -> Result<(), JsonPathError> {
        self.visits.set(self.visits.get() + count);
        if self.visits.get() > MAX_VISITS {
            return Err(JsonPathError(format!("the JsonPath visits more than {MAX_VISITS} values; narrow it")));
        }
        Ok(())
    }

    pub fn read(&self, path: &Path, current: &'v Value) -> Result<Option<Cow<'v, Value>>, JsonPathError> {
        let start = if path.relative { current } else { self.root };
        let (steps, picked) = match path.steps.split_last() {
            Some((Step::Names(names), before)) if names.len() > 1 => (before, Some(names)),
            _ => (&path.steps[..], None),
        };
        let (definite, rest) = steps.split_at(path.definite_steps().min(steps.len()));
        let Some(anchor) = self.select(definite, start)?.pop() else {
            return Ok(None);
        };
        let mut matches = Vec::new();
        for value in self.select(rest, anchor)? {
            if !rest.is_empty() {
                self.visit(size(value))?;
            }
            match (picked, value) {
                (None, _) => matches.push(Cow::Borrowed(value)),
                (Some(names), Value::Object(fields)) => {
                    let kept = names.iter().filter_map(|name| Some((name.clone(), fields.get(name)?.clone())));
                    let kept: serde_json::Map<_, _> = kept.collect();
                    if !kept.is_empty() || rest.is_empty() {
                        matches.push(Cow::Owned(kept.into()));
                    }
                }
                _ => {}
            }
        }
        let result = match rest {
            [] => matches.pop(),
            _ => Some(Cow::Owned(matches.into_iter().map(Cow::into_owned).collect())),
        };
        let Some(function) = path.function else { return Ok(result) };
        let Some(value) = result else { return Ok(None) };
        if self.invalid_number == InvalidNumber::Fail
            && let Some(text) = function.skipped_text(&value)
        {
            return Err(JsonPathError(format!(
                "{} is text in the JSON, and would be left out of the result; make it a number, \
                 or set `invalid_number` to \"null\"",
                excerpt(text)
            )));
        }
        Ok(function.apply(&value, rest.is_empty()).map(Cow::Owned))
    }

    pub fn select(&self, steps: &[Step], start: &'v Value) -> Found<'v> {
        let mut current = vec![start];
        let mut descended = false;
        for step in steps {
            let mut next = Vec::new();
            for value in current {
                let before = next.len();
                self.step(step, value, descended, &mut next)?;
                self.visit(1 + next.len() - before)?;
            }
            descended = matches!(step, Step::Descend);
            current = next;
        }
        Ok(current)
    }

    fn step(
        &self,
        step: &Step,
        value: &'v Value,
        descended: bool,
        out: &mut Vec<&'v Value>,
    ) -> Result<(), JsonPathError> {
        match (step, value) {
            (Step::Names(names), _) => out.extend(names.iter().filter_map(|name| value.get(name))),
            (Step::Wildcard, _) => out.extend(children(value)),
            (Step::Indexes(indexes), Value::Array(items)) => {
                out.extend(indexes.iter().filter_map(|&index| items.get(position(index, items.len())?)));
            }
            (Step::Slice(start, end), Value::Array(items)) => {
                let bound = |index| position(index, items.len()).unwrap_or(0).min(items.len());
                let range = start.map_or(0, bound)..end.map_or(items.len(), bound);
                out.extend(items.get(range).unwrap_or_default());
            }
            (Step::Filter(filter), _) => {
                // After `..` the items of an array come by in their own turn.
                let candidates = match value {
                    Value::Array(items) if !descended => items,
                    _ => std::slice::from_ref(value),
                };
                for candidate in candidates {
                    self.visit(1)?;
                    if filter.accepts(self, candidate)? {
                        out.push(candidate);
                    }
                }
            }
            (Step::Descend, _) => {
                let mut pending = vec![value];
                while let Some(value) = pending.pop() {
                    out.push(value);
                    pending.extend(children(value).rev());
                }
            }
            _ => {}
        }
        Ok(())
    }
}

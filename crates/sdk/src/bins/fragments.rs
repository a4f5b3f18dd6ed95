//! The attributes by which the parts of a split find each other.

use super::MAX_ENTRIES;
use crate::{Error, FlowFile, Result};

const IDENTIFIER: &str = "fragment.identifier";
const INDEX: &str = "fragment.index";
const COUNT: &str = "fragment.count";
pub const ATTRIBUTES: [&str; 3] = [IDENTIFIER, INDEX, COUNT];
const MAX_GAPS_NAMED: usize = 20;

pub fn identifier(flowfile: &FlowFile) -> Result<String> {
    flowfile.attribute(IDENTIFIER).map(String::from).ok_or_else(|| missing(IDENTIFIER))
}

pub fn index(flowfile: &FlowFile) -> Result<u64> {
    number(flowfile, INDEX)?.ok_or_else(|| missing(INDEX))
}

/// It is enough that one fragment has it.
pub fn count(flowfile: &FlowFile) -> Result<Option<u64>> {
    match number(flowfile, COUNT)? {
        Some(count) if count > MAX_ENTRIES => Err(Error::data(format!(
            "It is one of {count} fragments, and at most {MAX_ENTRIES} can be joined. Split in two stages."
        ))),
        count => Ok(count),
    }
}

/// Why these fragments, which are distinct and in order, do not make a whole.
pub fn shortfall(fragments: &[FlowFile], expected: Option<u64>) -> Option<String> {
    let first = fragments.first()?;
    let whole = first.attribute("segment.original.filename").or(first.attribute(IDENTIFIER)).unwrap_or_default();
    let came = fragments.len() as u64;
    let Some(expected) = expected else {
        return Some(format!("None of the {came} fragments of {whole} has a `{COUNT}`."));
    };
    if came >= expected {
        return (came > expected).then(|| format!("{came} fragments of {whole} came, and `{COUNT}` is {expected}."));
    }
    let indexes: Vec<_> = fragments.iter().filter_map(|fragment| index(fragment).ok()).collect();
    Some(format!("Only {came} of the {expected} fragments of {whole} came. Missing: {}.", gaps(&indexes, expected)))
}

/// Some splits number from 0 and some from 1, which shows only if the first or the last has come.
fn gaps(indexes: &[u64], expected: u64) -> String {
    let has = |index: u64| indexes.binary_search(&index).is_ok();
    let mut runs: Vec<(u64, u64)> = Vec::new();
    for index in (1..expected).filter(|index| !has(*index)) {
        match runs.last_mut() {
            Some((_, last)) if *last + 1 == index => *last = index,
            _ => runs.push((index, index)),
        }
    }
    let name =
        |(first, last): &(u64, u64)| if first == last { first.to_string() } else { format!("{first} to {last}") };
    let mut names: Vec<_> = runs.iter().take(MAX_GAPS_NAMED).map(name).collect();
    if runs.len() > MAX_GAPS_NAMED {
        names.push("and more".into());
    } else if !has(0) && !has(expected) {
        names.push(format!("the first (0) or the last ({expected})"));
    }
    names.join(", ")
}

fn number(flowfile: &FlowFile, name: &str) -> Result<Option<u64>> {
    let parse =
        |text: &str| text.parse().map_err(|_| Error::data(format!("`{name}` is `{text}`, not a whole number.")));
    flowfile.attribute(name).map(|text| parse(text.trim())).transpose()
}

fn missing(name: &str) -> Error {
    Error::data(format!("It has no `{name}`, so it is not a fragment. Only the output of a split can be defragmented."))
}

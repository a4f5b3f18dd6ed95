//! Readable ids in place of NiFi's.

use std::collections::{HashMap, HashSet};

use leat_flow::Flow;
use serde_json::Value;

use crate::fields::Fields;

const LONGEST: usize = 40;

#[derive(Default)]
pub struct Ids {
    /// Within which table each is taken.
    taken: HashSet<(&'static str, String)>,
    last_numbers: HashMap<(&'static str, String), u32>,
    /// With the group that holds each. Two copies of a versioned group have the same ids inside.
    by_nifi_id: HashMap<(String, Option<String>), String>,
    /// The first of each, for a reference that does not keep to its groups.
    anywhere: HashMap<String, String>,
    /// The group that is being converted and those around it, innermost first.
    within: Vec<Option<String>>,
}

impl Ids {
    pub fn fresh(&mut self, table: &'static str, stem: String) -> String {
        let mut id = stem.clone();
        let number = self.last_numbers.entry((table, stem.clone())).or_insert(1);
        while !self.taken.insert((table, id.clone())) {
            *number += 1;
            id = format!("{stem}-{number}");
        }
        id
    }

    /// An id after the part's name, by which NiFi's ids for it can be looked up from then on.
    pub fn assign(&mut self, table: &'static str, part: &Value, otherwise: &str) -> String {
        let stem = [part.text("name").unwrap_or_default(), otherwise].into_iter().map(slug).find(|id| !id.is_empty());
        let id = self.fresh(table, stem.unwrap_or("part".into()));
        self.alias(part, &id);
        id
    }

    pub fn alias(&mut self, part: &Value, id: &str) {
        for known in ["identifier", "instanceIdentifier"].into_iter().filter_map(|key| part.text(key)) {
            self.by_nifi_id.insert((known.into(), self.within.first().cloned().flatten()), id.into());
            self.anywhere.entry(known.into()).or_insert(id.into());
        }
    }

    pub fn enter(&mut self, group: &Option<String>, flow: &Flow) {
        let around = group.iter().flat_map(|group| flow.ancestors(group)).map(String::from);
        self.within = group.iter().cloned().chain(around).map(Some).chain([None]).collect();
    }

    pub fn of(&self, nifi_id: &str) -> Option<&String> {
        let near = self.within.iter().find_map(|group| self.by_nifi_id.get(&(nifi_id.into(), group.clone())));
        near.or(self.anywhere.get(nifi_id))
    }

    /// What a wire ends at, which may be a port of a group within this one.
    pub fn of_end(&self, end: &Value) -> Option<&String> {
        let id = end.text("id")?;
        let group = end.text("groupId").and_then(|group| self.of(group));
        let there = group.and_then(|group| self.by_nifi_id.get(&(id.into(), Some(group.clone()))));
        there.or_else(|| self.of(id)).or_else(|| self.of(end.text("instanceIdentifier")?))
    }
}

/// `PutFile for EU` gives `put-file-for-eu`.
pub fn slug(name: &str) -> String {
    let mut spaced = String::new();
    let mut last = ' ';
    for letter in name.chars().take(4 * LONGEST) {
        spaced.extend((letter.is_uppercase() && (last.is_lowercase() || last.is_ascii_digit())).then_some(' '));
        spaced.extend(letter.to_lowercase());
        last = letter;
    }
    let mut id = String::new();
    for word in spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if !id.is_empty() && id.len() + word.len() >= LONGEST {
            break;
        }
        id.extend([if id.is_empty() { "" } else { "-" }, word]);
    }
    id
}

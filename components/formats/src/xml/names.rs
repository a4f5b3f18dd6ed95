//! Gives each part of an element a field of its own, though several may have one local name.

use std::collections::{HashMap, HashSet};

use compact_str::{CompactString, format_compact};

/// In the order in which they have a claim to a name.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    #[default]
    Element,
    Attribute,
    /// The text of an element that has other parts too.
    Text,
    /// An attribute of the element around all records.
    RootAttribute,
    /// The name of the record's own element.
    RecordName,
}

/// What a field is made from.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    pub kind: Kind,
    /// The name of the field, unless another has a better claim to it.
    pub name: CompactString,
    /// Numbers the namespaces of one document.
    pub namespace: usize,
    /// The first prefix that the document used for the namespace.
    pub prefix: CompactString,
}

impl Origin {
    pub fn new(kind: Kind, name: impl Into<CompactString>) -> Self {
        Self { kind, name: name.into(), ..Self::default() }
    }

    /// The name that tells it from its namesakes.
    pub fn qualified(&self) -> CompactString {
        let Self { name, prefix, .. } = self;
        match self.kind {
            _ if !prefix.is_empty() => format_compact!("{prefix}_{name}"),
            Kind::Element => name.clone(),
            Kind::Attribute | Kind::RootAttribute => format_compact!("attr_{name}"),
            Kind::Text => format_compact!("{name}_text"),
            Kind::RecordName => format_compact!("{name}_name"),
        }
    }
}

/// A distinct name for each of the distinct `origins`.
pub fn field_names(origins: &[&Origin]) -> Vec<CompactString> {
    let mut namesakes: HashMap<&str, Vec<usize>> = HashMap::new();
    for (at, origin) in origins.iter().enumerate() {
        namesakes.entry(&origin.name).or_default().push(at);
    }
    let keeps_name = |at: usize| {
        let rivals = &namesakes[origins[at].name.as_str()];
        let unprefixed = rivals.iter().filter(|rival| origins[**rival].prefix.is_empty());
        rivals.len() == 1 || unprefixed.min_by_key(|rival| origins[**rival].kind) == Some(&at)
    };
    let mut taken: HashSet<CompactString> = namesakes.keys().map(|name| (*name).into()).collect();
    let mut names = Vec::new();
    for (at, origin) in origins.iter().enumerate() {
        if keeps_name(at) {
            names.push(origin.name.clone());
            continue;
        }
        let mut name = origin.qualified();
        let mut number = 1;
        while !taken.insert(name.clone()) {
            number += 1;
            name = format_compact!("{}_{number}", origin.qualified());
        }
        names.push(name);
    }
    names
}

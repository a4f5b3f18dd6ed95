//! A query, made ready for the events of one store at one moment.

use super::query::{Term, matches_glob};
use super::summary::filename_hash;
use super::{Query, RecordedEvent, Summary};
use crate::FlowFileId;

/// The default matches every event.
#[derive(Default)]
pub struct Search<'a> {
    terms: &'a [Term],
    /// The events of any of these FlowFiles, or those that made FlowFiles from any of `parents`.
    flowfiles: Option<Vec<u64>>,
    parents: Option<Vec<u64>>,
    now: i64,
}

impl Query {
    pub fn search(&self, store: u64, now: i64) -> Search<'_> {
        let mut search = Search { terms: &self.0, now, ..Search::default() };
        for term in &self.0 {
            let (slot, uuid) = match term {
                Term::FlowFile(uuid) => (&mut search.flowfiles, uuid),
                Term::Parent(uuid) => (&mut search.parents, uuid),
                _ => continue,
            };
            let number = FlowFileId::from_uuid(store, uuid).map(|id| id.number);
            let agrees = |number: &u64| slot.as_ref().is_none_or(|earlier| earlier.contains(number));
            *slot = Some(number.filter(agrees).into_iter().collect());
        }
        search
    }
}

impl Search<'_> {
    /// The events of any of these FlowFiles.
    pub fn of_flowfiles(numbers: Vec<u64>) -> Self {
        Self { flowfiles: Some(numbers), ..Self::default() }
    }

    /// The events that made FlowFiles from any of these.
    pub fn of_children(parents: Vec<u64>) -> Self {
        Self { parents: Some(parents), ..Self::default() }
    }

    pub fn matches(&self, recorded: &RecordedEvent) -> bool {
        let (event, flowfile) = (&recorded.event, &recorded.event.flowfile);
        self.has_numbers(|number| number == flowfile.id.number, |number| event.parents.contains(&number))
            && self.terms.iter().all(|term| match term {
                Term::Kinds(kinds) => kinds.contains(&event.kind),
                Term::Component(pattern) => matches_glob(pattern, &recorded.component),
                Term::Size { bytes, side, or_equal } => {
                    flowfile.size().cmp(bytes) == *side || (*or_equal && flowfile.size() == *bytes)
                }
                Term::Attribute { name, pattern } => {
                    flowfile.attribute(name).is_some_and(|value| matches_glob(pattern, &value))
                }
                Term::FilenameContains(part) => {
                    flowfile.attributes.get("filename").is_some_and(|name| name.to_lowercase().contains(part))
                }
                _ => self.is_in_time(term, (event.time, event.time)),
            })
    }

    pub(crate) fn may_match(&self, summary: &Summary) -> bool {
        self.has_numbers(|number| summary.flowfiles.contains(number), |number| summary.parents.contains(number))
            && self.filename_hash().is_none_or(|hash| summary.filenames.contains(&hash))
            && self.terms.iter().all(|term| match term {
                Term::Kinds(kinds) => kinds.iter().any(|kind| summary.kinds >> *kind as u64 & 1 == 1),
                Term::Component(pattern) => summary.components.iter().any(|id| matches_glob(pattern, id)),
                _ => summary.times.is_none_or(|times| self.is_in_time(term, times)),
            })
    }

    /// If it asks for one name exactly.
    pub(crate) fn filename_hash(&self) -> Option<u32> {
        self.terms.iter().find_map(|term| match term {
            Term::Attribute { name, pattern } if name == "filename" && !pattern.contains('*') => {
                Some(filename_hash(pattern))
            }
            _ => None,
        })
    }

    fn has_numbers(&self, is_own: impl Fn(u64) -> bool, is_parent: impl Fn(u64) -> bool) -> bool {
        self.flowfiles.as_ref().is_none_or(|numbers| numbers.iter().copied().any(is_own))
            && self.parents.as_ref().is_none_or(|numbers| numbers.iter().copied().any(is_parent))
    }

    /// True for a term that is not about time.
    fn is_in_time(&self, term: &Term, (first, last): (i64, i64)) -> bool {
        match term {
            Term::Last { millis } => last >= self.now.saturating_sub(*millis),
            Term::After(time) => last >= *time,
            Term::Before(time) => first < *time,
            _ => true,
        }
    }
}

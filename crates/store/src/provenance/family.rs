//! A set of FlowFiles that grows while the history is read, so that one pass can follow a whole family.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::{Event, Summary};

/// By number.
#[derive(Default)]
pub struct FamilyFilter {
    /// Their own events are wanted.
    members: RefCell<BTreeSet<u64>>,
    /// Their own events are wanted, and those that made FlowFiles from them.
    parents: RefCell<BTreeSet<u64>>,
}

impl FamilyFilter {
    pub fn new(members: impl IntoIterator<Item = u64>, parents: impl IntoIterator<Item = u64>) -> Self {
        Self { members: BTreeSet::from_iter(members).into(), parents: BTreeSet::from_iter(parents).into() }
    }

    pub fn add_member(&self, number: u64) {
        self.members.borrow_mut().insert(number);
    }

    pub fn remove_member(&self, number: u64) {
        self.members.borrow_mut().remove(&number);
    }

    pub fn has_members(&self) -> bool {
        !self.members.borrow().is_empty()
    }

    pub fn add_parent(&self, number: u64) {
        self.parents.borrow_mut().insert(number);
    }

    /// Whether the event's FlowFile is one of the parents, or is made from one. If so, it is one from now on.
    pub fn add_if_descendant(&self, event: &Event) -> bool {
        let number = event.flowfile.id.number;
        let mut parents = self.parents.borrow_mut();
        if event.parents.iter().any(|parent| parents.contains(parent)) {
            parents.insert(number);
        }
        parents.contains(&number)
    }

    pub(super) fn matches(&self, event: &Event) -> bool {
        let number = event.flowfile.id.number;
        let parents = self.parents.borrow();
        self.members.borrow().contains(&number)
            || parents.contains(&number)
            || event.parents.iter().any(|parent| parents.contains(parent))
    }

    pub(super) fn may_match(&self, summary: &Summary) -> bool {
        let parents = self.parents.borrow();
        summary.flowfiles.meets(&self.members.borrow())
            || summary.flowfiles.meets(&parents)
            || summary.parents.meets(&parents)
    }
}

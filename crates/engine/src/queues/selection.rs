//! The FlowFiles that a user was shown, so that a confirmation acts on those and on no later ones.

use leat_flow::{Load, QueueRef};
use leat_store::{Entry, Store};

use super::{loads, parts_of};
use crate::error::Result;

/// FlowFiles by their number, which unlike a ticket stays the same from one queue to the next.
#[derive(Debug, Default)]
pub struct Selection {
    /// Sorted.
    numbers: Vec<u64>,
    /// Of the queues that held any.
    pub loads: Vec<(QueueRef, Load)>,
}

impl Selection {
    /// What these queues hold that is not in `known`.
    pub(crate) fn beyond(store: &Store, queues: &[QueueRef], known: &Self) -> Result<Self> {
        let filled = loads(store);
        let mut selection = Self::default();
        for queue in queues.iter().filter(|queue| filled.contains_key(queue)) {
            let mut load = Load::default();
            for part in parts_of(store, queue) {
                store.survey(&part, |entry| {
                    if !known.has(entry) {
                        load += entry.load();
                        selection.numbers.push(entry.flowfile.id.number);
                    }
                })?;
            }
            if load.flowfiles > 0 {
                selection.loads.push((queue.clone(), load));
            }
        }
        selection.numbers.sort_unstable();
        Ok(selection)
    }

    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    pub(crate) fn has(&self, entry: &Entry) -> bool {
        self.numbers.binary_search(&entry.flowfile.id.number).is_ok()
    }
}

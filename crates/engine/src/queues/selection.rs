//! The FlowFiles that a user was shown, so that a confirmation acts on those and on no later ones.

use std::sync::Arc;

use leat_flow::{Load, QueueRef};
use leat_store::Entry;

use crate::Engine;
use crate::error::Result;

/// FlowFiles by their number, which unlike a ticket stays the same from one queue to the next.
#[derive(Debug, Default)]
pub struct Selection {
    /// Sorted.
    numbers: Vec<u64>,
    /// Of the queues that held any.
    pub loads: Vec<(QueueRef, Load)>,
}

/// The FlowFiles of a queue to act on. Those in a processor's hands are always left out.
#[derive(Clone, Debug)]
pub enum Which {
    All,
    Ticket(String),
    Among(Arc<Selection>),
}

impl From<Option<&str>> for Which {
    fn from(ticket: Option<&str>) -> Self {
        ticket.map_or(Self::All, |ticket| Self::Ticket(ticket.into()))
    }
}

impl Selection {
    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    pub(crate) fn has(&self, entry: &Entry) -> bool {
        self.numbers.binary_search(&entry.flowfile.id.number).is_ok()
    }
}

impl Engine {
    /// All that these queues hold now. Blocks.
    pub fn select(&self, queues: &[QueueRef]) -> Result<Selection> {
        self.select_beyond(queues, &Selection::default())
    }

    /// What these queues hold that is not in `known`. Blocks.
    pub fn select_beyond(&self, queues: &[QueueRef], known: &Selection) -> Result<Selection> {
        let mut selection = Selection::default();
        for queue in self.holding_data(queues) {
            let mut load = Load::default();
            for part in self.core.parts_of(&queue) {
                self.core.store.survey(&part, |entry| {
                    if !known.has(entry) {
                        load += entry.load();
                        selection.numbers.push(entry.flowfile.id.number);
                    }
                })?;
            }
            if load.flowfiles > 0 {
                selection.loads.push((queue, load));
            }
        }
        selection.numbers.sort_unstable();
        Ok(selection)
    }

    /// Those of the queues that are not empty.
    pub fn holding_data(&self, queues: &[QueueRef]) -> Vec<QueueRef> {
        let loads = self.core.loads();
        queues.iter().filter(|queue| loads.contains_key(queue)).cloned().collect()
    }
}

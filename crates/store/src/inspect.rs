//! Looking at queues and state without taking anything.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

use leat_flow::Load;

use crate::error::Result;
use crate::folder::Folder;
use crate::ledger::{Ledger, StateTable};
use crate::log::{self, Op, Scope};
use crate::queue::{Entry, Order, Page, Queue, QueueName, QueueSummary};
use crate::{Disk, Lsn, Store, StoredFlowFile};

pub struct QueueSnapshot {
    pub total: Load,
    /// Those in memory, in the order in which they would be taken.
    pub flowfiles: Vec<StoredFlowFile>,
    /// Whether none is swapped out.
    pub is_complete: bool,
}

impl Store {
    pub fn summary(&self, queue: &str) -> QueueSummary {
        self.ledger().queues.get(queue).map(|queue| queue.summary().shifted(-self.clock_offset())).unwrap_or_default()
    }

    /// The queues that hold something and whose names begin with `prefix`, by name.
    pub fn summaries(&self, prefix: &str) -> Vec<(QueueName, QueueSummary)> {
        let shift = -self.clock_offset();
        self.ledger().queues_under(prefix).map(|(name, queue)| (name.clone(), queue.summary().shifted(shift))).collect()
    }

    /// What those queues hold together.
    pub fn load_under(&self, prefix: &str) -> Load {
        self.ledger().load_under(prefix)
    }

    /// Each queue's size and what it has in memory, all at one instant.
    pub fn snapshots(&self, queues: &[QueueName]) -> Vec<QueueSnapshot> {
        let ledger = self.ledger();
        let snapshot = |queue: &Queue| {
            let mut resident: Vec<_> = queue.resident.values().map(|slot| &slot.entry).collect();
            resident.sort_by_cached_key(|entry| (entry.not_before, queue.order.place(entry)));
            let flowfiles = resident.into_iter().map(|entry| entry.flowfile.clone()).collect();
            QueueSnapshot { total: queue.load, flowfiles, is_complete: queue.pages.is_empty() }
        };
        let empty = || QueueSnapshot { total: Load::default(), flowfiles: Vec::new(), is_complete: true };
        queues.iter().map(|name| ledger.queues.get(name).map_or_else(empty, snapshot)).collect()
    }

    /// A stretch of a queue as it was at one instant, in the queue's order, with what is leased or
    /// penalised. Pages wholly before the stretch are not read if the order is first-in.
    pub fn list(&self, queue: &str, mut skip: u64, limit: usize) -> Result<Vec<Entry>> {
        let (order, mut loaded, mut pages) = {
            let ledger = self.ledger();
            let Some(queue) = ledger.queues.get(queue) else {
                return Ok(Vec::new());
            };
            let entries = queue.resident.values().map(|slot| (queue.order.place(&slot.entry), slot.entry.clone()));
            (
                queue.order.clone(),
                entries.collect::<BTreeMap<_, _>>(),
                queue.pages.values().cloned().collect::<Vec<_>>(),
            )
        };
        pages.sort_by(|a, b| b.first_in(&order).cmp(a.first_in(&order)));
        let mut listed = Vec::new();
        while listed.len() < limit {
            let next = loaded.keys().next();
            if let Some(page) = pages.pop_if(|page| next.is_none_or(|next| page.first_in(&order) < next)) {
                let after =
                    next.map(|(_, ticket)| *ticket).into_iter().chain(pages.last().map(|page| *page.tickets.start()));
                if page.load.flowfiles <= skip && is_wholly_before(&page, &order, after) {
                    skip -= page.load.flowfiles;
                } else {
                    loaded.extend(
                        page.read(self.folder())?.entries.into_iter().map(|entry| (order.place(&entry), entry)),
                    );
                    // Pages in another order overlap, and what cannot be reached need not be kept.
                    while loaded.len() as u64 > skip + (limit - listed.len()) as u64 && loaded.pop_last().is_some() {}
                }
                continue;
            }
            let Some((_, entry)) = loaded.pop_first() else {
                break;
            };
            match skip.checked_sub(1) {
                Some(left) => skip = left,
                None => listed.push(entry),
            }
        }
        for entry in &mut listed {
            entry.shift_times(-self.clock_offset());
        }
        Ok(listed)
    }

    /// Shows `see` each entry of a queue, in no order. A page that is swapped in meanwhile may be missed.
    pub fn survey(&self, queue: &str, mut see: impl FnMut(&Entry)) -> Result<()> {
        let pages: Vec<_> = {
            let ledger = self.ledger();
            let Some(queue) = ledger.queues.get(queue) else { return Ok(()) };
            queue.resident.values().for_each(|slot| see(&slot.entry));
            queue.pages.values().cloned().collect()
        };
        for page in pages {
            page.read(self.folder())?.entries.iter().for_each(&mut see);
        }
        Ok(())
    }

    /// The committed state of one scope. Cheap, as long as it is not kept across commits.
    pub fn state(&self, scope: &str) -> StateTable {
        self.ledger().state.get(scope).cloned().unwrap_or_default()
    }

    /// The scopes that have any state and whose names begin with `prefix`.
    pub fn states(&self, prefix: &str) -> Vec<(Scope, StateTable)> {
        self.ledger().states_under(prefix)
    }

    /// Gives each scope that table for its whole state, in one commit.
    pub fn replace_states(&self, tables: &[(Scope, StateTable)]) -> Result<Lsn> {
        let mut ops = Vec::new();
        for (scope, table) in tables {
            ops.push(Op::ClearState(scope.clone()));
            if !table.is_empty() {
                let values = table.iter().map(|(key, value)| (key.clone(), Some(value.clone())));
                ops.push(Op::SetState(scope.clone(), values.collect()));
            }
        }
        self.commit(ops, Vec::new(), Vec::new(), |_| Ok(()))
    }

    pub fn clear_state(&self, scope: &Scope) -> Result<()> {
        self.sync_to(self.replace_states(&[(scope.clone(), StateTable::default())])?)
    }
}

fn is_wholly_before(page: &Page, order: &Order, mut tickets: impl Iterator<Item = u64>) -> bool {
    *order == Order::FirstIn && page.order == *order && tickets.all(|ticket| *page.tickets.end() < ticket)
}

/// The state and queues of a data folder, which another process may be using.
#[derive(Default)]
pub struct Glance(Ledger);

impl Glance {
    pub fn at(disk: Arc<dyn Disk>, folder: &Path) -> Result<Self> {
        Ok(Self(log::recover(&Folder::read(disk, folder)?)?.ledger))
    }

    pub fn state(&self, scope: &str) -> StateTable {
        self.0.state.get(scope).cloned().unwrap_or_default()
    }

    pub fn load_under(&self, prefix: &str) -> Load {
        self.0.load_under(prefix)
    }

    pub fn states(&self, prefix: &str) -> Vec<(Scope, StateTable)> {
        self.0.states_under(prefix)
    }

    /// The queues that hold something.
    pub fn queues(&self) -> Vec<QueueName> {
        self.0.queues_under("").map(|(name, _)| name.clone()).collect()
    }
}

impl Ledger {
    fn states_under(&self, prefix: &str) -> Vec<(Scope, StateTable)> {
        let from = self.state.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        let under = from.take_while(|(scope, _)| scope.starts_with(prefix)).filter(|(_, table)| !table.is_empty());
        under.map(|(scope, table)| (scope.clone(), table.clone())).collect()
    }

    fn queues_under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a QueueName, &'a Queue)> {
        let from = self.queues.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.take_while(move |(name, _)| name.starts_with(prefix)).filter(|(_, queue)| queue.load.flowfiles > 0)
    }

    fn load_under(&self, prefix: &str) -> Load {
        let mut load = Load::default();
        self.queues_under(prefix).for_each(|(_, queue)| load += queue.load);
        load
    }
}

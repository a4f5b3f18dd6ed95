//! One queue, in memory: the entries that are resident and the summaries of those on disk.
//!
//! When too many are resident, those whose turn is furthest off go to a page. A page comes back
//! when its first entry's turn has come. So the order is exact, whatever the prioritizer.

mod entry;
mod page;
mod resident;
mod turns;

use std::collections::BTreeMap;
use std::sync::Arc;

use leat_common::Load;

pub use entry::{Entry, Order};
pub(crate) use entry::{FRONT, Place, Rank};
pub(crate) use page::Page;
pub(crate) use resident::Slot;
use resident::{Resident, Standing};
use turns::Turns;

use crate::{Lsn, Tuning};

pub type QueueName = Arc<str>;

/// A queue keeps this many pages' worth of entries in memory.
const RESIDENT_PAGES: usize = 6;

#[derive(Default)]
pub(crate) struct Queue {
    pub order: Order,
    pub resident: Resident,
    pub pages: BTreeMap<u64, Arc<Page>>,
    pub load: Load,
    /// How many of its FlowFiles have external content.
    references: u64,
    turns: Turns,
    /// A lower bound on the resident entries' `entered_at`, so that expiry need not search.
    oldest_resident: Option<i64>,
}

/// What a queue holds, at a glance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QueueSummary {
    /// With what is leased.
    pub load: Load,
    pub references: u64,
    /// From when something can be taken: zero for at once, `None` if nothing waits.
    pub ready_at: Option<i64>,
    /// When the entry that has been here longest arrived.
    pub queued_at: Option<i64>,
    /// No entry's data entered the flow before this.
    pub entered_at: Option<i64>,
}

impl Queue {
    pub fn is_unused(&self) -> bool {
        self.resident.is_empty() && self.pages.is_empty() && self.order == Order::FirstIn
    }

    pub fn summary(&self) -> QueueSummary {
        let earliest = |resident: Option<i64>, of_page: fn(&Page) -> i64| {
            self.pages.values().map(|page| of_page(page)).chain(resident).min()
        };
        QueueSummary {
            load: self.load,
            references: self.references,
            ready_at: earliest(self.turns.ready_at(), |page| page.not_before),
            queued_at: earliest(self.resident.values().next().map(|slot| slot.entry.queued_at), |page| page.queued_at),
            entered_at: earliest(self.oldest_resident, |page| page.entered_at),
        }
    }

    pub fn set_order(&mut self, order: Order) {
        if order != self.order {
            self.turns.reorder(&order, &self.resident);
            self.order = order;
        }
    }

    /// None of their tickets may be resident.
    pub fn insert(&mut self, entries: Vec<Entry>, lsn: Lsn) {
        self.resident.extend(entries.into_iter().map(|entry| {
            let entered_at = entry.flowfile.entered_at;
            self.load += entry.load();
            self.references += u64::from(entry.flowfile.claim.external().is_some());
            self.oldest_resident = Some(self.oldest_resident.map_or(entered_at, |oldest| oldest.min(entered_at)));
            Slot { standing: self.turns.join(&self.order, &entry), entry, lsn }
        }));
    }

    pub fn remove(&mut self, ticket: u64) -> Option<Entry> {
        let slot = self.resident.remove(ticket)?;
        self.turns.leave(&self.order, &slot);
        self.load -= slot.entry.load();
        self.references -= u64::from(slot.entry.flowfile.claim.external().is_some());
        if self.resident.is_empty() {
            self.oldest_resident = None;
        }
        Some(slot.entry)
    }

    pub fn add_page(&mut self, page: Arc<Page>) {
        self.load += page.load;
        self.references += page.references();
        self.pages.insert(page.id, page);
    }

    pub fn remove_page(&mut self, id: u64) -> Option<Arc<Page>> {
        self.pages.remove(&id).inspect(|page| {
            self.load -= page.load;
            self.references -= page.references();
        })
    }

    /// `None` if it is not resident or is leased already.
    pub fn lease(&mut self, ticket: u64) -> Option<(Entry, Lsn)> {
        let slot = self.resident.get_mut(ticket).filter(|slot| !slot.is_leased())?;
        self.turns.leave(&self.order, slot);
        slot.standing = Standing::Leased;
        Some((slot.entry.clone(), slot.lsn))
    }

    /// Puts a leased entry back in its place, unless it has been removed or replaced since.
    pub fn release(&mut self, ticket: u64) {
        if let Some(slot) = self.resident.get_mut(ticket).filter(|slot| slot.is_leased()) {
            slot.standing = self.turns.join(&self.order, &slot.entry);
        }
    }

    /// The tickets whose turn it is, in order, while `wants` them; and the page that must come in
    /// before any more can.
    pub fn next_in_turn(&mut self, now: i64, mut wants: impl FnMut(&Entry) -> bool) -> (Vec<u64>, Option<Arc<Page>>) {
        self.turns.advance(now, &self.order, &mut self.resident);
        let due_pages = self.pages.values().filter(|page| page.not_before <= now);
        let page = due_pages.min_by_key(|page| page.first_in(&self.order));
        let barrier = page.map(|page| page.first_in(&self.order));
        let is_ahead = |entry: &Entry| barrier.is_none_or(|barrier| self.order.place(entry) < *barrier);
        let ready = self.turns.first_to_last(&self.order, &self.resident).map(|slot| &slot.entry);
        (ready.take_while(|entry| is_ahead(entry) && wants(entry)).map(|entry| entry.ticket).collect(), page.cloned())
    }

    /// The idle resident entries that entered the flow by `cutoff`.
    pub fn older_than(&mut self, cutoff: i64, limit: usize) -> Vec<u64> {
        let entered_at = |slot: &Slot| slot.entry.flowfile.entered_at;
        let idle = self.resident.values().filter(|slot| !slot.is_leased());
        let old = idle.filter(|slot| entered_at(slot) <= cutoff).map(|slot| slot.entry.ticket).take(limit).collect();
        self.oldest_resident = self.resident.values().map(entered_at).min();
        old
    }

    /// A page's worth of the entries whose turn is furthest off, if too many are resident.
    pub fn surplus(&self, tuning: &Tuning) -> Option<Vec<&Slot>> {
        let (idle, idle_weight) = self.turns.waiting();
        let crowded = idle > RESIDENT_PAGES * tuning.page_entries || idle_weight > RESIDENT_PAGES * tuning.page_weight;
        if !crowded || idle <= RESIDENT_PAGES {
            return None;
        }
        let mut weight = 0;
        let furthest = self.turns.furthest(&self.order, &self.resident);
        let slots = furthest.take(tuning.page_entries).take_while(|slot| {
            let fits = weight < tuning.page_weight;
            weight += slot.entry.weight();
            fits
        });
        let mut slots: Vec<_> = slots.collect();
        slots.reverse();
        Some(slots)
    }
}

//! One queue, in memory: the entries that are resident and the summaries of those on disk.
//!
//! When too many are resident, those whose turn is furthest off go to a page. A page comes back
//! when its first entry's turn has come. So the order is exact, whatever the prioritizer.

mod entry;
mod page;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use leat_model::Load;

pub use entry::{Entry, Order};
pub(crate) use entry::{FRONT, Place, Rank};
pub(crate) use page::Page;

use crate::{Lsn, Tuning};

pub type QueueName = Arc<str>;

/// A queue keeps this many pages' worth of entries in memory.
const RESIDENT_PAGES: usize = 6;

pub(crate) struct Slot {
    pub entry: Entry,
    /// The commit that put it here.
    pub lsn: Lsn,
    /// In the hands of some work. It stays here until that commits, so a checkpoint has it.
    pub leased: bool,
}

#[derive(Default)]
pub(crate) struct Queue {
    pub order: Order,
    /// Boxed, since the tree shifts its values each time that the first is taken.
    pub resident: BTreeMap<u64, Box<Slot>>,
    pub pages: BTreeMap<u64, Arc<Page>>,
    pub load: Load,
    /// How many of its FlowFiles have external content.
    references: u64,
    /// Between them, these two hold every resident entry that is not leased.
    ready: BTreeSet<Place>,
    penalized: BTreeSet<(i64, u64)>,
    idle_weight: usize,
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
        let resident_ready = if self.ready.is_empty() { self.penalized.first().map(|(at, _)| *at) } else { Some(0) };
        QueueSummary {
            load: self.load,
            references: self.references,
            ready_at: earliest(resident_ready, |page| page.not_before),
            queued_at: earliest(self.resident.values().next().map(|slot| slot.entry.queued_at), |page| page.queued_at),
            entered_at: earliest(self.oldest_resident, |page| page.entered_at),
        }
    }

    pub fn set_order(&mut self, order: Order) {
        if order != self.order {
            self.ready = self.ready.iter().map(|(_, ticket)| order.place(&self.resident[ticket].entry)).collect();
            self.order = order;
        }
    }

    pub fn insert(&mut self, entry: Entry, lsn: Lsn) {
        let (ticket, entered_at) = (entry.ticket, entry.flowfile.entered_at);
        self.load += entry.load();
        self.references += u64::from(entry.flowfile.claim.external().is_some());
        self.oldest_resident = Some(self.oldest_resident.map_or(entered_at, |oldest| oldest.min(entered_at)));
        self.index(&entry);
        self.resident.insert(ticket, Box::new(Slot { entry, lsn, leased: false }));
    }

    pub fn remove(&mut self, ticket: u64) -> Option<Entry> {
        let slot = self.resident.remove(&ticket)?;
        if !slot.leased {
            self.unindex(&slot.entry);
        }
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
        let slot = self.resident.get_mut(&ticket).filter(|slot| !slot.leased)?;
        slot.leased = true;
        let leased = (slot.entry.clone(), slot.lsn);
        self.unindex(&leased.0);
        Some(leased)
    }

    /// Puts a leased entry back in its place, unless it has been removed or replaced since.
    pub fn release(&mut self, ticket: u64) {
        if let Some(slot) = self.resident.get_mut(&ticket).filter(|slot| slot.leased) {
            slot.leased = false;
            let entry = slot.entry.clone();
            self.index(&entry);
        }
    }

    /// The tickets whose turn it is, in order; and the page that must come in before any more can.
    pub fn next_in_turn(&mut self, now: i64, limit: usize) -> (Vec<u64>, Option<Arc<Page>>) {
        while let Some((_, ticket)) = self.penalized.first().copied().filter(|(until, _)| *until <= now) {
            self.penalized.pop_first();
            self.ready.insert(self.order.place(&self.resident[&ticket].entry));
        }
        let due_pages = self.pages.values().filter(|page| page.not_before <= now);
        let page = due_pages.min_by_key(|page| page.first_in(&self.order));
        let barrier = page.map(|page| page.first_in(&self.order));
        let ahead = self.ready.iter().take_while(|place| barrier.is_none_or(|barrier| *place < barrier));
        (ahead.take(limit).map(|(_, ticket)| *ticket).collect(), page.cloned())
    }

    /// The idle resident entries that entered the flow by `cutoff`.
    pub fn older_than(&mut self, cutoff: i64, limit: usize) -> Vec<u64> {
        let entered_at = |slot: &Slot| slot.entry.flowfile.entered_at;
        let idle = self.resident.values().map(|slot| &**slot).filter(|slot| !slot.leased);
        let old = idle.filter(|slot| entered_at(slot) <= cutoff).map(|slot| slot.entry.ticket).take(limit).collect();
        self.oldest_resident = self.resident.values().map(|slot| entered_at(slot)).min();
        old
    }

    /// A page's worth of the entries whose turn is furthest off, if too many are resident.
    pub fn surplus(&self, tuning: &Tuning) -> Option<Vec<&Slot>> {
        let idle = self.ready.len() + self.penalized.len();
        let crowded =
            idle > RESIDENT_PAGES * tuning.page_entries || self.idle_weight > RESIDENT_PAGES * tuning.page_weight;
        if !crowded || idle <= RESIDENT_PAGES {
            return None;
        }
        // A page holds one kind only, so that one of penalised entries can rest until they are due.
        let tickets: Box<dyn Iterator<Item = &u64>> = match self.penalized.len() > self.ready.len() {
            true => Box::new(self.penalized.iter().rev().map(|(_, ticket)| ticket)),
            false => Box::new(self.ready.iter().rev().map(|(_, ticket)| ticket)),
        };
        let mut weight = 0;
        let slots = tickets.map(|ticket| &*self.resident[ticket]).take(tuning.page_entries).take_while(|slot| {
            let fits = weight < tuning.page_weight;
            weight += slot.entry.weight();
            fits
        });
        let mut slots: Vec<_> = slots.collect();
        slots.reverse();
        Some(slots)
    }

    fn index(&mut self, entry: &Entry) {
        self.idle_weight += entry.weight();
        match entry.not_before {
            0 => self.ready.insert(self.order.place(entry)),
            until => self.penalized.insert((until, entry.ticket)),
        };
    }

    fn unindex(&mut self, entry: &Entry) {
        self.idle_weight -= entry.weight();
        if !self.ready.remove(&self.order.place(entry)) {
            self.penalized.remove(&(entry.not_before, entry.ticket));
        }
    }
}

//! The counters from which FlowFiles, queue entries, slabs and leases get their numbers.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::log::Counters;

pub struct Ids {
    flowfile: AtomicU64,
    ticket: AtomicU64,
    slab: AtomicU64,
    /// Leases end with the process, so this one is not stored.
    lease: AtomicU64,
}

impl Ids {
    pub fn resume(Counters { flowfile, ticket, slab }: Counters) -> Self {
        Self { flowfile: flowfile.into(), ticket: ticket.into(), slab: slab.into(), lease: 0.into() }
    }

    /// The first of so many in a row.
    #[inline]
    pub fn next_flowfiles(&self, count: u64) -> u64 {
        self.flowfile.fetch_add(count, Relaxed)
    }

    pub fn next_tickets(&self, count: u64) -> Range<u64> {
        let first = self.ticket.fetch_add(count, Relaxed);
        first..first + count
    }

    pub fn next_slab(&self) -> u64 {
        self.slab.fetch_add(1, Relaxed)
    }

    pub fn next_lease(&self) -> u64 {
        self.lease.fetch_add(1, Relaxed)
    }

    /// What a commit stores, so that no number is given out twice.
    pub fn counters(&self) -> Counters {
        Counters {
            flowfile: self.flowfile.load(Relaxed),
            ticket: self.ticket.load(Relaxed),
            slab: self.slab.load(Relaxed),
        }
    }
}

//! Which slabs there are, and who still needs each.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::disk::DiskFile;
use crate::{Claim, Lsn};

/// Idle slabs that are kept open for more content.
const POOL_SLABS: usize = 8;

pub struct SlabFile {
    pub id: u64,
    pub path: PathBuf,
    pub file: Arc<dyn DiskFile>,
    /// Whether its folder has been synced since it was created. Locked for the length of a sync,
    /// because the system reports a failure to only one of two that overlap.
    pub named_durably: Mutex<bool>,
    /// Written since the last sync began. It limits the work that is put off, and never excuses a sync.
    pub unsynced_bytes: AtomicU64,
}

/// Slabs that must be synced before a commit may be written.
#[derive(Default)]
pub struct Unsynced(BTreeMap<u64, Arc<SlabFile>>);

impl Unsynced {
    pub fn add(&mut self, slab: Arc<SlabFile>) {
        self.0.insert(slab.id, slab);
    }

    pub fn append(&mut self, mut other: Self) {
        while let Some(slab) = other.pop() {
            self.add(slab);
        }
    }

    pub fn pop(&mut self) -> Option<Arc<SlabFile>> {
        self.0.pop_first().map(|(_, slab)| slab)
    }

    pub fn bytes(&self) -> u64 {
        self.0.values().map(|slab| slab.unsynced_bytes.load(Relaxed)).sum()
    }
}

/// How many claims lie on a slab, and how many bytes they cover. Shared bytes count once for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SlabUse {
    pub claims: u64,
    pub bytes: u64,
}

impl SlabUse {
    pub fn of(claim: &Claim) -> Option<(u64, Self)> {
        match claim {
            Claim::Slab(range) => Some((range.slab, Self { claims: 1, bytes: range.size })),
            Claim::External(range) => Some((range.reference.number, Self { claims: 1, bytes: range.size })),
            _ => None,
        }
    }

    pub fn add(&mut self, other: Self) {
        self.claims += other.claims;
        self.bytes += other.bytes;
    }
}

#[derive(Default)]
pub struct Slab {
    /// `None` if claims name it and no folder holds it.
    pub path: Option<PathBuf>,
    pub size: u64,
    pub used: SlabUse,
    /// Held by open work, by the pool and by provenance that is not archived yet.
    pub pins: u32,
    /// The last commit that gave up a claim on it.
    pub released_at: Lsn,
    /// Compaction's note of when it first saw the present `released_at`.
    pub unchanged_since: Option<(Lsn, i64)>,
    pub damaged: bool,
}

impl Slab {
    /// Deleting it before its release is durable would leave a recovered queue without content.
    pub fn is_history(&self, durable: Lsn) -> bool {
        self.used.claims == 0 && self.pins == 0 && self.released_at <= durable
    }
}

#[derive(Default)]
pub struct Slabs {
    pub all: BTreeMap<u64, Slab>,
    /// Whether a reference has lost its last claim, if only for a moment, since this was last cleared.
    pub reference_ended: bool,
    /// With their lengths. Each holds a pin.
    pool: Vec<(Arc<SlabFile>, u64)>,
}

impl Slabs {
    pub fn claim(&mut self, (id, share): (u64, SlabUse)) {
        self.all.entry(id).or_default().used.add(share);
    }

    pub fn release(&mut self, (id, share): (u64, SlabUse), lsn: Lsn) {
        let slab = self.all.entry(id).or_default();
        slab.used.claims -= share.claims;
        slab.used.bytes -= share.bytes;
        slab.released_at = lsn;
        self.reference_ended |= slab.used.claims == 0 && super::is_reference(id);
    }

    pub fn pin(&mut self, id: u64) {
        self.all.entry(id).or_default().pins += 1;
    }

    pub fn unpin(&mut self, id: u64) {
        self.all.entry(id).or_default().pins -= 1;
    }

    /// Whether any queue entry or page claims that slab, or that reference.
    pub fn is_claimed(&self, id: u64) -> bool {
        self.all.get(&id).is_some_and(|slab| slab.used.claims > 0)
    }

    pub fn grew(&mut self, id: u64, size: u64) {
        self.all.entry(id).or_default().size = size;
    }

    /// The pool's pin passes to the caller.
    pub fn check_out(&mut self) -> Option<(Arc<SlabFile>, u64)> {
        self.pool.pop()
    }

    pub fn check_in(&mut self, slab: Arc<SlabFile>, size: u64) {
        if self.pool.len() < POOL_SLABS {
            self.pin(slab.id);
            self.pool.push((slab, size));
        }
    }

    /// Lets the idle slabs become history too.
    pub fn close_pool(&mut self) {
        while let Some((slab, _)) = self.pool.pop() {
            self.unpin(slab.id);
        }
    }
}

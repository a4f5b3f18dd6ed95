//! Moves the little that is still needed out of sparse slabs, so that one stuck FlowFile does not
//! keep the gigabytes around it on disk.

use std::collections::BTreeSet;
use std::io;

use crate::content::ContentIo;
use crate::error::Result;
use crate::log::Op;
use crate::queue::{Entry, Page, QueueName};
use crate::swap::{are_idle, has_page};
use crate::{Store, StoreError};

/// A slab is sparse when less than one part in this many is claimed.
const SPARSE_RATIO: u64 = 4;

/// Says whether there are sparse slabs to look at again later.
pub fn compact(store: &Store, short_of_room: bool) -> Result<bool> {
    let (stuck, any_sparse) = find_stuck_slabs(store, short_of_room);
    if stuck.is_empty() {
        return Ok(any_sparse);
    }
    let names: Vec<_> = store.ledger().queues.keys().cloned().collect();
    for name in names {
        unless_overtaken(compact_resident(store, &name, &stuck))?;
        let pages = store.ledger().pages_of(&name);
        for page in pages.iter().filter(|page| page.slabs.keys().any(|slab| stuck.contains(slab))) {
            unless_overtaken(compact_page(store, &name, page, &stuck))?;
        }
    }
    Ok(true)
}

/// A slab that is still losing claims is being worked through, and will be free without copying.
fn find_stuck_slabs(store: &Store, short_of_room: bool) -> (BTreeSet<u64>, bool) {
    let now = store.now();
    let tuning = store.tuning();
    let patience = if short_of_room { tuning.stuck_millis / 30 } else { tuning.stuck_millis };
    let mut stuck = BTreeSet::new();
    let mut waste = 0;
    for (id, slab) in &mut store.ledger().slabs.all {
        if slab.pins > 0 || slab.damaged || slab.used.claims == 0 || slab.used.bytes * SPARSE_RATIO >= slab.size {
            continue;
        }
        waste += slab.size - slab.used.bytes;
        let unchanged = slab.unchanged_since.filter(|(lsn, _)| *lsn == slab.released_at);
        let (_, since) = *slab.unchanged_since.insert(unchanged.unwrap_or((slab.released_at, now)));
        if now - since >= patience {
            stuck.insert(*id);
        }
    }
    // What compaction writes lands in a slab too, so some waste always remains.
    if waste > 2 * tuning.slab_bytes { (stuck, true) } else { (BTreeSet::new(), false) }
}

fn compact_resident(store: &Store, name: &QueueName, stuck: &BTreeSet<u64>) -> Result<()> {
    let (mut entries, seen): (Vec<_>, Vec<_>) = {
        let ledger = store.ledger();
        let slots = ledger.queues.get(name).into_iter().flat_map(|queue| queue.resident.values());
        let movable = slots.filter(|slot| !slot.is_leased() && lies_in(&slot.entry, stuck));
        movable.map(|slot| (slot.entry.clone(), (slot.entry.ticket, slot.lsn))).unzip()
    };
    if entries.is_empty() {
        return Ok(());
    }
    let content = ContentIo::new(store.clone());
    move_content(store, &content, &mut entries, stuck)?;
    let ops = vec![Op::Put(name.clone(), entries)];
    store.log().commit(ops, Vec::new(), content.prepare()?, |ledger| are_idle(ledger, name, &seen)).map(drop)
}

fn compact_page(store: &Store, name: &QueueName, page: &Page, stuck: &BTreeSet<u64>) -> Result<()> {
    let mut contents = page.read(store.folder())?;
    if !contents.damaged.is_empty() {
        // It is reported and set aside when its turn comes.
        for slab in page.slabs.keys() {
            give_up_on(store, *slab);
        }
        return Ok(());
    }
    let content = ContentIo::new(store.clone());
    move_content(store, &content, &mut contents.entries, stuck)?;
    let order = store.ledger().order_of(name);
    let moved = Page::write(&content, &order, &contents.entries)?;
    let ops = vec![Op::RemovePage(name.clone(), page.id), Op::AddPage(name.clone(), moved.into())];
    store.log().commit(ops, Vec::new(), content.prepare()?, |ledger| has_page(ledger, name, page)).map(drop)
}

fn move_content(store: &Store, content: &ContentIo, entries: &mut [Entry], stuck: &BTreeSet<u64>) -> Result<()> {
    for entry in entries.iter_mut().filter(|entry| lies_in(entry, stuck)) {
        let claim = &mut entry.flowfile.claim;
        let mut writer = content.writer();
        // The content I/O has the cause of any failure.
        let _ = io::copy(&mut content.reader(claim), &mut writer);
        match content.take_error() {
            None => *claim = writer.finish()?,
            Some((StoreError::Damaged(_) | StoreError::Evicted, _)) => {
                if let Some(range) = claim.range() {
                    give_up_on(store, range.slab);
                }
            }
            Some((error, _)) => return Err(error),
        }
    }
    Ok(())
}

fn give_up_on(store: &Store, slab: u64) {
    if let Some(slab) = store.ledger().slabs.all.get_mut(&slab) {
        slab.damaged = true;
    }
}

fn lies_in(entry: &Entry, slabs: &BTreeSet<u64>) -> bool {
    entry.flowfile.claim.range().is_some_and(|range| slabs.contains(&range.slab))
}

fn unless_overtaken(result: Result<()>) -> Result<()> {
    if result == Err(StoreError::Conflict) { Ok(()) } else { result }
}

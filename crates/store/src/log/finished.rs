//! The last way to make room, when the log does not fit and nothing else can be given up.
//!
//! Sinks have finished with a slab, but it may not go until that is durable, which takes room. An empty file takes none, so
//! `N.finished` in the log's folder stands for those commits: recovery removes every entry and page that claims slab N.
//! This is right only while the commits that are not durable add nothing, and all that they swapped in is finished.

use super::{Log, Op};
use crate::content::SlabUse;
use crate::error::Result;
use crate::folder::Folder;
use crate::ledger::Ledger;
use crate::queue::Queue;

const SUFFIX: &str = ".finished";

impl Log {
    /// Says whether a slab went.
    pub(super) fn give_up_finished_slab(&self) -> bool {
        let (id, slab) = {
            let mut ledger = self.parts.ledger.lock();
            let durable = self.parts.ledger.durable_lsn();
            let is_durable = |queue: &Queue| queue.resident.values().all(|slot| slot.lsn <= durable);
            if ledger.last_addition > durable || !ledger.queues.values().all(is_durable) {
                return false;
            }
            let finished = ledger.slabs.all.iter().find(|(_, slab)| slab.is_history(ledger.lsn) && slab.path.is_some());
            let Some(id) = finished.map(|(id, _)| *id) else { return false };
            // Out of the ledger first, so that nothing claims it anew.
            let Some(slab) = ledger.slabs.all.remove(&id) else { return false };
            (id, slab)
        };
        let folder = &self.parts.folder;
        let marked = folder
            .disk
            .create(&folder.generation_path(id, SUFFIX))
            .and_then(|_| folder.disk.sync_dir(&folder.log_dir()));
        marked.is_ok() && slab.path.is_some_and(|path| folder.disk.remove(&path).is_ok())
    }

    /// For when a checkpoint has taken in what the marks stood for.
    pub(super) fn remove_finished_marks(&self) {
        let folder = &self.parts.folder;
        for (id, _) in folder.numbered(&folder.log_dir(), SUFFIX).unwrap_or_default() {
            let _ = folder.disk.remove(&folder.generation_path(id, SUFFIX));
        }
    }
}

pub(super) fn remove_finished_entries(folder: &Folder, ledger: &mut Ledger) -> Result<()> {
    for (finished, _) in folder.numbered(&folder.log_dir(), SUFFIX)? {
        let mut ops = Vec::new();
        for (name, queue) in &ledger.queues {
            let entries = queue.resident.values().map(|slot| &slot.entry);
            let gone = entries.filter(|entry| SlabUse::of(&entry.flowfile.claim).is_some_and(|(id, _)| id == finished));
            ops.push(Op::Remove(name.clone(), gone.map(|entry| entry.ticket).collect()));
            let pages = queue.pages.values().filter(|page| page.slabs.contains_key(&finished));
            ops.extend(pages.map(|page| Op::RemovePage(name.clone(), page.id)));
        }
        ledger.apply(ops, ledger.lsn);
    }
    Ok(())
}

//! A commit: it is encoded, applied to the ledger, and left for the next sync.

use super::{Log, Op, Record};
use crate::content::Unsynced;
use crate::error::Result;
use crate::frame::{Header, MAX_PAYLOAD_BYTES, Payload};
use crate::ledger::Ledger;
use crate::provenance::EventBlock;
use crate::{Claim, Lsn, StoreError};

impl Log {
    /// Applies a commit and queues its frame for the log, if `allowed` agrees at that instant.
    /// The caller keeps the slabs pinned until this returns.
    pub fn commit(
        &self,
        ops: Vec<Op>,
        events: Vec<EventBlock>,
        unsynced: Unsynced,
        allowed: impl FnOnce(&Ledger) -> Result<()>,
    ) -> Result<Lsn> {
        let record = Record { events, counters: self.parts.ids.counters(), ops };
        let payload = Payload::new(record.encode());
        if payload.bytes.len() > MAX_PAYLOAD_BYTES {
            return Err(StoreError::TooLarge);
        }
        // Without a log, a long queue may have to be delivered to its end before any room is free.
        if self.is_far_ahead_of_disk() && !self.is_without_log() {
            self.sync()?;
        }
        let mut ledger = self.parts.ledger.lock();
        self.parts.health.check_running()?;
        allowed(&ledger)?;
        let events = record.events.iter().map(|block| block.count).sum();
        let header = Header { lsn: ledger.lsn + 1, synced: 0, first_event: ledger.next_event, events };
        let spilled = record.events.iter().map(|block| &block.bytes).filter(|claim| claim.range().is_some());
        ledger.pending.push(header, payload, unsynced, spilled.clone().map(Claim::size).sum());
        ledger.pin_events(spilled);
        ledger.next_event = header.end_event();
        ledger.apply(record.ops, header.lsn);
        drop(ledger);
        self.parts.signals.write.notify();
        Ok(header.lsn)
    }

    fn is_far_ahead_of_disk(&self) -> bool {
        let pending = &self.parts.ledger.lock().pending;
        pending.bytes > self.tuning.unsynced_bytes || pending.unsynced.bytes() > self.tuning.unsynced_content_bytes
    }
}

//! The handle on an open store, and the commit.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use leat_flow::{StorageSettings, StorageStatus};
use parking_lot::{Mutex, MutexGuard};

use crate::clock::ClockWatch;
use crate::content::{Cache, Session, SlabFile, Sources};
use crate::error::Result;
use crate::folder::{Folder, Lock};
use crate::frame::{Header, MAX_PAYLOAD_BYTES, Payload};
use crate::in_hand::Notes;
use crate::keeper::Alarms;
use crate::ledger::Ledger;
use crate::log::{self, Counters, LogWriter, Op, Opening, Record};
use crate::provenance::{EventBlock, History};
use crate::queue::{Order, QueueName};
use crate::{Claim, Clock, ContentReader, FlowFileId, Lsn, Options, StoreError, Tuning};

/// More than this says nothing new.
const MAX_DAMAGE_REPORTS: usize = 100;

#[derive(Clone)]
pub struct Store(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub folder: Arc<Folder>,
    lock: Mutex<Option<Lock>>,
    tuning: Tuning,
    clock: Clock,
    pub clock_watch: ClockWatch,
    pub notes: Notes,
    pub opening: Opening,
    /// Locked after `log`, never before it.
    ledger: Mutex<Ledger>,
    pub log: Mutex<LogWriter>,
    pub durable: AtomicU64,
    next_flowfile: AtomicU64,
    next_ticket: AtomicU64,
    next_slab: AtomicU64,
    pub next_lease: AtomicU64,
    /// The generation of the newest checkpoint. Locked while the next is made.
    pub checkpoint: Mutex<log::Checkpointed>,
    /// With the folders that take new content.
    pub settings: Mutex<(StorageSettings, Vec<PathBuf>)>,
    pub status: Mutex<StorageStatus>,
    halted: OnceLock<StoreError>,
    pub alarms: Alarms,
    pub sources: Sources,
    /// Locked before the ledger.
    pub cache: Cache,
}

impl Store {
    /// Recovers whatever is in the folder. Nothing happens in the background until [`Self::keep`].
    pub fn open(options: Options) -> Result<Self> {
        let (folder, lock) = Folder::claim(options.disk, &options.folder, options.new_id)?;
        let mut recovered = log::recover(&folder)?;
        log::find_slabs(&folder, &mut recovered)?;
        recovered.set_damage_aside(&folder);
        let Counters { flowfile, ticket, slab } = recovered.counters;
        let store = Self(Arc::new(Shared {
            settings: Mutex::new((StorageSettings::default(), folder.content_dirs()[..1].to_vec())),
            notes: Notes::read(&folder, ticket),
            opening: Opening::default(),
            clock_watch: ClockWatch::resume(&recovered.ledger),
            folder: Arc::new(folder),
            lock: Mutex::new(Some(lock)),
            tuning: options.tuning,
            clock: options.clock,
            durable: recovered.ledger.lsn.into(),
            ledger: Mutex::new(recovered.ledger),
            log: Mutex::new(LogWriter::after(recovered.last_generation)),
            next_flowfile: flowfile.into(),
            next_ticket: ticket.into(),
            next_slab: slab.into(),
            next_lease: 0.into(),
            checkpoint: Mutex::new(recovered.checkpointed),
            status: Mutex::default(),
            halted: OnceLock::new(),
            alarms: Alarms::default(),
            sources: Sources::default(),
            cache: Cache::default(),
        }));
        recovered.damage.into_iter().for_each(|damage| store.report_damage(damage.message));
        store.open_log()?;
        store.watch_clock();
        Ok(store)
    }

    /// Makes everything durable, refuses further commits and gives up the lock.
    pub fn close(&self) -> Result<()> {
        self.expect_end();
        // The checkpoint only makes the next start quicker.
        let synced = self.sync().inspect(|()| drop(self.checkpoint()));
        let _ = self.0.halted.set(StoreError::Terminated);
        self.0.lock.lock().take();
        synced
    }

    pub fn now(&self) -> i64 {
        (self.0.clock)()
    }

    pub fn new_flowfile_id(&self) -> FlowFileId {
        self.new_flowfile_ids(1)
    }

    /// The first of so many in a row.
    #[inline]
    pub fn new_flowfile_ids(&self, count: u64) -> FlowFileId {
        FlowFileId { store: self.id(), number: self.0.next_flowfile.fetch_add(count, Relaxed) }
    }

    /// Tells this data folder from every other.
    #[inline]
    pub fn id(&self) -> u64 {
        self.folder().id
    }

    /// The last commit, durable or not.
    pub fn lsn(&self) -> Lsn {
        self.ledger().lsn
    }

    pub fn durable_lsn(&self) -> Lsn {
        self.0.durable.load(std::sync::atomic::Ordering::Acquire)
    }

    /// The id that the next provenance event will get.
    pub fn next_event(&self) -> u64 {
        self.ledger().next_event
    }

    /// Not durable: it is part of the flow, and is set again at each start.
    pub fn set_order(&self, queue: &QueueName, order: Order) {
        self.ledger().change_queue(queue.clone(), |queue, _| queue.set_order(order));
    }

    pub fn read(&self, claim: &Claim) -> ContentReader {
        Session::new(self.clone()).reader(claim)
    }

    pub fn history(&self) -> History {
        History::of(self.0.folder.clone())
    }

    pub fn status(&self) -> StorageStatus {
        self.0.status.lock().clone()
    }

    /// Whether new data should stay outside for now.
    pub fn is_short_of_room(&self) -> bool {
        self.0.status.lock().paused.is_some()
    }

    pub fn report_damage(&self, message: String) {
        let damage = &mut self.0.status.lock().damage;
        if damage.len() < MAX_DAMAGE_REPORTS && !damage.contains(&message) {
            tracing::error!("{message}");
            damage.push(message);
        }
    }

    pub fn check_running(&self) -> Result<()> {
        self.0.halted.get().cloned().map_or(Ok(()), Err)
    }

    /// After a failed sync nobody knows what the disk holds, and a second try would be told
    /// that all is well. Only recovery can go on from there.
    pub(crate) fn halt_on_error<T>(&self, synced: std::io::Result<T>) -> Result<T> {
        synced.map_err(|cause| self.halt(StoreError::Failed(cause.to_string())))
    }

    /// Refuses all further commits. Gives the first cause that there was.
    pub(crate) fn halt(&self, cause: StoreError) -> StoreError {
        let error = self.0.halted.get_or_init(|| cause).clone();
        if self.0.status.lock().failed.replace(error.to_string()).is_none() {
            tracing::error!("{error}");
        }
        self.request_upkeep();
        error
    }

    pub(crate) fn folder(&self) -> &Folder {
        &self.0.folder
    }

    pub(crate) fn tuning(&self) -> &Tuning {
        &self.0.tuning
    }

    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.ledger.lock()
    }

    pub(crate) fn next_tickets(&self, count: u64) -> std::ops::Range<u64> {
        let first = self.0.next_ticket.fetch_add(count, Relaxed);
        first..first + count
    }

    pub(crate) fn next_slab_id(&self) -> u64 {
        self.0.next_slab.fetch_add(1, Relaxed)
    }

    pub(crate) fn counters(&self) -> Counters {
        let [flowfile, ticket, slab] =
            [&self.0.next_flowfile, &self.0.next_ticket, &self.0.next_slab].map(|next| next.load(Relaxed));
        Counters { flowfile, ticket, slab }
    }

    /// Applies a commit and queues its frame for the log, if `allowed` agrees at that instant.
    /// The caller keeps the slabs pinned until this returns.
    pub(crate) fn commit(
        &self,
        ops: Vec<Op>,
        events: Vec<EventBlock>,
        unsynced: Vec<Arc<SlabFile>>,
        allowed: impl FnOnce(&Ledger) -> Result<()>,
    ) -> Result<Lsn> {
        let record = Record { events, counters: self.counters(), ops };
        let payload = Payload::new(record.encode());
        if payload.bytes.len() > MAX_PAYLOAD_BYTES {
            return Err(StoreError::TooLarge);
        }
        // Without a log, a long queue may have to be delivered to its end before any room is free.
        if self.ledger().pending.bytes > self.tuning().unsynced_bytes && !self.is_without_log() {
            self.sync()?;
        }
        let mut ledger = self.ledger();
        self.check_running()?;
        allowed(&ledger)?;
        let events = record.events.iter().map(|block| block.count).sum();
        let header = Header { lsn: ledger.lsn + 1, synced: 0, first_event: ledger.next_event, events };
        let spilled = record.events.iter().map(|block| &block.bytes).filter(|claim| claim.range().is_some());
        ledger.pending.push(header, payload, unsynced, spilled.clone().map(Claim::size).sum());
        ledger.pin_events(spilled);
        ledger.next_event = header.end_event();
        ledger.apply(record.ops, header.lsn);
        drop(ledger);
        self.0.alarms.write.ring();
        Ok(header.lsn)
    }
}

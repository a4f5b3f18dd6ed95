//! One atomic piece of work against the store: what it took, and what it will change.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use leat_model::Load;

use crate::content::Session;
use crate::error::Result;
use crate::log::{Op, Scope};
use crate::provenance::{Event, EventBlock};
use crate::queue::{Entry, Page, QueueName};
use crate::{Claim, ContentReader, ContentWriter, Lsn, Store, StoreError, StoredFlowFile};

type StateKey = (Scope, String);

/// Dropping it rolls it back. It holds a bounded amount in memory, however much it produces.
pub struct Work {
    session: Session,
    lease: u64,
    component: Arc<str>,
    /// How many entries it has taken, and the newest commit that put one of them in its queue.
    taken: usize,
    depends_on: Lsn,
    changes: Vec<Change>,
    /// The changes from here on may go to disk; those before are behind a mark.
    spillable: usize,
    spillable_weight: usize,
    state: BTreeMap<StateKey, Option<String>>,
    /// What it saw of the committed state, which must still hold when it commits.
    state_seen: BTreeMap<StateKey, Option<String>>,
}

enum Change {
    Consume(QueueName, u64),
    Put(QueueName, Entry),
    Page(QueueName, Page),
    Event(Event),
    Events(EventBlock),
    /// With what this work had written there before, for undoing.
    State(StateKey, Option<Option<String>>),
}

/// A point to which work can be undone.
#[derive(Clone, Copy)]
pub struct Mark {
    changes: usize,
    taken: usize,
}

/// Ends a piece of work from outside, even while its thread is stuck.
pub struct Terminator {
    session: Session,
    lease: u64,
}

impl Terminator {
    pub fn terminate(&self) {
        self.session.close();
        self.session.store().ledger().end_lease(self.lease);
    }
}

impl Store {
    /// `component` is whom its provenance events name.
    pub fn begin(&self, component: Arc<str>) -> Work {
        let lease = self.0.next_lease.fetch_add(1, Relaxed);
        self.ledger().leases.insert(lease, Vec::new());
        Work {
            session: Session::new(self.clone()),
            lease,
            component,
            taken: 0,
            depends_on: 0,
            changes: Vec::new(),
            spillable: 0,
            spillable_weight: 0,
            state: BTreeMap::new(),
            state_seen: BTreeMap::new(),
        }
    }
}

impl Work {
    pub fn store(&self) -> &Store {
        self.session.store()
    }

    pub fn terminator(&self) -> Terminator {
        Terminator { session: self.session.clone(), lease: self.lease }
    }

    pub fn is_terminated(&self) -> bool {
        self.session.check_open().is_err()
    }

    /// Takes entries in the queue's order, until either limit is reached. They go back to their
    /// places unless they are consumed or replaced.
    pub fn take(&mut self, queue: &QueueName, limit: Load) -> Result<Vec<Entry>> {
        let taken = self.store().lease_next(self.lease, queue, limit);
        self.note_taken(taken)
    }

    /// Takes, in any order and penalised or not, entries whose data entered the flow by `cutoff`.
    pub fn take_older(&mut self, queue: &QueueName, cutoff: i64, limit: usize) -> Result<Vec<Entry>> {
        let taken = self.store().lease_older(self.lease, queue, cutoff, limit);
        self.note_taken(taken)
    }

    /// `None` if it has gone, or other work has it.
    pub fn take_ticket(&mut self, queue: &QueueName, ticket: u64) -> Result<Option<Entry>> {
        let taken = self.store().lease_ticket(self.lease, queue, ticket);
        Ok(self.note_taken(taken)?.pop())
    }

    fn note_taken(&mut self, taken: Result<Vec<(Entry, Lsn)>>) -> Result<Vec<Entry>> {
        let taken = taken?;
        self.taken += taken.len();
        // Most are consumed, make an event and are put somewhere.
        self.changes.reserve(3 * taken.len());
        self.depends_on = taken.iter().map(|(_, lsn)| *lsn).fold(self.depends_on, Lsn::max);
        Ok(taken.into_iter().map(|(entry, _)| entry).collect())
    }

    /// Waits until all that was taken is durable, as work must before the outside may see it.
    pub fn sync_taken(&self) -> Result<()> {
        self.store().sync_to(self.depends_on)
    }

    pub fn consume(&mut self, queue: &QueueName, ticket: u64) {
        self.changes.push(Change::Consume(queue.clone(), ticket));
    }

    /// Adds a FlowFile at the end of a queue. `not_before` is zero unless it is penalised.
    pub fn put(&mut self, queue: &QueueName, flowfile: StoredFlowFile, not_before: i64) -> Result<()> {
        let store = self.store();
        // The step's own event has just read the clock.
        let queued_at = match self.changes.last() {
            Some(Change::Event(event)) if event.flowfile.id == flowfile.id => event.time,
            _ => store.now(),
        };
        let entry = Entry { ticket: store.next_ticket(), flowfile, queued_at, not_before, attempts: 0 };
        self.put_entry(queue, entry)
    }

    /// Gives a taken entry back changed, in the place that it had.
    pub fn replace(&mut self, queue: &QueueName, entry: Entry) -> Result<()> {
        self.consume(queue, entry.ticket);
        self.put_entry(queue, entry)
    }

    fn put_entry(&mut self, queue: &QueueName, entry: Entry) -> Result<()> {
        self.spillable_weight += entry.weight();
        self.changes.push(Change::Put(queue.clone(), entry));
        self.spill_if_large()
    }

    pub fn record(&mut self, event: Event) -> Result<()> {
        // The events of one step stay in one block, where a reader can tell that they belong together.
        if !matches!(self.changes.last(), Some(Change::Event(last)) if last.flowfile.id == event.flowfile.id) {
            self.spill_if_large()?;
        }
        self.spillable_weight += event.flowfile.attributes.weight();
        self.changes.push(Change::Event(event));
        Ok(())
    }

    /// Lets content that may have become history be put in a queue again.
    pub fn reclaim(&self, claim: &Claim) -> Result<()> {
        self.session.pin(claim)
    }

    pub fn reader(&self, claim: &Claim) -> ContentReader {
        self.session.reader(claim)
    }

    pub fn writer(&self) -> ContentWriter {
        self.session.writer()
    }

    /// The first failure of the store under a reader or writer since the last call, with the claim
    /// if it was a read.
    pub fn take_trouble(&self) -> Option<(StoreError, Option<Claim>)> {
        self.session.take_trouble()
    }

    /// If another commit changes this key first, this work's commit ends in [`StoreError::Conflict`].
    pub fn state(&mut self, scope: &Scope, key: &str) -> Option<String> {
        let key = (scope.clone(), key.to_owned());
        if let Some(own) = self.state.get(&key) {
            return own.clone();
        }
        let committed = |(scope, key): &StateKey| self.session.store().ledger().state_value(scope, key).cloned();
        self.state_seen.entry(key).or_insert_with_key(committed).clone()
    }

    pub fn set_state(&mut self, scope: &Scope, key: &str, value: Option<&str>) {
        let key = (scope.clone(), key.to_owned());
        let before = self.state.insert(key.clone(), value.map(String::from));
        self.changes.push(Change::State(key, before));
    }

    /// Undoing to an earlier mark stays possible, until work is undone past it.
    pub fn mark(&mut self) -> Mark {
        (self.spillable, self.spillable_weight) = (self.changes.len(), 0);
        Mark { changes: self.changes.len(), taken: self.taken }
    }

    pub fn undo(&mut self, mark: Mark) {
        for change in self.changes.drain(mark.changes..).rev() {
            match change {
                Change::State(key, Some(before)) => drop(self.state.insert(key, before)),
                Change::State(key, None) => drop(self.state.remove(&key)),
                _ => {}
            }
        }
        if self.taken > mark.taken {
            let mut ledger = self.session.store().ledger();
            let since = ledger.leases.get_mut(&self.lease).map(|leased| leased.split_off(mark.taken));
            ledger.release(since.into_iter().flatten());
            self.taken = mark.taken;
        }
        self.mark();
    }

    /// Whether it has gathered enough that a batch should end here.
    pub fn is_large(&self) -> bool {
        self.changes.len() > self.store().tuning().page_entries
    }

    /// Whether committing would change nothing.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Other work sees the changes at once. They are durable after [`Store::sync_to`].
    pub fn commit(mut self) -> Result<Lsn> {
        let store = self.store().clone();
        if self.is_empty() {
            return Ok(self.depends_on);
        }
        let (ops, events) = self.gather();
        let grown: Vec<_> =
            ops.iter().filter_map(|op| if let Op::Put(queue, _) = op { Some(queue.clone()) } else { None }).collect();
        let lsn = store.commit(ops, events, self.session.prepare()?, |ledger| {
            let still_holds =
                |((scope, key), seen): (&StateKey, &Option<String>)| ledger.state_value(scope, key) == seen.as_ref();
            match (ledger.leases.contains_key(&self.lease), self.state_seen.iter().all(still_holds)) {
                (false, _) => Err(StoreError::Terminated),
                (_, false) => Err(StoreError::Conflict),
                _ => Ok(()),
            }
        })?;
        drop(self);
        grown.iter().for_each(|queue| store.swap_out_surplus(queue));
        Ok(lsn)
    }

    fn gather(&mut self) -> (Vec<Op>, Vec<EventBlock>) {
        let mut consumed = BTreeMap::<QueueName, Vec<u64>>::new();
        let mut put = BTreeMap::<QueueName, Vec<Entry>>::new();
        let event_count = self.changes.iter().filter(|change| matches!(change, Change::Event(_))).count();
        let (mut pages, mut blocks, mut events) = (Vec::new(), Vec::new(), Vec::with_capacity(event_count));
        for change in std::mem::take(&mut self.changes) {
            match change {
                Change::Consume(queue, ticket) => consumed.entry(queue).or_default().push(ticket),
                Change::Put(queue, entry) => {
                    put.entry(queue).or_insert_with(|| Vec::with_capacity(event_count.min(1000))).push(entry)
                }
                Change::Page(queue, page) => pages.push(Op::AddPage(queue, page.into())),
                Change::Event(event) => events.push(event),
                Change::Events(block) => {
                    blocks.extend(EventBlock::inline(&self.component, &std::mem::take(&mut events)));
                    blocks.push(block);
                }
                Change::State(..) => {}
            }
        }
        blocks.extend(EventBlock::inline(&self.component, &events));
        let mut state = BTreeMap::<Scope, Vec<_>>::new();
        for ((scope, key), value) in std::mem::take(&mut self.state) {
            state.entry(scope).or_default().push((key, value));
        }
        let ops = (consumed.into_iter().map(|(queue, tickets)| Op::Remove(queue, tickets)))
            .chain(put.into_iter().map(|(queue, entries)| Op::Put(queue, entries)))
            .chain(pages)
            .chain(state.into_iter().map(|(scope, values)| Op::SetState(scope, values)));
        (ops.collect(), blocks)
    }

    /// Turns what has gathered since the last mark into pages and blocks on disk.
    fn spill_if_large(&mut self) -> Result<()> {
        let tuning = self.store().tuning();
        // A FlowFile mostly comes with an event.
        if self.changes.len() - self.spillable < 2 * tuning.page_entries
            && self.spillable_weight < 2 * tuning.page_weight
        {
            return Ok(());
        }
        let mut put = BTreeMap::<(QueueName, bool), Vec<Entry>>::new();
        let mut events = Vec::new();
        for change in self.changes.split_off(self.spillable) {
            match change {
                Change::Put(queue, entry) => put.entry((queue, entry.not_before > 0)).or_default().push(entry),
                Change::Event(event) => events.push(event),
                other => self.changes.push(other),
            }
        }
        // If this fails the work has lost changes, so the session must refuse to commit it.
        let spilled = self.write_out(put, &events);
        self.mark();
        self.session.note_lost_write(spilled)
    }

    fn write_out(&mut self, put: BTreeMap<(QueueName, bool), Vec<Entry>>, events: &[Event]) -> Result<()> {
        for ((queue, _), entries) in put {
            let order = self.store().order_of(&queue);
            self.changes.push(Change::Page(queue, Page::write(&self.session, &order, &entries)?));
        }
        if !events.is_empty() {
            let bytes = self.session.write_all(&Event::encode_all(&self.component, events))?;
            self.changes.push(Change::Events(EventBlock { count: events.len() as u64, bytes }));
        }
        Ok(())
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        self.store().ledger().end_lease(self.lease);
    }
}

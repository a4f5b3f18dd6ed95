//! What users do to waiting data by hand, and expiry. These calls block.

use std::sync::Arc;

use leat_flow::{FlowFileView, Load, QueueListing, QueueRef, QueuedView, Secrets, Shape};
use leat_sdk::FAILURE_REASON;
use leat_sdk::host::names;
use leat_store::{Entry, Event, EventKind, Handle, Holder, QueueName, StoreError, StoredFlowFile, Work};

use crate::engine::Core;
use crate::error::Result;
use crate::node::Node;
use crate::{Engine, EngineError, Selection, Which};

const BATCH: usize = 2000;
/// FlowFiles that are in a processor's hands cannot be swept, and must not make the sweep spin.
const SWEEP_PAUSE_MILLIS: i64 = 100;

impl Engine {
    pub fn list_queue(&self, queue: &QueueRef, mut offset: u64, limit: usize) -> Result<QueueListing> {
        let mut listing = QueueListing { total: Load::default(), items: Vec::new() };
        let secrets = self.secrets();
        for name in self.core.parts_of(queue) {
            let load = self.core.store.summary(&name).load;
            listing.total += load;
            if offset < load.flowfiles && listing.items.len() < limit {
                listing.items.extend(
                    self.core
                        .store
                        .list(&name, offset, limit - listing.items.len())?
                        .iter()
                        .map(|entry| view(entry, &secrets)),
                );
            }
            offset = offset.saturating_sub(load.flowfiles);
        }
        Ok(listing)
    }

    /// Says how many.
    pub fn drop_queued(&self, queue: &QueueRef, which: impl Into<Which>) -> Result<u64> {
        self.take_out(queue, &which.into(), |work, flowfile| {
            record(work, EventKind::Drop, flowfile, "dropped by the user")
        })
    }

    /// Hands parked FlowFiles to their processor again, with their retries counted afresh.
    pub fn retry_parked(&self, processor: &str, which: impl Into<Which>) -> Result<u64> {
        let stage = self.core.stage(processor)?;
        if stage.shape == Shape::Source {
            return Err(EngineError::BadRequest(format!(
                "`{processor}` is a source, and takes no input. Move these to a connection instead."
            )));
        }
        self.take_out(&QueueRef::Parked(processor.into()), &which.into(), |work, mut flowfile| {
            flowfile.attributes.remove(FAILURE_REASON);
            record(work, EventKind::Route, flowfile.clone(), "retried by the user")?;
            work.put(&stage.again, flowfile, 0)
        })
    }

    pub fn move_queued(&self, queue: &QueueRef, which: impl Into<Which>, to_connection: &str) -> Result<u64> {
        let target = self.core.board.lock().links.get(to_connection).map(|link| link.queue.clone());
        let target =
            target.ok_or_else(|| EngineError::BadRequest(format!("There is no connection `{to_connection}`.")))?;
        let detail = format!("moved by the user to {to_connection}");
        self.take_out(queue, &which.into(), |work, flowfile| {
            record(work, EventKind::Route, flowfile.clone(), &detail)?;
            work.put(&target, flowfile, 0)
        })
    }

    fn take_out(
        &self,
        queue: &QueueRef,
        which: &Which,
        act: impl Fn(&mut Work, StoredFlowFile) -> Result<(), StoreError>,
    ) -> Result<u64> {
        let (core, store) = (&self.core, &self.core.store);
        let (QueueRef::Connection(component) | QueueRef::Parked(component) | QueueRef::Held(component)) = queue;
        let count = core.parts_of(queue).iter().try_fold(0, |count, name| {
            // No more than is there now, or a busy source would keep this going for ever.
            let present = store.summary(name).load.flowfiles;
            let taken = match which {
                Which::All => {
                    core.consume(component, name, present, |work, limit| take_some(work, name, limit), &act)?
                }
                Which::Ticket(text) => {
                    let ticket =
                        text.parse().map_err(|_| EngineError::BadRequest(format!("`{text}` is not a ticket.")))?;
                    let take = |work: &mut Work, _| Ok(work.take_ticket(name, ticket)?.into_iter().collect());
                    core.consume(component, name, 1, take, &act)?
                }
                Which::Among(selection) => core.consume_selected(component, name, selection, &act)?,
            };
            Ok::<_, EngineError>(count + taken)
        });
        self.after_hand_work()?;
        count
    }
}

impl Core {
    /// Starts a sweep if something in the node's inputs has expired. Otherwise says when it will.
    /// Data expires whether the processor runs or not.
    pub fn tend_expiry(self: &Arc<Self>, node: &mut Node, now: i64) -> Option<i64> {
        let deadlines = node
            .stage
            .inputs
            .iter()
            .filter_map(|link| Some(link.lifetime_millis()? + self.store.summary(&link.queue).entered_at?));
        let due = deadlines.min()?.max(node.sweep_after);
        if due > now {
            return Some(due).filter(|due| *due < i64::MAX);
        }
        node.sweep_after = i64::MAX;
        let (core, stage) = (self.clone(), node.stage.clone());
        self.runtime.spawn_blocking(move || {
            for (link, lifetime) in stage.inputs.iter().filter_map(|link| Some((link, link.lifetime_millis()?))) {
                let take = |work: &mut Work, limit| work.take_older(&link.queue, now - lifetime, limit);
                let expire = |work: &mut Work, flowfile| record(work, EventKind::Expire, flowfile, "");
                if let Err(error) = core.consume(&stage.id, &link.queue, u64::MAX, take, &expire) {
                    tracing::debug!("Expiry has to wait: {error}");
                }
            }
            let mut board = core.board.lock();
            board
                .nodes
                .get_mut(&stage.id)
                .into_iter()
                .for_each(|node| node.sweep_after = core.store.now() + SWEEP_PAUSE_MILLIS);
            stage.neighbours().chain([&*stage.id]).for_each(|id| board.consider(&core, id));
            board.wake_subscribers(&core, &[], true);
            core.announce();
        });
        None
    }

    /// In the queue's order, which may have later arrivals in front. Those are kept in hand until the end.
    fn consume_selected(
        &self,
        component: &str,
        queue: &QueueName,
        selection: &Selection,
        act: &impl Fn(&mut Work, StoredFlowFile) -> Result<(), StoreError>,
    ) -> Result<u64, StoreError> {
        let mut wanted = 0;
        self.store.survey(queue, |entry| wanted += u64::from(selection.has(entry)))?;
        let mut in_hand = self.store.begin(component.into());
        let mut passed_over = Vec::new();
        let take = |work: &mut Work, limit| {
            // The last batch has let go of these.
            for ticket in passed_over.drain(..) {
                in_hand.take_ticket(queue, ticket)?;
            }
            loop {
                let entries = take_some(work, queue, limit)?;
                let is_end = entries.is_empty();
                let (selected, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| selection.has(entry));
                passed_over.extend(others.iter().map(|entry| entry.ticket));
                if is_end || !selected.is_empty() {
                    return Ok(selected);
                }
            }
        };
        self.consume(component, queue, wanted, take, act)
    }

    /// Takes FlowFiles out of a queue in batches, each batch one commit.
    fn consume(
        &self,
        component: &str,
        queue: &QueueName,
        at_most: u64,
        mut take: impl FnMut(&mut Work, usize) -> Result<Vec<Entry>, StoreError>,
        act: &impl Fn(&mut Work, StoredFlowFile) -> Result<(), StoreError>,
    ) -> Result<u64, StoreError> {
        let mut count = 0;
        while count < at_most {
            let mut work = self.store.begin(component.into());
            let entries = take(&mut work, (at_most - count).min(BATCH as u64) as usize)?;
            if entries.is_empty() {
                break;
            }
            count += entries.len() as u64;
            for entry in entries {
                work.consume(queue, entry.ticket);
                act(&mut work, entry.flowfile)?;
            }
            work.commit()?;
            self.announce();
        }
        Ok(count)
    }

    pub fn parts_of(&self, queue: &QueueRef) -> Vec<QueueName> {
        let named = |prefix: &str| self.store.summaries(prefix).into_iter().map(|(name, _)| name);
        let mut parts = match queue {
            QueueRef::Connection(id) => vec![names::connection(id)],
            QueueRef::Parked(id) => vec![names::parked(id)],
            QueueRef::Held(id) => [names::again(id)].into_iter().chain(named(&names::held_prefix(id))).collect(),
        };
        let in_transit = names::IN_TRANSIT.into_iter().flat_map(named);
        parts.extend(in_transit.filter(|name| names::owner(name).as_ref() == Some(queue)));
        parts
    }
}

fn take_some(work: &mut Work, queue: &QueueName, count: usize) -> Result<Vec<Entry>, StoreError> {
    take_any(work, queue, Load { flowfiles: count as u64, bytes: u64::MAX })
}

/// Those that are due, and if there are none, those that are penalised.
pub fn take_any(work: &mut Work, queue: &QueueName, limit: Load) -> Result<Vec<Entry>, StoreError> {
    match work.take(queue, limit)? {
        due if due.is_empty() => work.take_older(queue, i64::MAX, limit.flowfiles as usize),
        due => Ok(due),
    }
}

pub fn record(work: &mut Work, kind: EventKind, flowfile: StoredFlowFile, detail: &str) -> Result<(), StoreError> {
    work.record(Event::new(kind, work.store().now(), flowfile, detail))
}

fn view(entry: &Entry, secrets: &Secrets) -> QueuedView {
    let (flowfile, mask) = (&entry.flowfile, entry.flowfile.mask(secrets));
    QueuedView {
        ticket: entry.ticket.to_string(),
        flowfile: FlowFileView {
            id: flowfile.id.uuid(),
            size: flowfile.size(),
            entered_at: flowfile.entered_at,
            attributes: flowfile.masked_attributes(&mask),
            content: Handle::new(&flowfile.claim, &mask, Holder::FlowFile(flowfile.id.number)).to_string(),
            reference: flowfile.claim.external().map(|range| mask.text(&range.reference.uri)),
        },
        penalized_until: Some(entry.not_before).filter(|until| *until > 0),
        attempts: entry.attempts,
    }
}

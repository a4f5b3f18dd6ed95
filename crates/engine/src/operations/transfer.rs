//! Handing FlowFiles from one node to another, once. These calls block.
//!
//! The sender sets a batch aside under an id, durably, and keeps it until the receiver says that it
//! has it durably. The receiver commits the id with the FlowFiles, and so knows a batch that comes again.
//! On the wire each FlowFile is a line of JSON and then its content.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read, Write};
use std::sync::atomic::Ordering::SeqCst;

use leat_flow::Load;
use leat_sdk::host::{Queue, QueueId, names};
use leat_sdk::{FAILURE_REASON, MAX_ATTRIBUTE_BYTES};
use leat_store::{Attributes, Entry, EventKind, FlowFileId, Scope, StoreError, StoredFlowFile, Work};
use serde::{Deserialize, Serialize};

use super::balance::{Lane, Rule};
use crate::engine::Engine;
use crate::error::{EngineError, Result};
use crate::queues::{record, take_any};
use crate::revision::is_exhausted;

const BATCH: Load = Load { flowfiles: 1000, bytes: 32 << 20 };
/// Escaping can make a character six times as long.
const MAX_LABEL_BYTES: u64 = 6 * MAX_ATTRIBUTE_BYTES as u64 + 1024;
const SENT: &str = "transfers/sent";
const TAKEN: &str = "transfers/taken";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    /// The node that sends it.
    pub from: String,
    pub queue: String,
    pub id: String,
    pub count: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    Send,
    /// It is durable here, under these uuids.
    Taken(Vec<String>),
    /// There is no room, or no such queue yet.
    Later,
    /// This node is being emptied.
    Never,
}

#[derive(Serialize, Deserialize)]
struct Label {
    attributes: BTreeMap<String, String>,
    size: u64,
    entered_at: i64,
    not_before: i64,
    from_provenance: bool,
    /// Earlier values that attributes were copied from, by which copies of a secret are masked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    origins: Vec<(String, String)>,
}

/// Dropping it keeps the batch for another try.
pub struct Shipment {
    pub manifest: Manifest,
    /// Whether no earlier try can have reached the other node.
    pub is_new: bool,
    /// Whether any other node would do as well.
    pub may_go_elsewhere: bool,
    work: Work,
    entries: Vec<Entry>,
    lane: Lane,
    engine: Engine,
}

impl Engine {
    /// The batch that is under way on this lane, or else the next.
    pub fn next_shipment(&self, own: &str, lane: &Lane) -> Result<Option<Shipment>> {
        let store = self.store();
        let slot = lane.sending();
        let scope = Scope::from(SENT);
        let is_new = store.summary(&slot).load.flowfiles == 0;
        if is_new {
            let mut work = store.begin("".into());
            let waiting = lane.waiting();
            for entry in take_any(&mut work, &waiting, BATCH)? {
                work.consume(&waiting, entry.ticket);
                work.put(&slot, entry.flowfile, entry.not_before)?;
            }
            if work.is_empty() {
                return Ok(None);
            }
            work.set_state(&scope, &slot, Some(&format!("{}-{}", store.now(), store.new_flowfile_id().number)));
            work.commit()?;
            self.driver().announce();
        }
        store.sync()?;
        let mut work = store.begin(self.taker_of(&lane.queue).unwrap_or_default().into());
        let mut entries = work.take_older(&slot, i64::MAX, BATCH.flowfiles as usize)?;
        entries.sort_by_key(|entry| entry.ticket);
        let count = entries.len() as u64;
        // A part must never go under the id of the whole, as it would while a user is dropping some.
        let is_whole = count > 0 && count == store.summary(&slot).load.flowfiles;
        let Some(id) = work.state(&scope, &slot).filter(|_| is_whole) else { return Ok(None) };
        let manifest = Manifest { from: own.into(), queue: lane.queue.to_string(), id, count };
        let may_go_elsewhere = matches!(self.rule_for(&lane.queue), Rule::InTurn | Rule::Primary);
        Ok(Some(Shipment {
            manifest,
            is_new,
            may_go_elsewhere,
            work,
            entries,
            lane: lane.clone(),
            engine: self.clone(),
        }))
    }

    /// What this node would do with that batch now.
    pub fn answer(&self, manifest: &Manifest) -> Result<Answer> {
        let store = self.store();
        if let Some(uuids) = self.receipt(manifest, store.state(TAKEN).get(&manifest.key())) {
            return Ok(store.sync().map(|()| Answer::Taken(uuids))?);
        }
        if self.driver().role().is_emptying {
            return Ok(Answer::Never);
        }
        let queue = manifest.target()?;
        let is_full = self.link_of(&queue).is_some_and(|link| is_exhausted(link.room(store.summary(&link.queue).load)));
        let must_wait = is_full || store.is_short_of_room() || self.taker_of(&queue).is_none();
        Ok(if must_wait { Answer::Later } else { Answer::Send })
    }

    /// Takes in the whole batch, or nothing of it.
    pub fn take_in(&self, manifest: &Manifest, stream: &mut dyn BufRead) -> Result<Answer> {
        self.arriving().fetch_add(1, SeqCst);
        let outcome = self.answer(manifest).and_then(|answer| match answer {
            Answer::Send => self.store_batch(manifest, stream),
            other => Ok(other),
        });
        self.arriving().fetch_sub(1, SeqCst);
        outcome
    }

    fn store_batch(&self, manifest: &Manifest, stream: &mut dyn BufRead) -> Result<Answer> {
        let store = self.store();
        let target = manifest.target()?;
        let queue = target.name();
        let scope = Scope::from(TAKEN);
        let mut work = store.begin(self.taker_of(&target).unwrap_or_default().into());
        // Read here, so that of two tries that overlap only one can commit.
        if self.receipt(manifest, work.state(&scope, &manifest.key()).as_ref()).is_some() {
            return self.answer(manifest);
        }
        let first = store.new_flowfile_ids(manifest.count.min(BATCH.flowfiles));
        for number in (first.number..).take(manifest.count.min(BATCH.flowfiles) as usize) {
            let (flowfile, origin, not_before) = read_flowfile(&work, FlowFileId { number, ..first }, stream)
                .map_err(|error| EngineError::BadRequest(format!("The transfer broke off: {error}")))?;
            record(&mut work, EventKind::Arrive, flowfile.clone(), &format!("leat://{}/{origin}", manifest.from))?;
            work.put(&queue, flowfile, not_before)?;
        }
        work.set_state(&scope, &manifest.key(), Some(&format!("{} {} {}", manifest.id, first.number, manifest.count)));
        work.commit()?;
        self.after_moving(&target);
        self.answer(manifest)
    }

    /// The uuids that the batch got here, if it is the last one that was taken on its lane.
    fn receipt(&self, manifest: &Manifest, noted: Option<&String>) -> Option<Vec<String>> {
        let (first, count) = noted?.strip_prefix(&manifest.id)?.strip_prefix(' ')?.split_once(' ')?;
        let numbers = (first.parse::<u64>().ok()?..).take(count.parse().ok()?);
        Some(numbers.map(|number| FlowFileId { store: self.store_id(), number }.uuid()).collect())
    }
}

impl Manifest {
    fn target(&self) -> Result<Queue> {
        match QueueId::parse(&self.queue) {
            Some(QueueId::Local(queue)) => Ok(queue),
            _ => Err(EngineError::BadRequest(format!("`{}` is not the name of a queue.", self.queue))),
        }
    }

    fn key(&self) -> String {
        format!("{}/{}", self.queue, self.from)
    }
}

/// With the uuid that it had, and the end of its penalty.
fn read_flowfile(work: &Work, id: FlowFileId, stream: &mut dyn BufRead) -> io::Result<(StoredFlowFile, String, i64)> {
    let mut line = Vec::new();
    stream.take(MAX_LABEL_BYTES).read_until(b'\n', &mut line)?;
    let Label { attributes: mut named, size, entered_at, not_before, from_provenance, origins } =
        serde_json::from_slice(&line)?;
    let origin = named.remove("uuid");
    let mut attributes = Attributes::default();
    let mut writer = work.writer();
    for (name, value) in named.iter() {
        attributes.set(name, value);
    }
    let attributes = attributes.with_origins(origins.iter().map(|(name, value)| (name.as_str(), value.as_str())));
    if io::copy(&mut stream.take(size), &mut writer)? < size {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let claim = writer.finish().map_err(io::Error::other)?;
    Ok((StoredFlowFile { id, entered_at, from_provenance, attributes, claim }, origin.unwrap_or_default(), not_before))
}

impl Shipment {
    /// Content that is still at its source is read from there, and sent whole.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        for Entry { flowfile, not_before, .. } in &self.entries {
            let StoredFlowFile { entered_at, from_provenance, .. } = *flowfile;
            let attributes = flowfile.all_attributes();
            let size = flowfile.size();
            let not_before = *not_before;
            let flat = flowfile.attributes.flattened();
            let origins = flat.outgrown().map(|(name, value)| (name.into(), value.into())).collect();
            serde_json::to_writer(
                &mut *out,
                &Label { attributes, size, entered_at, not_before, from_provenance, origins },
            )?;
            out.write_all(b"\n")?;
            io::copy(&mut self.work.reader(&flowfile.claim), out)?;
        }
        Ok(())
    }

    /// Lets go of the batch, which the other node has under these uuids.
    pub fn delivered(mut self, uuids: &[String]) -> Result<()> {
        let slot = self.lane.sending();
        let are_matched = uuids.len() == self.entries.len();
        for (index, entry) in std::mem::take(&mut self.entries).into_iter().enumerate() {
            let place = format!("leat://{}/{}", self.lane.node, if are_matched { &uuids[index] } else { "" });
            self.work.consume(&slot, entry.ticket);
            record(&mut self.work, EventKind::Transfer, entry.flowfile, &place)?;
        }
        self.finish()
    }

    /// For a batch that has certainly not arrived: it gets a node anew.
    pub fn withdraw(mut self) -> Result<()> {
        let slot = self.lane.sending();
        let unsorted = QueueId::Unassigned(self.lane.queue.clone()).name();
        for entry in std::mem::take(&mut self.entries) {
            self.work.consume(&slot, entry.ticket);
            self.work.put(&unsorted, entry.flowfile, entry.not_before)?;
        }
        self.finish()
    }

    /// After a try that failed: parks the FlowFile whose content could not be read, if that was the cause.
    pub fn park_unreadable(mut self) -> Result<()> {
        let Some((error, Some(claim))) = self.work.take_error() else { return Ok(()) };
        let is_lasting = matches!(error, StoreError::Damaged(_) | StoreError::Evicted | StoreError::SourceChanged(_));
        let is_culprit = |entry: &&Entry| entry.flowfile.claim == claim || entry.flowfile.claim.covers(&claim);
        let culprit = self.entries.iter().find(is_culprit).filter(|_| is_lasting).cloned();
        let Some((Entry { ticket, mut flowfile, .. }, taker)) = culprit.zip(self.engine.taker_of(&self.lane.queue))
        else {
            return Err(error.into());
        };
        flowfile.attributes.set(FAILURE_REASON, &format!("It could not be sent to {}. {error}", self.lane.node));
        self.work.consume(&self.lane.sending(), ticket);
        record(&mut self.work, EventKind::Park, flowfile.clone(), "")?;
        self.work.put(&names::parked(&taker), flowfile, 0)?;
        self.finish()
    }

    fn finish(self) -> Result<()> {
        self.work.commit()?;
        self.engine.after_moving(&self.lane.queue);
        Ok(())
    }
}

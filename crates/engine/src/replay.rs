//! Sending past data through a step again, and noting that someone has saved content. These calls block.

use leat_model::{Shape, Unconnected};
use leat_sdk::FAILURE_REASON;
use leat_store::{
    Claim, Cursor, Event, EventKind, FlowFileId, Parents, QueueName, RecordedEvent, Search, StepInput, StoredFlowFile,
    Work,
};

use crate::archive::parse;
use crate::error::Result;
use crate::{Engine, EngineError};

const REPLAYS_PER_COMMIT: u64 = 1000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Replayed {
    pub count: u64,
    pub skipped: u64,
    /// Why the first of those was.
    pub reason: Option<String>,
}

impl Engine {
    /// A copy of the FlowFile, as that step was handed it, goes to the step again. If the step made
    /// the FlowFile, the copy goes to where that step sends its results.
    pub fn replay_event(&self, id: u64) -> Result<()> {
        let gone = || EngineError::BadRequest("That event is no longer kept.".into());
        let recorded = self.archive().history.event(id)?.ok_or_else(gone)?;
        let mut work = self.core.store.begin(recorded.component.clone());
        self.enqueue_copy(&recorded, &mut work)?;
        work.commit()?;
        self.after_hand_work()
    }

    /// Each step that matches once, however many of its events do.
    pub fn replay_matches(&self, query: &str) -> Result<Replayed> {
        let (archive, query, end) = (self.archive(), parse(query)?, self.core.store.next_event());
        let search = query.search(archive.history.store_id(), archive.now);
        let (mut replayed, mut last_step, mut work, mut committed) = (Replayed::default(), None, None, Ok(0));
        archive.history.search_forward(&search, &mut Cursor::default(), |recorded, is_match| {
            let step = Some((recorded.component.clone(), recorded.event.flowfile.id));
            if !is_match || recorded.id >= end || step == last_step {
                return recorded.id < end;
            }
            // A commit's events are all of one component.
            let is_other = last_step.as_ref().is_some_and(|(component, _)| *component != recorded.component);
            if is_other || replayed.count % REPLAYS_PER_COMMIT == 0 {
                committed = work.take().map_or(Ok(0), Work::commit);
            }
            last_step = step;
            let work = work.get_or_insert_with(|| self.core.store.begin(recorded.component.clone()));
            match self.enqueue_copy(&recorded, work) {
                Ok(()) => replayed.count += 1,
                Err(error) => {
                    replayed.skipped += 1;
                    replayed.reason.get_or_insert(error.to_string());
                }
            }
            committed.is_ok()
        })?;
        committed.and_then(|_| work.map_or(Ok(0), Work::commit))?;
        self.after_hand_work().map(|()| replayed)
    }

    /// `handle` is the content that was saved, and `detail` says by whom.
    pub fn note_download(&self, uuid: &str, handle: &str, detail: &str) -> Result<()> {
        let history = self.archive().history;
        let Some(id) = FlowFileId::from_uuid(history.store_id(), uuid) else { return Ok(()) };
        let mut latest = None;
        history.search_backward(&Search::of_flowfiles(vec![id.number]), u64::MAX, |event, is_match| {
            latest = Some(event).filter(|_| is_match);
            !is_match
        })?;
        let Some((latest, claim)) = latest.zip(Claim::from_handle(handle)) else { return Ok(()) };
        let mut work = self.core.store.begin(latest.component);
        let flowfile = StoredFlowFile { claim, ..latest.event.flowfile };
        work.record(Event::new(EventKind::Download, self.core.store.now(), flowfile, detail))?;
        work.commit()?;
        self.after_hand_work()
    }

    fn enqueue_copy(&self, recorded: &RecordedEvent, work: &mut Work) -> Result<()> {
        let (original, store) = (&recorded.event.flowfile, &self.core.store);
        let (mut attributes, claim) = match &recorded.input {
            StepInput::Was(attributes, claim) => (attributes.clone(), claim.clone()),
            _ => (original.attributes.clone(), original.claim.clone()),
        };
        attributes.remove(FAILURE_REASON);
        let queues = self.queues_for(recorded)?;
        work.reclaim(&claim)?;
        for queue in queues {
            let (id, attributes, claim) = (store.new_flowfile_id(), attributes.clone(), claim.clone());
            let copy = StoredFlowFile { id, entered_at: store.now(), attributes, claim, ..*original };
            let event = Event::new(EventKind::Replay, store.now(), copy.clone(), &format!("event {}", recorded.id));
            work.record(Event { parents: Parents::from_slice(&[original.id.number]), ..event })?;
            work.put(&queue, copy, 0)?;
        }
        Ok(())
    }

    fn queues_for(&self, recorded: &RecordedEvent) -> Result<Vec<QueueName>> {
        let (id, kind) = (&recorded.component, recorded.event.kind);
        let stage = self.core.stage(id)?;
        let cannot = |why: String| Err(EngineError::BadRequest(why));
        if kind == EventKind::Download {
            return cannot("A download is no step of the flow. Replay the event before it.".into());
        }
        if !matches!(recorded.input, StepInput::Nothing) && stage.shape != Shape::Source {
            return Ok(vec![stage.again.clone()]);
        }
        let relationships = &stage.instance.declared.relationships;
        let mut results = relationships.iter().filter(|known| known.unconnected == Unconnected::Refused);
        let links = match (results.next(), results.next()) {
            (Some(only), None) => stage.outputs.iter().filter(|link| link.plan.on.contains(&only.name)).collect(),
            _ => Vec::new(),
        };
        if links.is_empty() {
            return cannot(format!("`{id}` made this FlowFile, and has no one way on for it. Replay a later event."));
        }
        Ok(links.into_iter().map(|link| link.queue.clone()).collect())
    }

    /// Lets the flow know of commits that no processor made, and makes them durable.
    pub(crate) fn after_hand_work(&self) -> Result<()> {
        let mut board = self.core.board.lock();
        board.wake_subscribers(&self.core, &[], true);
        board.consider_all(&self.core);
        drop(board);
        Ok(self.core.store.sync()?)
    }
}

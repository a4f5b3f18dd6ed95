//! Where the copy goes when an event is replayed.

use std::collections::BTreeSet;
use std::sync::Arc;

use leat_flow::{QueueRef, Shape, Unconnected};
use leat_sdk::host::QueueId;
use leat_store::{EventKind, QueueName, RecordedEvent, StepInput};

use crate::engine::Engine;
use crate::error::{EngineError, Result};
use crate::provenance::{Archive, Replay};
use crate::revision::{Link, Revision, Stage};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Target {
    pub queue: QueueName,
    /// The one that takes from that queue.
    pub processor: String,
}

/// The flow as it is at one moment.
pub struct Targets<'a> {
    engine: &'a Engine,
    archive: &'a Archive,
    revision: Arc<Revision>,
    /// A million copies go to a few places, and share the lists of them.
    known: Vec<Arc<[Target]>>,
}

fn cannot<T>(why: impl Into<String>) -> Result<T> {
    Err(EngineError::BadRequest(why.into()))
}

impl<'a> Targets<'a> {
    pub fn new(engine: &'a Engine, archive: &'a Archive) -> Self {
        Self { engine, archive, revision: engine.revision(), known: Vec::new() }
    }

    /// Fails if the copy has no place to go, or its content is no longer kept.
    pub fn of(&mut self, recorded: &RecordedEvent) -> Result<Arc<[Target]>> {
        let targets = self.find(recorded)?;
        self.engine.store().begin(recorded.component.clone()).reclaim(recorded.handed().1)?;
        if let Some(known) = self.known.iter().find(|known| ***known == *targets) {
            return Ok(known.clone());
        }
        let targets = Arc::<[Target]>::from(targets);
        self.known.push(targets.clone());
        Ok(targets)
    }

    /// The processors that act outside the flow, among these and all that follow them.
    pub fn destinations<'b>(&self, starts: impl Iterator<Item = &'b String>) -> Vec<String> {
        let mut reached = BTreeSet::new();
        let mut next = starts.cloned().collect::<Vec<_>>();
        while let Some(id) = next.pop() {
            if let Some(stage) = self.revision.stages.get(id.as_str())
                && reached.insert(id)
            {
                next.extend(stage.outputs.iter().map(|link| link.plan.to.clone()));
            }
        }
        reached.into_iter().filter(|id| !self.revision.stages[id.as_str()].traits.side_effect_free).collect()
    }

    fn find(&self, recorded: &RecordedEvent) -> Result<Vec<Target>> {
        let id = &*recorded.component;
        let event = &recorded.event;
        match event.kind {
            EventKind::Download => return cannot("A download is no step of the flow. Replay the event before it."),
            EventKind::Replay => return self.as_before(&event.detail),
            EventKind::Clone if !event.detail.is_empty() => return self.in_queue(&event.detail),
            _ => {}
        }
        // What a user does to a queue is recorded under the id of the connection, which a processor may have too.
        let stage = self.revision.stages.get(id);
        if let Some(link) =
            self.revision.links.get(id).filter(|_| stage.is_none() || event.detail.contains(" by the user"))
        {
            return Ok(vec![through(link)]);
        }
        let Some(stage) = stage else { return cannot(format!("`{id}` is no longer in the flow.")) };
        if matches!(recorded.input, StepInput::Nothing) || stage.shape == Shape::Source {
            return onward(stage, recorded);
        }
        Ok(vec![back_into(stage)])
    }

    /// A replay is repeated by doing what it did.
    fn as_before(&self, detail: &str) -> Result<Vec<Target>> {
        let replayed = match Replay::parse(detail) {
            Some(Replay { queue: Some(queue), .. }) => return self.in_queue(queue),
            Some(Replay { event, .. }) => self.archive.history.event(event)?,
            None => None,
        };
        match replayed {
            Some(replayed) => self.find(&replayed),
            None => cannot("The event that this replayed is no longer kept. Replay a later event."),
        }
    }

    fn in_queue(&self, queue: &str) -> Result<Vec<Target>> {
        let target = match QueueId::parse(queue).map(|id| id.into_queue().owner()) {
            Some(QueueRef::Connection(id)) => self.revision.links.get(&id).map(|link| through(link)),
            Some(QueueRef::Held(id)) => self.revision.stages.get(id.as_str()).map(|stage| back_into(stage)),
            _ => None,
        };
        match target {
            Some(target) => Ok(vec![target]),
            None => cannot("The place where this copy went is no longer in the flow. Replay a later event."),
        }
    }
}

fn through(link: &Link) -> Target {
    Target { queue: link.queue.clone(), processor: link.plan.to.clone() }
}

fn back_into(stage: &Stage) -> Target {
    Target { queue: stage.again.clone(), processor: stage.id.to_string() }
}

/// For a FlowFile that the step made: where the step sent it.
fn onward(stage: &Stage, RecordedEvent { event, step, input, .. }: &RecordedEvent) -> Result<Vec<Target>> {
    let relationships = &stage.instance.declared.relationships;
    let mut results = relationships.iter().filter(|known| known.unconnected == Unconnected::Refused);
    let chosen = step.relationship.as_ref().filter(|_| matches!(input, StepInput::Nothing));
    let relationship = match (chosen, results.next(), results.next()) {
        (Some(chosen), ..) => Some(chosen.as_str()),
        (None, Some(only), None) => Some(only.name.as_str()),
        _ => None,
    };
    let links = stage.outputs.iter().filter(|link| link.plan.on.iter().any(|on| Some(on.as_str()) == relationship));
    let targets: Vec<_> = links.map(|link| through(link)).collect();
    // A clone for one of several connections must not go down the others too.
    if targets.is_empty() || (event.kind == EventKind::Clone && targets.len() > 1) {
        return cannot(format!(
            "`{}` made this FlowFile, and has no one way on for it. Replay a later event.",
            stage.id
        ));
    }
    Ok(targets)
}

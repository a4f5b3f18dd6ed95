//! Running the flow, or a part of it, until there is nothing left to do.

use leat_flow::{Plan, QueueRef, Shape, Waiting};
use leat_sdk::Error;
use leat_store::Store;

use crate::engine::Engine;
use crate::error::{EngineError, Result};
use crate::queues::loads;
use crate::scheduler::{Command, Event, Node, Readiness, Scheduler};
use crate::tasks::Host;

/// After this many faults in a row, a run that is meant to end stops waiting for a processor.
const FAULTS_UNTIL_STUCK: u32 = 3;
/// Likewise if it is a rejection, which takes a few more tries to be put down to one FlowFile.
const REJECTIONS_UNTIL_STUCK: u32 = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub parked: u64,
    pub errors: u64,
    /// Why some data is not through, a sentence each. It is kept for the next run.
    pub stuck: Vec<String>,
}

impl Engine {
    /// Ends when the sources are caught up and nothing more can move. Schedules are set aside, and
    /// open bins are closed, upstream first, so that none is closed while more may reach it.
    pub async fn run_until_idle(&self) -> Outcome {
        let driver = self.driver();
        let store = self.store();
        driver.send(Event::Hurry(true));
        let mut has_tidied = false;
        loop {
            driver.until(|scheduler| is_at_rest(scheduler, store, &|_| true)).await;
            if store.is_short_of_room() && !has_tidied {
                self.make_room().await;
                has_tidied = store.is_short_of_room();
            } else if let Some(outcome) = self.close_bins_or_end(&|_| true, |scheduler| outcome(scheduler, store)) {
                driver.send(Event::Hurry(false));
                return outcome;
            }
        }
    }

    /// Ends when nothing waits for these, closing open bins. Stop the sources among them, and start the rest, first.
    pub async fn drain(&self, ids: &[String]) -> Result<()> {
        let is_chosen = |id: &str| ids.iter().any(|chosen| chosen == id);
        while self.close_bins_or_end(&is_chosen, |_| ()).is_none() {
            self.driver().until(|scheduler| is_at_rest(scheduler, self.store(), &is_chosen)).await;
        }
        match self.queues_of(ids).iter().find(|queue| !matches!(queue, QueueRef::Parked(_))) {
            Some(queue) => Err(EngineError::BadRequest(format!("Data is left in {queue}, and cannot go on just now."))),
            None => Ok(()),
        }
    }

    pub fn is_source(&self, id: &str) -> bool {
        self.stage(id).is_ok_and(|stage| stage.shape == Shape::Source)
    }

    /// Those that hold something for these processors.
    pub fn queues_of(&self, ids: &[String]) -> Vec<QueueRef> {
        let revision = self.revision();
        let is_theirs = |queue: &QueueRef| match queue {
            QueueRef::Connection(id) => revision.plan.connections.get(id).is_some_and(|wire| ids.contains(&wire.to)),
            QueueRef::Parked(id) | QueueRef::Held(id) => ids.contains(id),
        };
        loads(self.store()).into_keys().filter(is_theirs).collect()
    }

    /// What the sinks have just finished with may make room.
    async fn make_room(&self) {
        let store = self.store().clone();
        let tidy = move || store.sync().and_then(|()| store.checkpoint()).and_then(|()| store.upkeep());
        if let Err(error) = self.runtime().blocking(tidy).await {
            tracing::debug!("No room could be made: {error}");
        }
        self.driver().send(Event::StorageChanged);
    }

    /// If the chosen processors are at rest, has the furthest upstream close its bins. With none open, gives what `end` says.
    fn close_bins_or_end<T>(&self, is_chosen: &IsChosen, end: impl FnOnce(&Scheduler) -> T) -> Option<T> {
        let mut ended = None;
        self.driver().send_if(|scheduler| {
            if !is_at_rest(scheduler, self.store(), is_chosen) {
                return None;
            }
            let loads = loads(self.store());
            let has_open_bins = |id: &String| {
                loads.contains_key(&QueueRef::Held(id.clone()))
                    && scheduler.node(id).is_some_and(|node| !node.was_told_to_close_bins())
            };
            let next =
                scheduler.revision().plan.upstream_first().into_iter().find(|id| is_chosen(id) && has_open_bins(id));
            if next.is_none() {
                ended = Some(end(scheduler));
            }
            next.map(|id| Event::Command(id.into(), Command::CloseBins))
        });
        ended
    }
}

type IsChosen<'a> = dyn Fn(&str) -> bool + Sync + 'a;

fn is_at_rest(scheduler: &Scheduler, store: &Store, is_chosen: &IsChosen) -> bool {
    let now = store.now();
    let is_halted = store.check_running().is_err();
    let mut nodes = scheduler.nodes().filter(|node| is_chosen(&node.stage().id));
    nodes.clone().all(|node| !node.is_working())
        && nodes.all(|node| match node.readiness(store, now) {
            Readiness::Idle | Readiness::Blocked { reason: Some(Waiting::BackPressure | Waiting::DiskSpace), .. } => {
                true
            }
            Readiness::Ready(_) | Readiness::Blocked { .. } => is_halted || lasting_fault(node).is_some(),
        })
}

fn outcome(scheduler: &Scheduler, store: &Store) -> Outcome {
    let mut outcome = Outcome::default();
    for node in scheduler.nodes() {
        let id = &node.stage().id;
        outcome.errors += node.figures().totals().errors;
        outcome.stuck.extend(lasting_fault(node).map(|fault| format!("`{id}` cannot go on: {fault}")));
        outcome.stuck.extend(node.figures().left_behind().map(|message| format!("`{id}` left data behind: {message}")));
    }
    if scheduler.nodes().any(|node| node.waiting(store, store.now()) == Some(Waiting::DiskSpace)) {
        outcome.stuck.extend(store.status().paused);
    }
    for (queue, load) in loads(store) {
        if matches!(queue, QueueRef::Parked(_)) {
            outcome.parked += load.flowfiles;
        } else {
            let why = why_left(&scheduler.revision().plan, &queue);
            outcome.stuck.push(format!("{} left in {queue}{why}.", count(load.flowfiles)));
        }
    }
    outcome
}

fn lasting_fault(node: &Node) -> Option<String> {
    let members = node.stage().instance.member_health();
    if !members.is_empty() && members.iter().all(|member| member.failures_in_a_row >= u64::from(FAULTS_UNTIL_STUCK) - 1)
    {
        return members.into_iter().find_map(|member| member.last_error);
    }
    let failure = node.failure()?;
    let limit = if matches!(failure.error, Error::Rejected(_)) { REJECTIONS_UNTIL_STUCK } else { FAULTS_UNTIL_STUCK };
    (failure.in_a_row >= limit).then(|| failure.error.to_string())
}

fn why_left(plan: &Plan, queue: &QueueRef) -> String {
    let QueueRef::Connection(id) = queue else { return String::new() };
    match plan.connections.get(id) {
        None => ", which is no longer in the flow".into(),
        Some(connection) if plan.processors[&connection.to].disabled => {
            format!(", since `{}` is disabled", connection.to)
        }
        Some(_) => String::new(),
    }
}

fn count(flowfiles: u64) -> String {
    if flowfiles == 1 { "1 FlowFile is".into() } else { format!("{flowfiles} FlowFiles are") }
}

//! All the nodes under one lock, the one place where they are set to work, and their timers.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};
use std::time::Duration;

use indexmap::IndexMap;
use leat_flow::{Plan, Shape, Waiting};
use leat_sdk::host::{Services, names};
use tokio::sync::Notify;

use crate::engine::Core;
use crate::node::{Decision, Node};
use crate::reconcile::Renewal;
use crate::role::Role;
use crate::stage::{Id, Link};
use crate::state::DeletedState;
use crate::{Checked, Engine};

/// Timers are times of day, and sleeping counts a clock that stands still while a laptop sleeps.
/// So no sleep is longer than this.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Board {
    pub plan: Plan,
    pub checked: Checked,
    pub links: IndexMap<String, Arc<Link>>,
    pub services: Services,
    pub nodes: IndexMap<Id, Node>,
    /// The nodes that listen to signals or to provenance.
    pub subscribers: Vec<Id>,
    timers: BTreeSet<(i64, Id)>,
    pub next_run: u64,
    /// The flow is to run until it is idle, so nothing waits for a schedule.
    pub hurry: bool,
    pub closed: bool,
    pub role: Role,
    /// Oldest first.
    pub deleted_state: Vec<DeletedState>,
}

impl Board {
    /// Starts whatever this node has to do now, and sets its timer for whatever it has to do later.
    pub fn consider(&mut self, core: &Arc<Core>, id: &str) {
        let Some(node) = self.nodes.get_mut(id).filter(|_| !self.closed) else { return };
        let (now, mut next_time) = (core.store.now(), None);
        self.role.cast(node, core.in_cluster, now);
        core.tend_stopped(node);
        if (node.is_on() || node.once) && core.store.check_running().is_ok() {
            node.note_time(now, self.hurry);
            next_time = node.next_time(now);
            let decision = node.has_free_task().then(|| node.decide(&core.store, now));
            node.waits_for_disk = matches!(decision, Some(Decision::Blocked { reason: Some(Waiting::DiskSpace), .. }));
            match decision {
                Some(Decision::Run { inputs, room }) => {
                    self.next_run += 1;
                    core.launch(node, self.next_run, inputs, room);
                }
                Some(Decision::Blocked { until, .. }) => next_time = next_time.into_iter().chain(until).min(),
                Some(Decision::Idle) if node.runs.is_empty() => {
                    // With nothing to run on, a request for one run must not lie in wait.
                    (node.once, node.in_turn) = (false, self.hurry && node.stage.shape != Shape::Source);
                }
                _ => {}
            }
        }
        let chores = [core.tend_expiry(node, now), core.tend_backlog(node, now)];
        let timer = chores.into_iter().chain([next_time]).flatten().min();
        if timer != node.timer {
            let is_sooner = timer.is_some_and(|time| self.timers.first().is_none_or(|(first, _)| time < *first));
            if let Some(time) = node.timer {
                self.timers.remove(&(time, node.stage.id.clone()));
            }
            self.timers.extend(timer.map(|time| (time, node.stage.id.clone())));
            node.timer = timer;
            if is_sooner {
                core.timers_changed.notify_one();
            }
        }
    }

    pub fn consider_all(&mut self, core: &Arc<Core>) {
        let ids: Vec<_> = self.nodes.keys().cloned().collect();
        ids.iter().for_each(|id| self.consider(core, id));
        core.announce();
    }

    /// After a commit: wakes those who listen to what it raised or recorded.
    pub fn wake_subscribers(&mut self, core: &Arc<Core>, signals: &[String], has_events: bool) {
        let reference_ended = !self.subscribers.is_empty() && core.store.take_reference_ended();
        let is_raised = |name: &String| signals.contains(name) || (reference_ended && name == names::REFERENCE_ENDED);
        for id in self.subscribers.clone() {
            let Some(node) = self.nodes.get_mut(&id) else { continue };
            let declared = &node.stage.instance.declared;
            if (has_events && declared.reads_provenance) || declared.signals.iter().any(is_raised) {
                node.poked = true;
                self.consider(core, &id);
            }
        }
    }

    /// Says when the next is due.
    fn fire_timers(&mut self, core: &Arc<Core>, now: i64) -> Option<i64> {
        let due: Vec<_> = self.timers.iter().take_while(|(time, _)| *time <= now).cloned().collect();
        for timer in &due {
            self.timers.remove(timer);
            self.nodes.get_mut(&timer.1).into_iter().for_each(|node| node.timer = None);
            self.consider(core, &timer.1);
        }
        if !due.is_empty() {
            core.announce();
        }
        self.timers.first().map(|(time, _)| *time)
    }
}

impl Engine {
    /// The clock was set back, so a wait that was meant to be short would last that much longer. The store has moved its own
    /// times. Those that processors remember go when they are built anew.
    async fn forget_times(self) {
        let _editing = self.core.editing.lock().await;
        let plan = self.core.board.lock().plan.clone();
        let renewal = Renewal { afresh: plan.processors.keys().cloned().collect(), ..Renewal::default() };
        if let Err(error) = self.bring_to(plan, renewal).await {
            tracing::warn!("The clock was set back, and waits may last that much longer. {error}");
        }
    }
}

/// The engine's only task.
pub async fn keep_time(core: Weak<Core>, timers_changed: Arc<Notify>) {
    let mut clock_offset = None;
    while let Some(core) = core.upgrade() {
        let offset = core.store.watch_clock();
        if clock_offset.replace(offset).is_some_and(|earlier| earlier != offset) {
            tokio::spawn(Engine { core: core.clone() }.forget_times());
        }
        let now = core.store.now();
        let next = {
            let mut board = core.board.lock();
            if board.closed {
                return;
            }
            board.fire_timers(&core, now)
        };
        drop(core);
        match next.map(|time| Duration::from_millis((time - now).max(0) as u64)) {
            Some(wait) => drop(tokio::time::timeout(wait.min(LONGEST_SLEEP), timers_changed.notified()).await),
            None => timers_changed.notified().await,
        }
    }
}

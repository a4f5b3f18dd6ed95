//! Brings the running flow to a new plan.
//!
//! Most edits need no wait: a run under way winds up with the stage that it has, and the next one
//! gets the new stage. Only those who could still put data into a queue that goes away are paused.

use std::collections::BTreeMap;
use std::sync::Arc;

use leat_flow::{Load, Plan, Problem, QueueRef};
use leat_sdk::host::names;
use leat_store::Order;

use crate::backlog::BacklogState;
use crate::board::Board;
use crate::engine::{Core, PATIENCE, blocking};
use crate::error::Result;
use crate::node::Node;
use crate::stage::Revision;
use crate::state::StateOfAdded;
use crate::{Engine, EngineError, Selection};

/// How a plan is put in force.
#[derive(Default)]
pub struct Renewal {
    /// Processors that are built anew even if their settings are as they were.
    pub afresh: Vec<String>,
    pub orphans: Orphans,
    pub state_of_added: StateOfAdded,
}

/// What the data of the queues that a plan removes means for it. Data that does not have it refused is kept as strays.
#[derive(Default)]
pub enum Orphans {
    #[default]
    Refuse,
    /// Only data in these queues counts, and of that only what is not `known`.
    RefuseBeyond {
        queues: Vec<QueueRef>,
        known: Arc<Selection>,
    },
    Keep,
}

/// On which a host offers a plan.
#[derive(Default)]
pub struct Terms {
    pub orphans: Orphans,
    /// For undo and redo: a processor that the plan brings back has the state that it had when it was deleted.
    pub restores: bool,
}

/// Keeps processors from starting new work until it is dropped.
pub struct Pause {
    core: Arc<Core>,
    ids: Vec<String>,
}

impl Pause {
    /// Returns when their work in hand is done.
    pub(crate) async fn of(core: &Arc<Core>, ids: Vec<String>) -> Result<Self> {
        core.change(&ids, |node| {
            node.pauses += 1;
            node.ask_runs_to_stop();
        });
        let pause = Self { core: core.clone(), ids };
        let busy = |board: &Board| {
            pause.ids.iter().find(|id| board.nodes.get(id.as_str()).is_some_and(|node| !node.runs.is_empty())).cloned()
        };
        let _ = tokio::time::timeout(PATIENCE, core.until(|board| busy(board).is_none())).await;
        let busy = busy(&core.board.lock());
        busy.map_or(Ok(pause), |id| Err(EngineError::Busy(id)))
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        self.core.change(&self.ids, |node| node.pauses = node.pauses.saturating_sub(1));
    }
}

impl Engine {
    /// Changes nothing if it fails. Processors that were running go on running.
    pub async fn apply(&self, plan: Plan) -> Result<()> {
        self.apply_on(plan, Terms::default()).await.map(drop)
    }

    /// The ends of the connections that it removes stay paused while the caller keeps the result, so that
    /// new data does not overtake the strays that it moves.
    pub async fn apply_on(&self, plan: Plan, Terms { orphans, restores }: Terms) -> Result<Pause> {
        let _editing = self.core.editing.lock().await;
        if self.core.board.lock().plan == plan {
            return Pause::of(&self.core, Vec::new()).await;
        }
        let state_of_added = if restores { StateOfAdded::Restored } else { StateOfAdded::Nothing };
        self.bring_to(plan, Renewal { afresh: Vec::new(), orphans, state_of_added }).await
    }

    /// Data of components that left the flow file while Leat was closed. It comes back with them.
    pub fn strays(&self) -> Vec<(QueueRef, Load)> {
        let board = self.core.board.lock();
        self.core.loads().into_iter().filter(|(queue, _)| !has_place(&board.plan, queue)).collect()
    }

    pub(crate) async fn bring_to(&self, plan: Plan, renewal: Renewal) -> Result<Pause> {
        let (core, services) = (self.core.clone(), self.core.board.lock().services.clone());
        let mut revision =
            blocking(move || Revision::build(plan, &core.registry, &core.flow_dir, &services, core.in_cluster)).await;
        let old = self.core.board.lock().plan.clone();
        let plan = &revision.plan;
        let changes_type = |id: &String| {
            plan.processors.get(id).map(|new| &new.component.type_name)
                != old.processors.get(id).map(|old| &old.component.type_name)
        };
        let cut_off = old.connections.iter().filter(|(id, _)| !plan.connections.contains_key(*id));
        let ends = cut_off.flat_map(|(_, connection)| [&connection.from, &connection.to]);
        let pause =
            Pause::of(&self.core, old.processors.keys().filter(|id| changes_type(id)).chain(ends).cloned().collect())
                .await?;

        self.check_orphans(renewal.orphans, old.queues_lost_to(plan)).await?;
        self.core.hand_over_state(&old, &revision, renewal.state_of_added).await?;
        let storage_problem = self.configure_storage(&old, plan).await;
        revision.checked.problems.extend(storage_problem);
        self.core.install(revision, &renewal.afresh);
        Ok(pause)
    }

    async fn check_orphans(&self, orphans: Orphans, lost: Vec<QueueRef>) -> Result<()> {
        let found = match orphans {
            Orphans::Refuse => self.core.loads().into_iter().filter(|(queue, _)| lost.contains(queue)).collect(),
            Orphans::RefuseBeyond { queues, known } => {
                let engine = self.clone();
                blocking(move || engine.select_beyond(&queues, &known)).await?.loads
            }
            Orphans::Keep => Vec::new(),
        };
        if found.is_empty() { Ok(()) } else { Err(EngineError::WouldOrphan(found)) }
    }

    /// A content folder that cannot be used is a problem to show; the other folders carry on.
    async fn configure_storage(&self, old: &Plan, plan: &Plan) -> Option<Problem> {
        let is_as_before = old.storage == plan.storage && !old.processors.is_empty();
        if is_as_before && plan.storage.content_folders.is_empty() {
            return None;
        }
        let (store, mut settings) = (self.core.store.clone(), plan.storage.clone());
        for folder in &mut settings.content_folders {
            *folder = self.core.flow_dir.join(&*folder).to_string_lossy().into();
        }
        // Measured at once, so that no source gets a turn on a disk that is short of room.
        let configured = blocking(move || store.configure(settings).and(store.manage_room())).await;
        configured.err().map(|error| Problem::at(["storage", "content_folders"], error.to_string()))
    }
}

impl Core {
    /// What waits in the store, by where users know it to be.
    pub fn loads(&self) -> BTreeMap<QueueRef, Load> {
        let mut loads = BTreeMap::<_, Load>::new();
        for (name, summary) in self.store.summaries("") {
            names::owner(&name).into_iter().for_each(|owner| *loads.entry(owner).or_default() += summary.load);
        }
        loads
    }

    fn install(self: &Arc<Self>, Revision { plan, checked, links, stages, services }: Revision, afresh: &[String]) {
        let (board, now) = (&mut *self.board.lock(), self.store.now());
        board
            .links
            .iter()
            .filter(|(id, _)| !links.contains_key(*id))
            .for_each(|(_, gone)| self.store.set_order(&gone.queue, Order::FirstIn));
        links.values().for_each(|link| self.store.set_order(&link.queue, link.order()));

        let mut old_nodes = std::mem::take(&mut board.nodes);
        let watches_folders = |node: &Node| !node.stage.instance.declared.directories.is_empty();
        for mut stage in stages {
            let (core, id) = (Arc::downgrade(self), stage.id.clone());
            stage.instance.declared.waker.connect(move || core.upgrade().is_some_and(|core| core.wake(&id)));
            stage.instance.declared.source.iter().for_each(|source| self.store.add_source(&stage.id, source.clone()));
            let Some(mut node) = old_nodes.swap_remove(&stage.id) else {
                board.nodes.insert(stage.id.clone(), Node::new(stage.into()));
                continue;
            };
            let is_same = node.stage.instance.is_like(&stage.instance) && !afresh.iter().any(|id| **id == *stage.id);
            if is_same {
                stage.instance = node.stage.instance.clone();
            } else {
                node.backlog = BacklogState::default();
                if watches_folders(&node) {
                    self.watches.spoil();
                }
            }
            let starts_over = !is_same || node.stage.plan != stage.plan || node.stage.is_valid != stage.is_valid;
            // Enabling it again, or giving it another type, must not start it by surprise.
            node.wanted &=
                !stage.plan.disabled && node.stage.plan.component.type_name == stage.plan.component.type_name;
            node.stage = stage.into();
            if starts_over {
                node.once = false;
                node.ask_runs_to_stop();
                node.begin_afresh(now);
            }
            board.nodes.insert(node.stage.id.clone(), node);
        }
        for node in old_nodes.values_mut() {
            node.wanted = false;
            self.tend_stopped(node);
        }
        if old_nodes.values().any(watches_folders) {
            self.watches.spoil();
        }
        let listens = |node: &&Node| {
            node.stage.instance.declared.reads_provenance || !node.stage.instance.declared.signals.is_empty()
        };
        board.subscribers = board.nodes.values().filter(listens).map(|node| node.stage.id.clone()).collect();
        (board.plan, board.checked, board.links, board.services) = (plan, checked, links, services);
        board.consider_all(self);
    }
}

fn has_place(plan: &Plan, queue: &QueueRef) -> bool {
    match queue {
        QueueRef::Connection(id) => plan.connections.contains_key(id),
        QueueRef::Parked(id) | QueueRef::Held(id) => plan.processors.contains_key(id),
    }
}

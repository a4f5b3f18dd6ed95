//! Whose a processor's state is, and how long it lives.
//!
//! A source has a position of its own in each thing that it has read. The state of a deleted processor stays in the store
//! until the flow is closed or its id is used again, so that a crash before the edit is saved costs nothing. A copy in
//! memory serves undo.

use std::collections::BTreeSet;
use std::sync::Arc;

use leat_flow::{ComponentPlan, FreshStart, Plan, QueueRef};
use leat_sdk::host::{Assembler, mask_secrets, names};
use leat_store::{Scope, StateTable};

use crate::Engine;
use crate::engine::{Core, blocking};
use crate::error::Result;
use crate::stage::{Link, Revision, Stage};

/// What a processor gets that a plan adds.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum StateOfAdded {
    #[default]
    Nothing,
    /// What it had when it was deleted.
    Restored,
    /// What the store has: the flow is being opened.
    Stored,
}

pub struct DeletedState {
    id: String,
    component: ComponentPlan,
    tables: Vec<(Scope, StateTable)>,
}

impl Engine {
    /// The sources that have a position now, and would begin from nothing under that plan.
    pub async fn fresh_starts(&self, plan: &Plan) -> Vec<FreshStart> {
        let (stages, has_all_state) = {
            let board = self.core.board.lock();
            if board.plan == *plan {
                return Vec::new();
            }
            let stages: Vec<_> = board.nodes.values().map(|node| node.stage.clone()).collect();
            (stages, !self.core.in_cluster || board.role.leadership.is_some())
        };
        let core = self.core.clone();
        let plan = plan.clone();
        blocking(move || {
            let mut assembler = Assembler::new(&core.registry, &plan, &core.flow_dir);
            let fresh_start = |stage: &Arc<Stage>| {
                let is_elsewhere = !has_all_state && stage.is_primary_only();
                core.fresh_start(stage, is_elsewhere, &plan, &mut assembler)
            };
            stages.iter().filter_map(fresh_start).collect()
        })
        .await
    }
}

impl Core {
    /// `is_elsewhere` if another node has its state, so that it is taken to have a position.
    fn fresh_start(
        &self,
        stage: &Stage,
        is_elsewhere: bool,
        plan: &Plan,
        assembler: &mut Assembler,
    ) -> Option<FreshStart> {
        let component = &plan.processors.get(&*stage.id)?.component;
        let was = &stage.instance.declared.reads;
        let base = names::state(&stage.id, &component.type_name);
        // While its settings are wrong it reads nothing, and any earlier position counts.
        let has_position = match was.is_empty() {
            true => !self.store.states(&format!("{base}@")).is_empty(),
            false => is_elsewhere || !self.store.state(&stage.wiring.state).is_empty(),
        };
        if !has_position {
            return None;
        }
        let built = assembler.processor(component);
        let now = &built.declared.reads;
        let position = names::position(&base, now);
        let is_known = position == stage.wiring.state || !self.store.state(&position).is_empty();
        if built.processor.is_err() || now.is_empty() || is_known {
            return None;
        }
        Some(FreshStart {
            processor: stage.id.to_string(),
            was: stage.wiring.mask_secrets(&differences(was, now)),
            now: mask_secrets(&plan.secrets, &differences(now, was)),
        })
    }

    /// Brings the store's state from one plan to the next. The processors that leave must be still.
    pub async fn hand_over_state(self: &Arc<Self>, old: &Plan, new: &Revision, added: StateOfAdded) -> Result<()> {
        let mut changes = Vec::new();
        for (id, processor) in old.processors.iter().filter(|(id, _)| !new.plan.processors.contains_key(*id)) {
            let tables = self.store.states(&names::state_prefix(id));
            let deleted = DeletedState { id: id.clone(), component: processor.component.clone(), tables };
            self.board.lock().deleted_state.push(deleted);
        }
        let mut caught_up = self.store.state(names::CAUGHT_UP);
        for stage in &new.stages {
            let earlier = self.stage(&stage.id).ok();
            if earlier.is_none() && added != StateOfAdded::Stored {
                changes.extend(self.state_of_added(stage, old, added));
            } else if self.runs_flow {
                changes.extend(adopt_unscoped_position(stage, |scope| self.store.state(scope)));
            }
            let starts_over = match earlier {
                Some(earlier) => earlier.is_valid && stage.is_valid && earlier.wiring.state != stage.wiring.state,
                None => added == StateOfAdded::Nothing,
            };
            if starts_over && caught_up.contains_key(&*stage.id) {
                Arc::make_mut(&mut caught_up).remove(&*stage.id);
                changes.push((names::CAUGHT_UP.into(), caught_up.clone()));
            }
        }
        if changes.is_empty() {
            return Ok(());
        }
        let scopes: BTreeSet<_> = changes.iter().map(|(scope, _)| scope.clone()).collect();
        let store = self.store.clone();
        blocking(move || store.replace_states(&changes)).await?;
        let leadership = self.board.lock().role.leadership.clone();
        if let Some(leadership) = leadership {
            leadership.mark_replaced(scopes).await;
        }
        Ok(())
    }

    fn state_of_added(&self, stage: &Stage, old: &Plan, added: StateOfAdded) -> Vec<(Scope, StateTable)> {
        // One that left the file while the flow was closed comes back with its data, and so with its state.
        let is_stray = |queue: &str| match names::owner(queue) {
            Some(QueueRef::Connection(id)) => !old.connections.contains_key(&id),
            _ => false,
        };
        let has_data = |link: &Arc<Link>| is_stray(&link.queue) && self.store.summary(&link.queue).load.flowfiles > 0;
        if stage.outputs.iter().any(has_data) || self.store.load_under(&names::held_prefix(&stage.id)).flowfiles > 0 {
            return Vec::new();
        }
        let stored = self.store.states(&names::state_prefix(&stage.id));
        let mut changes: Vec<_> = stored.into_iter().map(|(scope, _)| (scope, StateTable::default())).collect();
        if added == StateOfAdded::Restored {
            let deleted = &mut self.board.lock().deleted_state;
            // Several may have had this id. Undo brings back the very settings, unless a parameter has changed since.
            let same = deleted.iter().rposition(|old| *old.id == *stage.id && old.component == stage.plan.component);
            if let Some(place) = same.or_else(|| deleted.iter().rposition(|old| *old.id == *stage.id)) {
                changes.extend(deleted.remove(place).tables);
            }
        }
        changes
    }

    /// Clears the state of processors that are no longer in the flow. It blocks.
    pub fn forget_deleted_state(self: &Arc<Self>) -> Result<()> {
        let is_deleted = |id: &str| self.stage(id).is_err();
        // A slip in the flow file makes a problem or leaves data with no queue, and must not cost a position.
        let has_problems = !self.board.lock().plan.problems.is_empty();
        if !self.runs_flow || has_problems || !(Engine { core: self.clone() }).strays().is_empty() {
            return Ok(());
        }
        let scopes = self.store.states(names::PROCESSOR_STATE).into_iter().map(|(scope, _)| scope);
        let gone = scopes.filter(|scope| names::state_owner(scope).is_some_and(|id| is_deleted(&id)));
        let mut changes: Vec<_> = gone.map(|scope| (scope, StateTable::default())).collect();
        let mut caught_up = self.store.state(names::CAUGHT_UP);
        if caught_up.keys().any(|id| is_deleted(id)) {
            Arc::make_mut(&mut caught_up).retain(|id, _| !is_deleted(id));
            changes.push((names::CAUGHT_UP.into(), caught_up));
        }
        if !changes.is_empty() {
            self.store.replace_states(&changes)?;
        }
        Ok(())
    }
}

/// Version 0.1 kept one position for a source, whatever it read. That is taken to be in what it reads now.
pub fn adopt_unscoped_position(stage: &Stage, state: impl Fn(&Scope) -> StateTable) -> Vec<(Scope, StateTable)> {
    let unscoped = names::state(&stage.id, &stage.plan.component.type_name);
    let table = state(&unscoped);
    if unscoped == stage.wiring.state || stage.instance.processor.is_none() || table.is_empty() {
        return Vec::new();
    }
    vec![(stage.wiring.state.clone(), table), (unscoped, StateTable::default())]
}

/// Such as `table orders, column id`.
fn differences(reads: &[(String, String)], others: &[(String, String)]) -> String {
    let differing = reads.iter().filter(|part| !others.contains(part));
    let words: Vec<_> = differing
        .map(|(label, value)| if value.is_empty() { format!("no {label}") } else { format!("{label} {value}") })
        .collect();
    if words.is_empty() { "other settings".into() } else { words.join(", ") }
}

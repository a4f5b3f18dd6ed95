//! What a node of a cluster may run, and the state that its primary shares with the next one.
//!
//! State is shared only once it is durable here. A crash in between has the next primary do the
//! last step again, which may repeat data and never skips any.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use async_trait::async_trait;
use leat_store::Scope;
use serde::{Deserialize, Serialize};

use crate::Engine;
use crate::engine::{Core, blocking};
use crate::error::Result;
use crate::node::Node;
use crate::reconcile::{Pause, Renewal};
use crate::stage::Stage;

/// By scope.
pub type StateTables = BTreeMap<String, BTreeMap<String, String>>;

#[derive(Clone, Serialize, Deserialize)]
pub struct StateChange {
    pub scope: String,
    /// Whether what is not among `values` is gone.
    pub is_whole: bool,
    pub values: Vec<(String, Option<String>)>,
}

/// Where one term of office keeps the state of primary-only processors.
#[async_trait]
pub trait StateKeeper: Send + Sync {
    /// Whether no other node can have become the primary yet.
    fn holds(&self) -> bool;

    /// All or nothing. It fails if there is another primary.
    async fn write(&self, changes: Vec<StateChange>) -> Result<(), String>;
}

#[derive(Default)]
pub struct Role {
    /// Set on the primary.
    pub leadership: Option<Arc<Leadership>>,
    /// It runs nothing, and hands its data to the other nodes.
    pub is_emptying: bool,
}

pub struct Leadership {
    keeper: Arc<dyn StateKeeper>,
    /// Held for the length of a write, so that they arrive in order.
    ledger: tokio::sync::Mutex<Unshared>,
}

#[derive(Default)]
struct Unshared {
    /// The scopes that the keeper has. Any other is written whole.
    known: BTreeSet<Scope>,
    keys: BTreeMap<Scope, BTreeSet<String>>,
}

impl Role {
    /// Tells a processor whether this node is to run it, and to ask its source.
    pub fn cast(&self, node: &mut Node, in_cluster: bool, now: i64) {
        if !in_cluster {
            return;
        }
        let is_primary = self.leadership.is_some();
        node.backlog.is_left_to_primary = !is_primary && node.stage.shares_source();
        let stands_by = self.is_emptying || (!is_primary && node.stage.is_primary_only());
        node.once &= !stands_by;
        match (std::mem::replace(&mut node.stands_by, stands_by), stands_by) {
            (false, true) => node.ask_runs_to_stop(),
            (true, false) => node.begin_afresh(now),
            _ => {}
        }
    }
}

impl Leadership {
    pub fn holds(&self) -> bool {
        self.keeper.holds()
    }

    /// Writes the present values of these keys, and of those that an earlier call could not. It blocks.
    pub async fn share(&self, core: &Core, own: &Scope, written: Vec<(Scope, String)>) -> Result<(), String> {
        let unshared = &mut *self.ledger.lock().await;
        if !unshared.known.contains(own) {
            unshared.keys.entry(own.clone()).or_default();
        }
        for (scope, key) in written {
            unshared.keys.entry(scope).or_default().insert(key);
        }
        if unshared.keys.is_empty() {
            return Ok(());
        }
        let change = |(scope, keys): (&Scope, &BTreeSet<String>)| {
            let (table, is_whole) = (core.store.state(scope), !unshared.known.contains(scope));
            let value = |key: &String| (key.clone(), table.get(key).cloned());
            let values = if is_whole { table.keys().map(value).collect() } else { keys.iter().map(value).collect() };
            StateChange { scope: scope.to_string(), is_whole, values }
        };
        let changes = unshared.keys.iter().map(change).collect();
        core.store.sync().map_err(|error| error.to_string())?;
        self.keeper.write(changes).await?;
        unshared.known.extend(std::mem::take(&mut unshared.keys).into_keys());
        Ok(())
    }

    /// Those of these scopes that the keeper has go to it whole with the next write.
    pub async fn mark_replaced(&self, scopes: impl IntoIterator<Item = Scope>) {
        let unshared = &mut *self.ledger.lock().await;
        for scope in scopes {
            if unshared.known.remove(&scope) {
                unshared.keys.entry(scope).or_default();
            }
        }
    }

    pub async fn share_whole(&self, core: &Core, scope: &Scope) -> Result<(), String> {
        self.mark_replaced([scope.clone()]).await;
        self.share(core, scope, Vec::new()).await
    }
}

impl Core {
    /// `None` if the processor's state is this node's own affair.
    pub fn leadership_of(&self, stage: &Stage) -> Option<Arc<Leadership>> {
        (self.in_cluster && stage.is_primary_only()).then(|| self.board.lock().role.leadership.clone()).flatten()
    }

    fn change_role(self: &Arc<Self>, change: impl FnOnce(&mut Role)) {
        let mut board = self.board.lock();
        change(&mut board.role);
        board.consider_all(self);
    }
}

impl Engine {
    /// Makes this node the primary, going on from the state that the last one left.
    pub async fn lead(&self, tables: StateTables, keeper: Arc<dyn StateKeeper>) -> Result<()> {
        let (core, _editing) = (self.core.clone(), self.core.editing.lock().await);
        let (plan, afresh) = {
            let board = core.board.lock();
            let own = board.nodes.values().filter(|node| node.stage.is_primary_only());
            (board.plan.clone(), own.map(|node| node.stage.id.to_string()).collect::<Vec<_>>())
        };
        let _pause = Pause::of(&self.core, afresh.clone()).await?;
        let known: BTreeSet<Scope> = tables.keys().map(|scope| scope.as_str().into()).collect();
        let filled = tables.iter().filter(|(_, table)| !table.is_empty());
        let filled: Vec<Scope> = filled.map(|(scope, _)| scope.as_str().into()).collect();
        blocking(move || tables.into_iter().try_for_each(|(scope, table)| adopt(&core, scope.into(), table))).await?;
        // What they remember of an earlier term is out of date.
        self.bring_to(plan, Renewal { afresh, ..Renewal::default() }).await?;
        let leadership = Leadership { keeper, ledger: Unshared { known, ..Unshared::default() }.into() };
        // An unscoped position has just been moved, and the next primary must not find it where it was.
        leadership.mark_replaced(filled.into_iter().filter(|scope| self.core.store.state(scope).is_empty())).await;
        self.core.change_role(|role| role.leadership = Some(leadership.into()));
        Ok(())
    }

    pub fn step_down(&self) {
        self.core.change_role(|role| role.leadership = None);
    }

    /// To begin emptying, it returns when no work is in hand.
    pub async fn set_emptying(&self, is_emptying: bool) {
        self.core.change_role(|role| role.is_emptying = is_emptying);
        self.core.until(|board| !is_emptying || board.nodes.values().all(|node| node.runs.is_empty())).await;
    }

    /// All that is queued, held or parked here.
    pub fn holds(&self) -> leat_flow::Load {
        self.core.store.load_under("")
    }

    /// Whether it is emptying, and neither holds anything nor can come to.
    pub fn is_emptied(&self) -> bool {
        let board = self.core.board.lock();
        board.role.is_emptying
            && board.nodes.values().all(|node| node.runs.is_empty())
            && self.core.arriving.load(SeqCst) == 0
            && self.core.loads().is_empty()
    }
}

/// Commits only what differs, in pieces: if it breaks off, the next term does it again.
fn adopt(core: &Core, scope: Scope, table: BTreeMap<String, String>) -> Result<()> {
    const KEYS_PER_COMMIT: usize = 10_000;
    let changes: Vec<_> = {
        let own = core.store.state(&scope);
        let gone = own.keys().filter(|key| !table.contains_key(*key)).map(|key| (key.clone(), None));
        let differing = table.iter().filter(|(key, value)| own.get(*key) != Some(value));
        gone.chain(differing.map(|(key, value)| (key.clone(), Some(value.as_str())))).collect()
    };
    for piece in changes.chunks(KEYS_PER_COMMIT) {
        let mut work = core.store.begin("".into());
        piece.iter().for_each(|(key, value)| work.set_state(&scope, key, *value));
        work.commit()?;
    }
    Ok(())
}

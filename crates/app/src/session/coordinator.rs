//! Keeping a flow in step with the other nodes of a cluster.

use std::collections::BTreeSet;
use std::sync::Arc;

use leat_engine::{Orphans, Terms};
use leat_flow::{Document, FlowStatus, RunState, Step};
use leat_sdk::async_trait;
use serde::{Deserialize, Serialize};

use super::{QueueTask, Session};
use crate::error::blocking;
use crate::{ApiError, NodeAction, NodeView, QueueLoad};

/// What all nodes agree on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SharedFlow {
    pub text: Arc<str>,
    pub running: BTreeSet<String>,
    /// The text came by undo or redo, so the processors that it brings back get their state again.
    #[serde(default)]
    pub restores: bool,
}

#[derive(Default)]
pub struct SharedChange {
    /// The text that it was made on, and the new one.
    pub text: Option<(Arc<str>, Arc<str>)>,
    /// Goes with `text`.
    pub restores: bool,
    pub start: Vec<String>,
    pub stop: Vec<String>,
}

#[async_trait]
pub trait Peers: Send + Sync {
    fn own_name(&self) -> String;

    /// The newest that this node has heard of.
    fn shared(&self) -> Option<Arc<SharedFlow>>;

    async fn share(&self, change: SharedChange) -> Result<(), ApiError>;

    /// Adds the other nodes' figures, as of their last heartbeats.
    fn whole(&self, own: FlowStatus) -> FlowStatus;

    /// Asks each node for a heartbeat now.
    async fn refresh(&self);

    /// Ends when nothing waits for these processors on any node.
    async fn drain(&self, ids: &[String]) -> Result<(), ApiError>;

    /// On the other nodes that answer. Before one of them moves or drops anything, it takes up this node's flow.
    async fn have_others_perform(&self, task: &QueueTask) -> Result<Vec<QueueLoad>, ApiError>;

    fn nodes(&self) -> Vec<NodeView>;

    async fn change_node(&self, node: &str, action: NodeAction) -> Result<(), ApiError>;
}

impl Session {
    pub fn join(&self, peers: Arc<dyn Peers>) {
        let _ = self.peers.set(peers);
    }

    pub(crate) fn peers(&self) -> Option<Arc<dyn Peers>> {
        self.peers.get().cloned()
    }

    /// Starts and stops processors, on every node.
    pub(super) async fn switch(&self, start: &[String], stop: &[String]) -> Result<(), ApiError> {
        let Some(peers) = self.peers() else {
            self.engine.stop(stop);
            self.engine.start(start);
            return Ok(());
        };
        let status = self.engine.status();
        let can_start = |id: &&String| {
            status.processors.get(*id).is_some_and(|own| !matches!(own.state, RunState::Invalid | RunState::Disabled))
        };
        let start = start.iter().filter(can_start).cloned().collect();
        peers.share(SharedChange { start, stop: stop.into(), ..SharedChange::default() }).await?;
        self.catch_up().await
    }

    /// Takes up the cluster's flow, and runs what the cluster runs.
    pub async fn catch_up(&self) -> Result<(), ApiError> {
        let mut state = self.state.lock().await;
        // Only now, since an edit of this node's own may have come first.
        let Some(shared) = self.peers().and_then(|peers| peers.shared()) else { return Ok(()) };
        let (before, text) = (state.current.document.text().clone(), shared.text.clone());
        if text != before {
            let parse = move |_: &_| Ok((Document::parse(&text)?.into(), ()));
            let (next, ()) = self.resolve_like(&state.current, parse).await?;
            let running = self.engine.wanted_running();
            self.engine
                .apply_on(next.plan.clone(), Terms { orphans: Orphans::Keep, restores: shared.restores })
                .await?;
            let stopped = self.stopped_by(&state.current, &next, running);
            let (location, text) = (self.location().clone(), shared.text.clone());
            blocking(move || location.save(&text)).await?;
            state.advance(next);
            state.history.record(Step { label: "Edit on another node".into(), text: before, stopped }, None);
            state.file_error = None;
            self.publish(&state);
        }
        let mut unwanted = self.engine.wanted_running();
        unwanted.retain(|id| !shared.running.contains(id));
        self.engine.stop(&unwanted);
        self.engine.start(&shared.running.iter().cloned().collect::<Vec<_>>());
        Ok(())
    }
}

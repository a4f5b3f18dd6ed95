//! Keeping a flow in step with the other nodes of a cluster.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use leat_engine::EngineError;
use leat_model::{Document, FlowStatus, Plan, QueueRef, RunState};
use leat_sdk::async_trait;
use serde::{Deserialize, Serialize};

use super::Session;
use crate::error::blocking;
use crate::{ApiError, NodeAction, NodeView};

/// What all nodes agree on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SharedFlow {
    pub text: Arc<str>,
    pub running: BTreeSet<String>,
}

#[derive(Default)]
pub struct SharedChange {
    /// The text that it was made on, and the new one.
    pub text: Option<(Arc<str>, Arc<str>)>,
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
        peers.share(SharedChange { text: None, start, stop: stop.into() }).await?;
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
            self.engine.impose(next.plan.clone()).await?;
            let (location, text) = (self.location().clone(), shared.text.clone());
            blocking(move || location.save(&text)).await?;
            state.advance(next);
            state.history.record("Edit on another node".into(), before, None);
            state.file_error = None;
            self.publish(&state);
        }
        let mut unwanted = self.engine.wanted_running();
        unwanted.retain(|id| !shared.running.contains(id));
        self.engine.stop(&unwanted);
        self.engine.start(&shared.running.iter().cloned().collect::<Vec<_>>());
        Ok(())
    }

    /// Offers an edit to the engine and then to the cluster. If either refuses, nothing has changed.
    pub(super) async fn put_in_force(&self, from: &super::Resolved, to: &super::Resolved) -> Result<(), ApiError> {
        let Some(peers) = self.peers() else { return self.apply(from, to).await };
        self.spare_data_elsewhere(&*peers, &from.plan, &to.plan).await?;
        let mut stop = self.engine.wanted_running();
        self.apply(from, to).await?;
        let still_running: HashSet<_> = self.engine.wanted_running().into_iter().collect();
        stop.retain(|id| !still_running.contains(id));
        let text = Some((from.document.text().clone(), to.document.text().clone()));
        let shared = peers.share(SharedChange { text, start: Vec::new(), stop: stop.clone() }).await;
        if shared.is_err() {
            self.engine.impose(from.plan.clone()).await?;
            self.engine.start(&stop);
        }
        shared
    }

    async fn spare_data_elsewhere(&self, peers: &dyn Peers, from: &Plan, to: &Plan) -> Result<(), ApiError> {
        let connections: Vec<_> = from.connections.keys().filter(|id| !to.connections.contains_key(*id)).collect();
        let processors: Vec<_> = from.processors.keys().filter(|id| !to.processors.contains_key(*id)).collect();
        if connections.is_empty() && processors.is_empty() {
            return Ok(());
        }
        peers.refresh().await;
        let (status, mut orphans) = (self.status(), Vec::new());
        for id in connections {
            orphans.extend(status.connections.get(id).map(|own| (QueueRef::Connection(id.clone()), own.queued)));
        }
        for (id, own) in processors.into_iter().filter_map(|id| Some((id, status.processors.get(id)?))) {
            orphans.extend([(QueueRef::Parked(id.clone()), own.parked), (QueueRef::Held(id.clone()), own.held)]);
        }
        orphans.retain(|(_, load)| load.flowfiles > 0);
        if orphans.is_empty() { Ok(()) } else { Err(EngineError::WouldOrphan(orphans).into()) }
    }
}

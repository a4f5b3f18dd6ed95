//! Several servers that run one flow, each on its own share of the data.
//!
//! ZooKeeper decides all that nodes must agree on. Under `/leat/NAME`:
//!
//! | Path | Holds |
//! | --- | --- |
//! | `roll/nodes/NODE` | Each node that belongs, until it is removed. |
//! | `roll/members/NODE` | Ephemeral: each that is there now. The oldest is the coordinator. |
//! | `roll/primary` | The session that the coordinator has appointed. Its version fences the state. |
//! | `flow` | The flow's text and what is running. Its version is the revision. |
//! | `state/…` | A log of changes to the state of primary-only processors. |
//! | `parts/…` | The pieces of what is too large for one znode. |
//!
//! Heartbeats, data and questions go from node to node over HTTP.

mod courier;
mod door;
mod flow;
mod heartbeat;
mod keeper;
mod membership;
mod merge;
mod peer;
mod primary;
mod queue_tasks;
mod roll;
mod state;
mod whole;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use axum::Router;
use leat_app::{
    ApiError, ErrorCode, NodeAction, NodeView, Peers, QueueLoad, QueueTask, Session, SharedChange, SharedFlow,
};
use leat_flow::FlowStatus;
use leat_sdk::async_trait;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;

use crate::keeper::Keeper;
use crate::peer::Peer;
use crate::roll::Roll;

pub struct Settings {
    /// As `host:port,host:port`.
    pub zookeeper: String,
    pub name: String,
    pub node: String,
    /// Where the other nodes reach this one.
    pub address: String,
    /// The same on every node.
    pub secret: String,
    /// How long ZooKeeper waits for a node before it counts it as gone.
    pub timeout: Duration,
    /// A PEM file with the authority of the other nodes' certificates.
    pub authorities: Option<PathBuf>,
}

pub struct Cluster {
    settings: Settings,
    session: Arc<Session>,
    /// What it gives a cluster that has no flow yet.
    first_text: Arc<str>,
    /// This node's own API, which knows of no other.
    local: Router,
    /// Callers show the one and are shown the other. Both are new at each start, and only ZooKeeper tells them.
    key: String,
    proof: String,
    /// Tells this run's totals from those of the last.
    basis: u64,
    keeper: Mutex<Option<Keeper>>,
    /// Until then, ZooKeeper cannot have given this node up.
    lease: Mutex<Option<Instant>>,
    roll: watch::Sender<Roll>,
    flow: watch::Sender<Option<flow::Revision>>,
    peers: Mutex<BTreeMap<String, Arc<Peer>>>,
    /// A node has begun or ceased to answer.
    crew_changed: Notify,
    /// It is emptying, and its processors have stopped.
    is_resting: AtomicBool,
    look_again: Notify,
    followed: Mutex<Option<i32>>,
}

/// Why a node stops being one.
pub enum Ending {
    Removed,
    Refused(String),
}

impl Cluster {
    pub async fn new(settings: Settings, session: Arc<Session>, local: Router) -> Arc<Self> {
        let cluster = Arc::new(Self {
            settings,
            first_text: session.text().await,
            session,
            local,
            key: leat_http::new_secret(),
            proof: leat_http::new_secret(),
            basis: fastrand::u64(..),
            keeper: Mutex::default(),
            lease: Mutex::default(),
            roll: watch::Sender::default(),
            flow: watch::Sender::default(),
            peers: Mutex::default(),
            crew_changed: Notify::new(),
            is_resting: false.into(),
            look_again: Notify::new(),
            followed: Mutex::default(),
        });
        cluster.session.join(cluster.clone());
        cluster
    }

    /// Takes part for as long as it is polled, and outlasts any absence of ZooKeeper.
    pub async fn run(self: Arc<Self>) -> Ending {
        let mut tasks = JoinSet::new();
        tasks.spawn(self.clone().follow_flow());
        tasks.spawn(self.clone().play_role());
        tasks.spawn(self.clone().listen_for_heartbeats());
        tasks.spawn(self.clone().carry_data());
        self.stay_joined().await
    }

    /// Resolves once the node runs the cluster's flow.
    pub async fn joined(&self) -> Result<(), ApiError> {
        let _ = self.flow.subscribe().wait_for(Option::is_some).await;
        self.session.catch_up().await
    }

    /// Lets the others take over now, and not after the time-out.
    pub async fn leave(&self) {
        let Some(keeper) = self.keeper.lock().take() else { return };
        let _ = tokio::time::timeout(Duration::from_secs(2), self.resign(&keeper)).await;
    }

    fn is_in_touch(&self) -> bool {
        self.lease.lock().is_some_and(|until| Instant::now() < until)
    }

    fn keeper(&self) -> Result<Keeper, ApiError> {
        self.keeper.lock().clone().filter(|_| self.is_in_touch()).ok_or_else(|| out_of_touch("there is no session"))
    }
}

fn out_of_touch(cause: impl std::fmt::Display) -> ApiError {
    let message = format!("This node cannot reach ZooKeeper ({cause}). Edits, starts and stops need it.");
    ApiError::new(ErrorCode::Unreachable, message)
}

#[async_trait]
impl Peers for Cluster {
    fn own_name(&self) -> String {
        self.settings.node.clone()
    }

    fn shared(&self) -> Option<Arc<SharedFlow>> {
        self.flow.borrow().as_ref().map(|revision| revision.flow.clone())
    }

    async fn share(&self, change: SharedChange) -> Result<(), ApiError> {
        self.change_flow(change).await
    }

    fn whole(&self, own: FlowStatus) -> FlowStatus {
        let others: Vec<_> = self.peers().iter().map(|peer| (peer.name.clone(), peer.heartbeat())).collect();
        merge::status(&self.settings.node, own, &others)
    }

    async fn refresh(&self) {
        futures_util::future::join_all(self.peers().iter().map(|peer| self.hear(peer))).await;
    }

    async fn drain(&self, ids: &[String]) -> Result<(), ApiError> {
        self.drain_everywhere(ids).await
    }

    async fn have_others_perform(&self, task: &QueueTask) -> Result<Vec<QueueLoad>, ApiError> {
        self.hand_out(task).await
    }

    fn nodes(&self) -> Vec<NodeView> {
        self.describe_nodes()
    }

    async fn change_node(&self, node: &str, action: NodeAction) -> Result<(), ApiError> {
        self.refresh().await;
        self.change_duty(node, action).await
    }
}

//! How each node is: this one's heartbeat, listening for the others', and emptying or removing a node.

use std::sync::Arc;
use std::time::Duration;

use leat_app::{ApiError, ErrorCode, Health, NodeAction, NodeMode, NodeView, Reply, Session, now_ms};
use leat_flow::FlowStatus;

use crate::connection::{Connection, out_of_touch};
use crate::follower::Follower;
use crate::heartbeat::Heartbeat;
use crate::members::{Member, NODES, Node};
use crate::membership::Membership;
use crate::peers::Peers;

const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);

pub struct Monitor {
    session: Arc<Session>,
    connection: Arc<Connection>,
    membership: Arc<Membership>,
    peers: Arc<Peers>,
    follower: Arc<Follower>,
    /// Tells this run's totals from those of the last.
    basis: u64,
}

impl Monitor {
    pub fn new(
        session: Arc<Session>,
        connection: Arc<Connection>,
        membership: Arc<Membership>,
        peers: Arc<Peers>,
        follower: Arc<Follower>,
    ) -> Self {
        Self { session, connection, membership, peers, follower, basis: fastrand::u64(..) }
    }

    /// Never ends.
    pub async fn run(self: Arc<Self>) {
        tokio::join!(self.poll_heartbeats(), self.renew_figures());
    }

    async fn poll_heartbeats(&self) {
        let mut member_changes = self.membership.subscribe();
        let mut was_in_touch = false;
        loop {
            self.peers.refresh().await;
            if was_in_touch != self.connection.is_in_touch() {
                was_in_touch = !was_in_touch;
                self.session.engine().note_change();
            }
            let _ = tokio::time::timeout(HEARTBEAT_INTERVAL, member_changes.changed()).await;
        }
    }

    async fn renew_figures(&self) {
        loop {
            self.peers.figures_changed().await;
            self.session.engine().note_change();
        }
    }

    pub fn own_heartbeat(&self) -> Heartbeat {
        let engine = self.session.engine();
        Heartbeat {
            status: FlowStatus { basis: self.basis, ..self.session.own_status() },
            holds: engine.holds(),
            is_emptied: engine.is_emptied(),
            is_in_touch: self.connection.is_in_touch(),
            revision: self.follower.version(),
            problems: self.session.view().problems.len(),
        }
    }

    pub fn describe_nodes(&self) -> Vec<NodeView> {
        let members = self.membership.members().clone();
        let own = Arc::new(self.own_heartbeat());
        let describe = |(name, node): (&String, &Node)| {
            let (last, current) = match self.peers.get(name) {
                Some(peer) => (peer.last_heard(), peer.answers()),
                None => (Some((own.clone(), now_ms())), true),
            };
            let member = members.member(name);
            let heartbeat = last.as_ref().map(|(heartbeat, _)| heartbeat);
            let is_named = |holder: Option<&Member>| holder.is_some_and(|holder| holder.name == *name);
            NodeView {
                name: name.clone(),
                address: member.map_or(&node.address, |member| &member.address).clone(),
                health: match heartbeat.filter(|_| current) {
                    Some(heartbeat) if heartbeat.is_in_touch => Health::Healthy,
                    Some(_) => Health::CutOff,
                    None if member.is_some() => Health::Silent,
                    None => Health::Missing,
                },
                duty: match heartbeat {
                    _ if !node.is_emptying => NodeMode::Working,
                    Some(heartbeat) if heartbeat.is_emptied => NodeMode::Empty,
                    _ => NodeMode::Emptying,
                },
                is_coordinator: is_named(members.coordinator()),
                is_primary: is_named(members.primary()),
                heard_at: last.as_ref().map(|(_, time)| *time),
                holds: heartbeat.map(|heartbeat| heartbeat.holds),
                free_bytes: heartbeat.map(|heartbeat| heartbeat.status.storage.free_bytes),
                revision: heartbeat.and_then(|heartbeat| heartbeat.revision),
                problems: heartbeat.map_or(0, |heartbeat| heartbeat.problems),
            }
        };
        members.nodes.iter().map(describe).collect()
    }

    pub async fn change_node(&self, name: &str, action: NodeAction) -> Reply<()> {
        self.peers.refresh().await;
        let zookeeper = self.connection.get()?;
        let nodes = self.describe_nodes();
        let path = format!("{NODES}/{name}");
        let refuse = |why: String| Err(ApiError::new(ErrorCode::BadRequest, why));
        let Some(node) = nodes.iter().find(|node| node.name == name) else {
            return Err(ApiError::new(ErrorCode::NotFound, format!("The cluster has no node `{name}`.")));
        };
        let has_successor = nodes.iter().any(|other| other.name != name && other.duty == NodeMode::Working);
        let outcome = match action {
            NodeAction::Empty if !has_successor => {
                return refuse(format!("No other node is there to take the data of `{name}`."));
            }
            NodeAction::Remove if node.health != Health::Missing && node.duty != NodeMode::Empty => {
                return refuse(format!("`{name}` may still hold data. Empty it first."));
            }
            NodeAction::Remove => zookeeper.client.delete(&path, None).await,
            NodeAction::Empty | NodeAction::Resume => {
                let record = Node { address: node.address.clone(), is_emptying: action == NodeAction::Empty };
                zookeeper
                    .client
                    .set_data(&path, &serde_json::to_vec(&record).map_err(ApiError::failed)?, None)
                    .await
                    .map(drop)
            }
        };
        outcome.map_err(out_of_touch)
    }
}

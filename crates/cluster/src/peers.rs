//! The other nodes, and which of them answer.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::heartbeat::Heartbeat;
use crate::members::Members;
use crate::peer::Peer;
use crate::settings::OwnNode;

const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Peers {
    own: Arc<OwnNode>,
    by_name: Mutex<BTreeMap<String, Arc<Peer>>>,
    availability: Notify,
    figures: Notify,
}

impl Peers {
    pub fn new(own: Arc<OwnNode>) -> Self {
        Self { own, by_name: Mutex::default(), availability: Notify::new(), figures: Notify::new() }
    }

    pub fn get(&self, name: &str) -> Option<Arc<Peer>> {
        self.by_name.lock().get(name).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Peer>> {
        self.by_name.lock().values().cloned().collect()
    }

    pub fn answering(&self) -> Vec<Arc<Peer>> {
        self.all().into_iter().filter(|peer| peer.answers()).collect()
    }

    /// One that ZooKeeper has lost is still called, since it may only be cut off from there.
    pub fn update(&self, members: &Members) {
        let mut peers = self.by_name.lock();
        peers.retain(|name, _| members.nodes.contains_key(name));
        for name in members.nodes.keys().filter(|name| *name != self.own.node_name()) {
            let member = members.member(name);
            if peers.get(name).is_some_and(|known| member.is_none_or(|member| known.is(member))) {
                continue;
            }
            let peer = Peer::new(name, member, self.own.settings.authorities.as_deref());
            if let Some(earlier) = peers.insert(name.clone(), peer.into()) {
                earlier.note_heartbeat(None);
            }
        }
    }

    /// Asks each node for a heartbeat now.
    pub async fn refresh(&self) {
        join_all(self.all().iter().map(|peer| self.refresh_one(peer))).await;
    }

    pub async fn refresh_one(&self, peer: &Peer) {
        let before = peer.heartbeat();
        let reply = peer.call::<Heartbeat>("/heartbeat", &(), HEARTBEAT_TIMEOUT).await;
        let error = reply.as_ref().err().cloned();
        if peer.note_heartbeat(reply.ok()) {
            if let Some(error) = error {
                tracing::warn!("No heartbeat from `{}`. {error}", peer.name());
            }
            self.availability.notify_one();
        }
        if peer.heartbeat() != before {
            self.figures.notify_one();
        }
    }

    /// Resolves when a node has begun or ceased to answer. For one listener.
    pub async fn availability_changed(&self) {
        self.availability.notified().await;
    }

    /// Resolves when a heartbeat has differed from the one before. For one listener.
    pub async fn figures_changed(&self) {
        self.figures.notified().await;
    }
}

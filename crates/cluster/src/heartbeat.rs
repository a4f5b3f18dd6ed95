//! Each node asks each other for its figures, which also tells its health.

use std::sync::Arc;
use std::time::Duration;

use leat_app::{Duty, Health, NodeView, Peers, now_ms};
use leat_flow::{FlowStatus, Load};
use serde::{Deserialize, Serialize};

use crate::Cluster;
use crate::peer::Peer;

const INTERVAL: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Heartbeat {
    pub status: FlowStatus,
    holds: Load,
    is_emptied: bool,
    is_in_touch: bool,
    revision: Option<i32>,
    problems: usize,
}

impl Cluster {
    pub(crate) fn own_heartbeat(&self) -> Heartbeat {
        let engine = self.session.engine();
        Heartbeat {
            status: FlowStatus { basis: self.basis, ..self.session.own_status() },
            holds: engine.holds(),
            is_emptied: engine.is_emptied(),
            is_in_touch: self.is_in_touch(),
            revision: *self.followed.lock(),
            problems: self.session.view().problems.len(),
        }
    }

    pub(crate) async fn listen_for_heartbeats(self: Arc<Self>) {
        let (mut rolls, mut was_in_touch) = (self.roll.subscribe(), false);
        loop {
            self.refresh().await;
            if std::mem::replace(&mut was_in_touch, self.is_in_touch()) != was_in_touch {
                self.session.engine().note_change();
            }
            let _ = tokio::time::timeout(INTERVAL, rolls.changed()).await;
        }
    }

    pub(crate) async fn hear(&self, peer: &Peer) {
        let (before, reply) = (peer.heartbeat(), peer.call::<Heartbeat>("/heartbeat", &(), PATIENCE).await);
        let trouble = reply.map(|heartbeat| *peer.heard.lock() = Some((heartbeat.into(), now_ms()))).err();
        if peer.answers.send_if_modified(|answers| std::mem::replace(answers, trouble.is_none()) != *answers) {
            trouble.iter().for_each(|trouble| tracing::warn!("No heartbeat from `{}`. {trouble}", peer.name));
            self.crew_changed.notify_one();
        }
        if peer.heartbeat() != before {
            self.session.engine().note_change();
        }
    }

    pub(crate) fn describe_nodes(&self) -> Vec<NodeView> {
        let (roll, peers, own) =
            (self.roll.borrow().clone(), self.peers.lock().clone(), Arc::new(self.own_heartbeat()));
        let describe = |(name, node): (&String, &crate::roll::Node)| {
            let (last, current) = match peers.get(name) {
                Some(peer) => (peer.heard.lock().clone(), peer.answers.borrow().to_owned()),
                None => (Some((own.clone(), now_ms())), true),
            };
            let (member, heartbeat) = (roll.member(name), last.as_ref().map(|(heartbeat, _)| heartbeat));
            let is_named = |holder: Option<&crate::roll::Member>| holder.is_some_and(|holder| holder.name == *name);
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
                    _ if !node.is_emptying => Duty::Working,
                    Some(heartbeat) if heartbeat.is_emptied => Duty::Empty,
                    _ => Duty::Emptying,
                },
                is_coordinator: is_named(roll.coordinator()),
                is_primary: is_named(roll.primary()),
                heard_at: last.as_ref().map(|(_, time)| *time),
                holds: heartbeat.map(|heartbeat| heartbeat.holds),
                free_bytes: heartbeat.map(|heartbeat| heartbeat.status.storage.free_bytes),
                revision: heartbeat.and_then(|heartbeat| heartbeat.revision),
                problems: heartbeat.map_or(0, |heartbeat| heartbeat.problems),
            }
        };
        roll.nodes.iter().map(describe).collect()
    }
}

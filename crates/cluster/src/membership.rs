//! Joining, staying joined, the coordinator's work, and leaving.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use leat_app::{ApiError, Duty, ErrorCode, Health, NodeAction};
use zookeeper_client::{AddWatchMode, Error};

use crate::keeper::{FLEETING, Keeper, LASTING, Result, despite, unreadable};
use crate::roll::{MEMBERS, Member, NODES, Node, PRIMARY, Roll};
use crate::{Cluster, Ending, Settings, out_of_touch};

const REJOIN_PAUSE: Duration = Duration::from_millis(250);
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

impl Cluster {
    pub(crate) async fn stay_joined(&self) -> Ending {
        let mut has_complained = false;
        loop {
            let trouble = match self.attend().await {
                Ok(ending) => return ending,
                Err(Error::NoAuth) => {
                    return Ending::Refused(format!(
                        "The cluster `{}` has another secret than this node.",
                        self.settings.name
                    ));
                }
                Err(error @ Error::BadArguments(_)) => return Ending::Refused(format!("--zookeeper: {error}.")),
                Err(error) => error.to_string(),
            };
            let was_joined = self.keeper.lock().take().is_some();
            if !std::mem::replace(&mut has_complained, true) || was_joined {
                tracing::warn!("ZooKeeper at {} cannot be used: {trouble}. Trying on.", self.settings.zookeeper);
            }
            *self.lease.lock() = None;
            tokio::time::sleep(REJOIN_PAUSE).await;
        }
    }

    /// Lasts as long as one session.
    async fn attend(&self) -> Result<Ending> {
        let Settings { zookeeper, name, secret, timeout, .. } = &self.settings;
        let keeper = Keeper::connect(zookeeper, name, secret, *timeout).await?;
        let mut roll_changes = keeper.0.watch("/roll", AddWatchMode::PersistentRecursive).await?;
        let mut flow_changes = keeper.0.watch("/flow", AddWatchMode::Persistent).await?;
        if let Some(ending) = self.register(&keeper).await? {
            return Ok(ending);
        }
        *self.keeper.lock() = Some(keeper.clone());
        tracing::info!("Joined the cluster `{}` as `{}`.", self.settings.name, self.settings.node);
        let (mut swept_at, mut suspects) = (Instant::now(), BTreeSet::new());
        loop {
            let mut outcome = self.look(&keeper).await;
            if swept_at.elapsed() > SWEEP_INTERVAL && self.is(self.roll.borrow().coordinator()) && outcome.is_ok() {
                swept_at = Instant::now();
                outcome = keeper.sweep(&mut suspects).await.and(outcome);
            }
            match outcome {
                Ok(Some(ending)) => return Ok(ending),
                Err(error) if keeper.0.state().is_terminated() => return Err(error),
                // The session may yet be saved.
                Err(error) => tracing::debug!("ZooKeeper did not answer: {error}"),
                Ok(None) => {}
            }
            tokio::select! {
                _ = roll_changes.changed() => {}
                _ = flow_changes.changed() => {}
                () = self.look_again.notified() => {}
                () = tokio::time::sleep(keeper.0.session_timeout() / 8) => {}
            }
            if keeper.0.state().is_terminated() {
                return Err(Error::SessionExpired);
            }
        }
    }

    pub(crate) fn is(&self, member: Option<&Member>) -> bool {
        member.is_some_and(|member| member.key == self.key)
    }

    fn own_path(&self, parent: &str) -> String {
        format!("{parent}/{}", self.settings.node)
    }

    fn own_record(&self) -> Result<Vec<u8>> {
        let member = Member {
            name: self.settings.node.clone(),
            address: self.settings.address.clone(),
            store: self.session.engine().store_id(),
            key: self.key.clone(),
            proof: self.proof.clone(),
            is_resting: self.is_resting.load(SeqCst),
            session: 0,
        };
        serde_json::to_vec(&member).map_err(unreadable)
    }

    async fn register(&self, keeper: &Keeper) -> Result<Option<Ending>> {
        let (roll, name) = (Roll::read(keeper).await?, &self.settings.node);
        if self.is_resting.load(SeqCst) && !roll.nodes.contains_key(name) {
            return Ok(Some(Ending::Removed));
        }
        // This process has the data folder's lock, so an earlier one with that folder is dead.
        match roll.member(name) {
            Some(earlier) if earlier.store != self.session.engine().store_id() => {
                return Ok(Some(self.name_is_taken()));
            }
            Some(_) => despite(Error::NoNode, keeper.0.delete(&self.own_path(MEMBERS), None).await)?,
            None => {}
        }
        let is_emptying = roll.nodes.get(name).is_some_and(|node| node.is_emptying);
        let node =
            serde_json::to_vec(&Node { address: self.settings.address.clone(), is_emptying }).map_err(unreadable)?;
        despite(Error::NodeExists, keeper.0.create(&self.own_path(NODES), &node, &LASTING).await)?;
        keeper.0.create(&self.own_path(MEMBERS), &self.own_record()?, &FLEETING).await?;
        Ok(None)
    }

    fn name_is_taken(&self) -> Ending {
        Ending::Refused(format!(
            "Another process is in the cluster as `{}`. Choose a name with --node.",
            self.settings.node
        ))
    }

    /// Reads how things stand, and does the coordinator's work if that falls to this node.
    async fn look(&self, keeper: &Keeper) -> Result<Option<Ending>> {
        let (asked_at, roll) = (Instant::now(), Roll::read(keeper).await?);
        let own = roll.member(&self.settings.node);
        match own {
            _ if !roll.nodes.contains_key(&self.settings.node) => return Ok(Some(Ending::Removed)),
            _ if !self.is(own) => return Ok(Some(self.name_is_taken())),
            Some(own) if own.is_resting != self.is_resting.load(SeqCst) => {
                keeper.0.set_data(&self.own_path(MEMBERS), &self.own_record()?, None).await?;
            }
            _ => {}
        }
        if let Some(next) = roll.next_primary().filter(|_| self.is(roll.coordinator()) && roll.primary().is_none()) {
            let appointment = keeper.0.set_data(PRIMARY, next.session.to_string().as_bytes(), Some(roll.appointed.1));
            despite(Error::BadVersion, appointment.await)?;
        }
        self.meet(&roll);
        self.roll.send_if_modified(|known| std::mem::replace(known, roll) != *known);
        *self.lease.lock() = Some(asked_at + keeper.0.session_timeout() * 3 / 4);
        self.read_flow(keeper).await.map(|_| None)
    }

    pub(crate) async fn resign(&self, keeper: &Keeper) -> Result<()> {
        let (_, stat) = keeper.0.get_data(&self.own_path(MEMBERS)).await?;
        let is_own = stat.ephemeral_owner == keeper.0.session_id().0;
        if is_own { keeper.0.delete(&self.own_path(MEMBERS), Some(stat.version)).await } else { Ok(()) }
    }

    pub(crate) async fn change_duty(&self, name: &str, action: NodeAction) -> std::result::Result<(), ApiError> {
        let (keeper, nodes, path) = (self.keeper()?, self.describe_nodes(), format!("{NODES}/{name}"));
        let refuse = |why: String| Err(ApiError::new(ErrorCode::BadRequest, why));
        let Some(node) = nodes.iter().find(|node| node.name == name) else {
            return Err(ApiError::new(ErrorCode::NotFound, format!("The cluster has no node `{name}`.")));
        };
        let has_heir = nodes.iter().any(|other| other.name != name && other.duty == Duty::Working);
        let outcome = match action {
            NodeAction::Empty if !has_heir => {
                return refuse(format!("No other node is there to take the data of `{name}`."));
            }
            NodeAction::Remove if node.health != Health::Missing && node.duty != Duty::Empty => {
                return refuse(format!("`{name}` may still hold data. Empty it first."));
            }
            NodeAction::Remove => keeper.0.delete(&path, None).await,
            NodeAction::Empty | NodeAction::Resume => {
                let record = Node { address: node.address.clone(), is_emptying: action == NodeAction::Empty };
                keeper.0.set_data(&path, &serde_json::to_vec(&record).map_err(ApiError::failed)?, None).await.map(drop)
            }
        };
        outcome.map_err(out_of_touch)
    }
}

//! Taking up and laying down the primary role.

use std::sync::Arc;
use std::time::Duration;

use leat_engine::{Engine, SharedState, StateChange};
use leat_sdk::async_trait;
use zookeeper_client::Error;

use crate::connection::Connection;
use crate::membership::Membership;
use crate::settings::OwnNode;
use crate::state::StateLog;

const RETRY_PAUSE: Duration = Duration::from_millis(250);

/// One node's time as the primary.
struct Term {
    role: Arc<PrimaryRole>,
    appointed: (i64, i32),
    log: tokio::sync::Mutex<StateLog>,
}

pub struct PrimaryRole {
    own: Arc<OwnNode>,
    engine: Engine,
    connection: Arc<Connection>,
    membership: Arc<Membership>,
}

impl PrimaryRole {
    pub fn new(own: Arc<OwnNode>, engine: Engine, connection: Arc<Connection>, membership: Arc<Membership>) -> Self {
        Self { own, engine, connection, membership }
    }

    /// Keeps the engine's role as ZooKeeper has it.
    pub async fn run(self: Arc<Self>) {
        let engine = &self.engine;
        let mut member_changes = self.membership.subscribe();
        let mut term = None;
        while member_changes.changed().await.is_ok() {
            let members = member_changes.borrow_and_update().clone();
            let wanted = self.membership.is_own(members.primary()).then_some(members.appointed);
            if term.take_if(|term| Some(*term) != wanted).is_some() {
                engine.step_down();
                tracing::info!("This node is no longer the primary.");
            }
            let is_emptying = members.is_emptying(self.own.node_name());
            if is_emptying != self.membership.is_resting() {
                engine.set_emptying(is_emptying).await;
                self.membership.set_resting(is_emptying);
            }
            if let Some(appointed) = wanted.filter(|_| term.is_none()) {
                match self.take_over(appointed).await {
                    Ok(()) => term = wanted,
                    Err(error) => {
                        tracing::warn!("This node cannot become the primary yet: {error}");
                        tokio::time::sleep(RETRY_PAUSE).await;
                        member_changes.mark_changed();
                    }
                }
            }
        }
    }

    async fn take_over(
        self: &Arc<Self>,
        appointed: (i64, i32),
    ) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let log = StateLog::read(self.connection.get()?, appointed.1).await?;
        let tables = log.tables.clone();
        let term = Term { role: self.clone(), appointed, log: log.into() };
        self.engine.lead(tables, Arc::new(term)).await?;
        tracing::info!("This node is the primary.");
        Ok(())
    }
}

#[async_trait]
impl SharedState for Term {
    fn holds(&self) -> bool {
        self.role.connection.is_in_touch() && self.role.membership.members().appointed == self.appointed
    }

    async fn write(&self, changes: Vec<StateChange>) -> Result<(), String> {
        self.log.lock().await.append(changes).await.map_err(|error| match error {
            Error::BadVersion => "Its state was not shared, since another node has become the primary.".into(),
            error => format!("Its state could not be shared through ZooKeeper: {error}."),
        })
    }
}

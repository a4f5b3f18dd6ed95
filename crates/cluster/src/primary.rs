//! Taking up and laying down the primary role.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use leat_engine::{SharedState, StateChange};
use leat_sdk::async_trait;
use zookeeper_client::Error;

use crate::Cluster;
use crate::state::StateLog;

const RETRY_PAUSE: Duration = Duration::from_millis(250);

/// One node's time as the primary.
struct Term {
    cluster: Arc<Cluster>,
    appointed: (i64, i32),
    log: tokio::sync::Mutex<StateLog>,
}

impl Cluster {
    /// Keeps the engine's role as the roll says.
    pub(crate) async fn play_role(self: Arc<Self>) {
        let (mut rolls, engine, mut term) = (self.roll.subscribe(), self.session.engine(), None);
        while rolls.changed().await.is_ok() {
            let roll = rolls.borrow_and_update().clone();
            let wanted = self.is(roll.primary()).then_some(roll.appointed);
            if term.take_if(|term| Some(*term) != wanted).is_some() {
                engine.step_down();
                tracing::info!("This node is no longer the primary.");
            }
            let is_emptying = roll.is_emptying(&self.settings.node);
            if is_emptying != self.is_resting.load(SeqCst) {
                engine.set_emptying(is_emptying).await;
                self.is_resting.store(is_emptying, SeqCst);
                self.look_again.notify_one();
            }
            if let Some(appointed) = wanted.filter(|_| term.is_none()) {
                match self.take_over(appointed).await {
                    Ok(()) => term = wanted,
                    Err(error) => {
                        tracing::warn!("This node cannot become the primary yet: {error}");
                        tokio::time::sleep(RETRY_PAUSE).await;
                        rolls.mark_changed();
                    }
                }
            }
        }
    }

    async fn take_over(
        self: &Arc<Self>,
        appointed: (i64, i32),
    ) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let log = StateLog::read(self.keeper()?, appointed.1).await?;
        let (tables, term) = (log.tables.clone(), Term { cluster: self.clone(), appointed, log: log.into() });
        self.session.engine().lead(tables, Arc::new(term)).await?;
        tracing::info!("This node is the primary.");
        Ok(())
    }
}

#[async_trait]
impl SharedState for Term {
    fn holds(&self) -> bool {
        self.cluster.is_in_touch() && self.cluster.roll.borrow().appointed == self.appointed
    }

    async fn write(&self, changes: Vec<StateChange>) -> Result<(), String> {
        self.log.lock().await.append(changes).await.map_err(|error| match error {
            Error::BadVersion => "Its state was not shared, since another node has become the primary.".into(),
            error => format!("Its state could not be shared through ZooKeeper: {error}."),
        })
    }
}

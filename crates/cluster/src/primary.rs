//! Taking up and laying down the primary role, and the state that goes with it.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use leat_engine::{StateChange, StateKeeper, StateTables};
use leat_sdk::async_trait;
use zookeeper_client::{Error, MultiWriteResult};

use crate::Cluster;
use crate::keeper::{Keeper, NUMBERED, Packed, Result, despite};
use crate::roll::PRIMARY;

const LOG: &str = "/state";
/// Past this many entries, one with the whole state takes their place.
const MAX_ENTRIES: usize = 200;
const RETRY_PAUSE: Duration = Duration::from_millis(250);

/// One node's time as the primary.
struct Term {
    cluster: Arc<Cluster>,
    keeper: Keeper,
    number: i32,
    log: tokio::sync::Mutex<Log>,
}

#[derive(Default)]
struct Log {
    tables: StateTables,
    entries: usize,
}

impl Log {
    fn apply(&mut self, changes: &[StateChange]) {
        for StateChange { scope, is_whole, values } in changes {
            let table = self.tables.entry(scope.clone()).or_default();
            if *is_whole {
                table.clear();
            }
            for (key, value) in values {
                match value {
                    Some(value) => table.insert(key.clone(), value.clone()),
                    None => table.remove(key),
                };
            }
        }
    }

    fn whole(&self) -> Vec<StateChange> {
        let tables = self.tables.iter().map(|(scope, table)| {
            let values = table.iter().map(|(key, value)| (key.clone(), Some(value.clone()))).collect();
            StateChange { scope: scope.clone(), is_whole: true, values }
        });
        tables.collect()
    }
}

impl Cluster {
    /// Keeps the engine's role as the roll says.
    pub(crate) async fn play_role(self: Arc<Self>) {
        let (mut rolls, engine, mut term) = (self.roll.subscribe(), self.session.engine(), None);
        while rolls.changed().await.is_ok() {
            let roll = rolls.borrow_and_update().clone();
            let wanted = self.is(roll.primary()).then_some(roll.appointed.1);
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
            if let Some(number) = wanted.filter(|_| term.is_none()) {
                match self.take_over(number).await {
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
        number: i32,
    ) -> std::result::Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let (keeper, mut log) = (self.keeper()?, Log::default());
        for (_, data, _) in keeper.children(LOG).await? {
            log.apply(&keeper.unpack::<Vec<_>>(&Packed(data)).await?);
            log.entries += 1;
        }
        let tables = log.tables.clone();
        self.session
            .engine()
            .lead(tables, Arc::new(Term { cluster: self.clone(), keeper, number, log: log.into() }))
            .await?;
        tracing::info!("This node is the primary.");
        Ok(())
    }
}

impl Term {
    async fn append(&self, changes: Vec<StateChange>) -> Result<()> {
        let mut log = self.log.lock().await;
        log.apply(&changes);
        let is_whole = log.entries >= MAX_ENTRIES;
        let (packed, mut transaction) = self.keeper.pack(&if is_whole { log.whole() } else { changes }).await?;
        transaction.add_check_version(PRIMARY, self.number)?;
        transaction.add_create(&format!("{LOG}/e"), &packed.0, &NUMBERED)?;
        let made = transaction.commit().await?.pop();
        if is_whole {
            let mut names = self.keeper.0.list_children(LOG).await?;
            names.sort();
            let Some(MultiWriteResult::Create { path, .. }) = &made else { return Ok(()) };
            for earlier in names.iter().map(|name| format!("{LOG}/{name}")).take_while(|earlier| earlier < path) {
                despite(Error::NoNode, self.keeper.0.delete(&earlier, None).await)?;
            }
            log.entries = 0;
        }
        log.entries += 1;
        Ok(())
    }
}

#[async_trait]
impl StateKeeper for Term {
    fn holds(&self) -> bool {
        self.cluster.is_in_touch()
            && self.cluster.roll.borrow().appointed == (self.keeper.0.session_id().0, self.number)
    }

    async fn write(&self, changes: Vec<StateChange>) -> std::result::Result<(), String> {
        self.append(changes).await.map_err(|error| match error {
            Error::BadVersion => "Its state was not shared, since another node has become the primary.".into(),
            error => format!("Its state could not be shared through ZooKeeper: {error}."),
        })
    }
}

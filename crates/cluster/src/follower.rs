//! Keeping this node's session on the cluster's flow.

use std::sync::Arc;
use std::time::Duration;

use leat_app::{Reply, Session};
use parking_lot::Mutex;

use crate::connection::out_of_touch;
use crate::flow::{FlowStore, Revision};

const RETRY_PAUSE: Duration = Duration::from_secs(1);
const CATCH_UP_TIME: Duration = Duration::from_secs(30);

pub struct Follower {
    session: Arc<Session>,
    flow: Arc<FlowStore>,
    in_force: Mutex<Option<i32>>,
}

impl Follower {
    pub fn new(session: Arc<Session>, flow: Arc<FlowStore>) -> Self {
        Self { session, flow, in_force: Mutex::default() }
    }

    /// The version of the cluster's flow that runs here.
    pub fn version(&self) -> Option<i32> {
        *self.in_force.lock()
    }

    pub async fn run(self: Arc<Self>) {
        let mut revisions = self.flow.subscribe();
        loop {
            let version = revisions.borrow_and_update().as_ref().map(|revision| revision.version);
            if let Err(error) = self.session.editor().catch_up().await {
                tracing::warn!("The cluster's flow is not in force here yet. {error}");
                tokio::time::sleep(RETRY_PAUSE).await;
                continue;
            }
            *self.in_force.lock() = version;
            let _ = revisions.changed().await;
        }
    }

    /// Resolves once the node runs the cluster's flow.
    pub async fn joined(&self) -> Reply<()> {
        let _ = self.flow.subscribe().wait_for(Option::is_some).await;
        self.session.editor().catch_up().await
    }

    /// Resolves once the node runs that version, or a later one.
    pub async fn reach(&self, version: i32) -> Reply<()> {
        if self.version() >= Some(version) {
            return Ok(());
        }
        let mut revisions = self.flow.subscribe();
        let has_come = |known: &Option<Revision>| known.as_ref().is_some_and(|known| known.version >= version);
        let heard = async { revisions.wait_for(has_come).await.map(drop) };
        tokio::time::timeout(CATCH_UP_TIME, heard).await.map_err(out_of_touch)?.map_err(out_of_touch)?;
        self.session.editor().catch_up().await
    }
}

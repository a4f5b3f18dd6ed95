//! Having the other nodes count, move or drop their share of some queues.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use futures_util::future::join_all;
use leat_app::{ApiError, QueueLoad, QueueTask};
use serde::{Deserialize, Serialize};

use crate::flow::Revision;
use crate::{Cluster, out_of_touch};

const CATCH_UP_TIME: Duration = Duration::from_secs(30);
const TASK_TIME: Duration = Duration::from_secs(600);

#[derive(Serialize, Deserialize)]
pub struct Assignment {
    task: QueueTask,
    /// The revision of the flow that must be in force first.
    after: Option<i32>,
}

impl Cluster {
    pub(crate) async fn hand_out(&self, task: &QueueTask) -> Result<Vec<QueueLoad>, ApiError> {
        let takes_out = matches!(task, QueueTask::Drop { .. } | QueueTask::Move { .. });
        let after = self.flow.borrow().as_ref().map(|revision| revision.version).filter(|_| takes_out);
        let assignment = Assignment { task: task.clone(), after };
        let peers: Vec<_> = self.peers().into_iter().filter(|peer| *peer.answers.borrow()).collect();
        let calls = peers.iter().map(|peer| peer.call::<Vec<QueueLoad>>("/queue-task", &assignment, TASK_TIME));
        let mut loads = Vec::new();
        for reply in join_all(calls).await {
            loads.extend(reply?);
        }
        Ok(loads)
    }

    async fn reach(&self, version: i32) -> Result<(), ApiError> {
        if *self.followed.lock() >= Some(version) {
            return Ok(());
        }
        let mut revisions = self.flow.subscribe();
        let has_come = |known: &Option<Revision>| known.as_ref().is_some_and(|known| known.version >= version);
        let heard = async { revisions.wait_for(has_come).await.map(drop) };
        tokio::time::timeout(CATCH_UP_TIME, heard).await.map_err(out_of_touch)?.map_err(out_of_touch)?;
        self.session.catch_up().await
    }
}

pub async fn perform(
    State(cluster): State<Arc<Cluster>>,
    Json(Assignment { task, after }): Json<Assignment>,
) -> Result<Json<Vec<QueueLoad>>, ApiError> {
    let Some(version) = after else { return cluster.session.perform(task).await.map(Json) };
    cluster.reach(version).await?;
    let loads = cluster.session.perform(task).await;
    // Its view has shown the data as strays until now. Not awaited, since this node may be in an edit of its own.
    tokio::spawn(async move { cluster.session.retry_outside_edit().await });
    loads.map(Json)
}

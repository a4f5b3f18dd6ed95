//! Starting, stopping and draining processors, on every node of a cluster.

use std::sync::Arc;
use std::time::{Duration, Instant};

use leat_engine::Engine;
use leat_flow::RunState;

use super::cluster_link::{ClusterLink, ClusterSlot, SharedChange};
use super::editor::Editor;
use super::queues::processors_in;
use crate::{ApiError, AuditLog, ControlAction, ErrorCode, Reply};

const DRAIN_TIME: Duration = Duration::from_secs(600);
const DRAIN_PAUSE: Duration = Duration::from_millis(250);
/// Data that is between two nodes shows no progress.
const STALL_TIME: Duration = Duration::from_secs(30);

pub struct Controller {
    engine: Engine,
    editor: Arc<Editor>,
    cluster: ClusterSlot,
    audit: AuditLog,
}

impl Controller {
    pub(super) fn new(engine: Engine, editor: Arc<Editor>, cluster: ClusterSlot, audit: AuditLog) -> Self {
        Self { engine, editor, cluster, audit }
    }

    /// A group stands for all that is in it, and `None` for the whole flow.
    pub async fn control(&self, action: ControlAction, nodes: Option<&[String]>) -> Result<(), ApiError> {
        let view = self.editor.view();
        let flow = &view.flow;
        if let Some(id) = nodes.into_iter().flatten().find(|id| !flow.has_node(id)) {
            return Err(ApiError::no_such("processor or group", id));
        }
        let chosen = nodes.map(|nodes| flow.with_contents(nodes));
        let is_chosen = |id: &&String| chosen.as_ref().is_none_or(|chosen| chosen.contains(*id));
        let processors: Vec<String> = flow.processors.keys().filter(is_chosen).cloned().collect();
        match action {
            ControlAction::Start => self.switch(&processors, &[]).await?,
            ControlAction::Stop => self.switch(&[], &processors).await?,
            ControlAction::Terminate => {
                // In a cluster, so that it is not started again.
                self.switch(&[], &processors).await?;
                self.engine.terminate(&processors);
            }
            ControlAction::RunOnce => {
                // Among several, those that cannot run are passed over, as they are by a start.
                let (ran, refused): (Vec<_>, Vec<_>) =
                    processors.iter().map(|id| self.engine.run_once(id)).partition(Result::is_ok);
                if let (true, Some(refusal)) = (ran.is_empty(), refused.into_iter().next()) {
                    refusal?;
                }
            }
        }
        let nodes = nodes.map_or("the whole flow".into(), |nodes| nodes.join(", "));
        self.audit.record(&format!("{action:?}"), &nodes).await;
        self.editor.retry_outside_edit().await;
        Ok(())
    }

    /// Starts and stops processors, on every node.
    pub(crate) async fn switch(&self, start: &[String], stop: &[String]) -> Result<(), ApiError> {
        let Some(cluster) = self.cluster.get() else {
            self.engine.stop(stop);
            self.engine.start(start);
            return Ok(());
        };
        let status = self.engine.status();
        let can_start = |id: &&String| {
            status.processors.get(*id).is_some_and(|own| !matches!(own.state, RunState::Invalid | RunState::Disabled))
        };
        let start = start.iter().filter(can_start).cloned().collect();
        cluster.share(SharedChange { start, stop: stop.into(), ..SharedChange::default() }).await?;
        // The cluster has taken it, so it is not refused any more. This node tries again until it has caught up.
        if let Err(error) = self.editor.catch_up().await {
            tracing::warn!("A start or stop is not in force on this node yet. {error}");
        }
        Ok(())
    }

    /// Takes in nothing more, lets all that is queued go through, and stops.
    pub(crate) async fn drain(&self, group: &str) -> Result<(), ApiError> {
        let inside = processors_in(&self.editor.view().flow, group)?;
        self.audit.record("Drain", group).await;
        let (sources, others): (Vec<_>, Vec<_>) = inside.iter().cloned().partition(|id| self.engine.is_source(id));
        self.switch(&others, &sources).await?;
        let drain = async {
            match self.cluster.get() {
                Some(cluster) => self.drain_cluster(&**cluster, &inside).await,
                None => Ok(self.engine.drain(&inside).await?),
            }
        };
        let drained = tokio::time::timeout(DRAIN_TIME, drain).await;
        self.switch(&[], &inside).await?;
        drained.map_err(|_| ApiError::new(ErrorCode::Busy, "It was not empty after ten minutes."))?
    }

    async fn drain_cluster(&self, cluster: &dyn ClusterLink, ids: &[String]) -> Reply<()> {
        let mut clean_rounds = 0;
        let mut moved_at = Instant::now();
        // Twice, since data can reach a node that has just been found empty.
        while clean_rounds < 2 {
            let taken_before = self.taken_by_all(cluster).await;
            let (own, others) = tokio::join!(self.engine.drain(ids), cluster.drain_others(ids));
            match others.and(own.map_err(ApiError::from)) {
                Ok(()) => clean_rounds += 1,
                Err(error) if error.code == ErrorCode::Unreachable => return Err(error),
                Err(error) => {
                    clean_rounds = 0;
                    tokio::time::sleep(DRAIN_PAUSE).await;
                    if self.taken_by_all(cluster).await != taken_before {
                        moved_at = Instant::now();
                    } else if moved_at.elapsed() > STALL_TIME {
                        return Err(error);
                    }
                }
            }
        }
        Ok(())
    }

    async fn taken_by_all(&self, cluster: &dyn ClusterLink) -> u64 {
        cluster.refresh().await;
        let status = cluster.total_status(self.engine.status());
        status.processors.values().map(|own| own.totals.taken.flowfiles).sum()
    }
}

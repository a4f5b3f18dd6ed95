//! Selections of queued FlowFiles, and work on queues that every node of a cluster does for its own share.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use leat_engine::{Engine, Selection, Which};
use leat_flow::{Flow, Load, QueueRef};

use super::cluster_link::{ClusterSlot, QueueTask};
use crate::{ApiError, ErrorCode, QueueLoad, Reply, Selected, blocking};

/// Beyond either, the oldest selections are forgotten.
const MAX_SELECTIONS: usize = 256;
const MAX_SELECTED: usize = 8_000_000;

#[derive(Default)]
struct Selections(parking_lot::Mutex<VecDeque<(String, Arc<Selection>)>>);

impl Selections {
    fn keep(&self, name: String, selection: Selection) {
        let mut kept = self.0.lock();
        let mut count: usize = kept.iter().map(|(_, earlier)| earlier.count()).sum();
        while kept.len() >= MAX_SELECTIONS || count > MAX_SELECTED {
            count -= kept.pop_front().map_or(0, |(_, oldest)| oldest.count());
        }
        kept.push_back((name, selection.into()));
    }

    fn named(&self, name: &str) -> Result<Arc<Selection>, ApiError> {
        let found = self.0.lock().iter().find(|(own, _)| own == name).map(|(_, selection)| selection.clone());
        let message = "The FlowFiles that were counted are no longer known. Look at the queue again, and repeat this.";
        found.ok_or_else(|| ApiError::new(ErrorCode::Stale, message))
    }
}

pub struct Queues {
    engine: Engine,
    cluster: ClusterSlot,
    selections: Selections,
}

impl Queues {
    pub(super) fn new(engine: Engine, cluster: ClusterSlot) -> Self {
        Self { engine, cluster, selections: Selections::default() }
    }

    /// An empty one for `None`.
    pub(super) fn selection(&self, name: Option<&str>) -> Reply<Arc<Selection>> {
        name.map_or_else(|| Ok(Arc::default()), |name| self.selections.named(name))
    }

    pub(crate) async fn select(&self, queues: Vec<QueueRef>) -> Result<Selected, ApiError> {
        // Random, since all nodes of a cluster go by it.
        let name = format!("{:016x}", RandomState::new().hash_one(&queues));
        let queues = self.on_all_nodes(QueueTask::Select { queues, name: name.clone() }).await?;
        Ok(Selected { selection: name, queues })
    }

    pub(crate) fn which(&self, ticket: Option<String>, selection: Option<String>) -> Result<Which, ApiError> {
        match (ticket, selection) {
            (None, None) => Ok(Which::All),
            (Some(ticket), None) => Ok(Which::Ticket(ticket)),
            (None, Some(name)) => self.selections.named(&name).map(Which::Among),
            (Some(_), Some(_)) => Err(ApiError::new(ErrorCode::BadRequest, "Give a ticket or a selection, not both.")),
        }
    }

    pub(super) async fn on_all_nodes(&self, task: QueueTask) -> Result<Vec<QueueLoad>, ApiError> {
        let mut parts = self.perform(task.clone()).await?;
        if let Some(cluster) = self.cluster.get() {
            parts.extend(cluster.perform_on_others(&task).await?);
        }
        let mut sums = BTreeMap::<_, Load>::new();
        for QueueLoad { queue, load } in parts {
            *sums.entry(queue).or_default() += load;
        }
        Ok(sums.into_iter().map(QueueLoad::from).collect())
    }

    /// On this node alone.
    pub async fn perform(&self, task: QueueTask) -> Result<Vec<QueueLoad>, ApiError> {
        let loads = match task {
            QueueTask::Select { queues, name } => {
                let engine = self.engine.clone();
                let selection = blocking(move || Ok(engine.select(&queues)?)).await?;
                let loads = selection.loads.clone();
                self.selections.keep(name, selection);
                loads
            }
            QueueTask::Check { queues, selection } => {
                let known = self.selection(selection.as_deref())?;
                let engine = self.engine.clone();
                blocking(move || Ok(engine.select_beyond(&queues, &known)?.loads)).await?
            }
            QueueTask::Drop { queues, selection } => {
                let which = self.which(None, selection)?;
                self.take_out(queues, move |engine, queue| engine.drop_queued(queue, which.clone())).await?
            }
            QueueTask::Move { routes } => {
                let routes: BTreeMap<_, _> = routes.into_iter().collect();
                let queues = routes.keys().cloned().collect();
                self.take_out(queues, move |engine, queue| engine.move_queued(queue, Which::All, &routes[queue]))
                    .await?
            }
        };
        Ok(loads.into_iter().map(QueueLoad::from).collect())
    }

    async fn take_out(
        &self,
        queues: Vec<QueueRef>,
        take: impl Fn(&Engine, &QueueRef) -> Result<u64, leat_engine::EngineError> + Send + 'static,
    ) -> Result<Vec<(QueueRef, Load)>, ApiError> {
        let engine = self.engine.clone();
        blocking(move || {
            let mut taken = Vec::new();
            for queue in engine.holding_data(&queues) {
                let flowfiles = take(&engine, &queue)?;
                taken.push((queue, Load { flowfiles, bytes: 0 }));
            }
            Ok(taken)
        })
        .await
    }
}

pub(crate) fn processors_in(flow: &Flow, group: &str) -> Reply<Vec<String>> {
    flow.groups.get(group).ok_or_else(|| ApiError::no_such("group", group))?;
    Ok(flow.with_contents(&[group.into()]).into_iter().filter(|id| flow.processors.contains_key(id)).collect())
}

/// Those that hold data for the processors of a group.
pub(crate) fn queues_in(flow: &Flow, group: &str) -> Reply<Vec<QueueRef>> {
    let inside = processors_in(flow, group)?;
    let inputs = flow.connections.iter().filter(|(_, wire)| inside.contains(&wire.to));
    let own = inside.iter().flat_map(|id| [QueueRef::Parked(id.clone()), QueueRef::Held(id.clone())]);
    Ok(inputs.map(|(id, _)| QueueRef::Connection(id.clone())).chain(own).collect())
}

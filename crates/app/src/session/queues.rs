//! Selections of queued FlowFiles, and work on queues that every node of a cluster does for its own share.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use leat_engine::{Engine, Selection, Which};
use leat_flow::{Load, QueueRef};
use serde::{Deserialize, Serialize};

use super::Session;
use crate::{ApiError, ErrorCode, QueueLoad, SelectRequest, Selected};

/// Beyond either, the oldest selections are forgotten.
const MAX_SELECTIONS: usize = 256;
const MAX_SELECTED: usize = 8_000_000;

#[derive(Default)]
pub(super) struct Selections(parking_lot::Mutex<VecDeque<(String, Arc<Selection>)>>);

impl Selections {
    fn keep(&self, name: String, selection: Selection) {
        let mut kept = self.0.lock();
        let mut count: usize = kept.iter().map(|(_, earlier)| earlier.count()).sum();
        while kept.len() >= MAX_SELECTIONS || count > MAX_SELECTED {
            count -= kept.pop_front().map_or(0, |(_, oldest)| oldest.count());
        }
        kept.push_back((name, selection.into()));
    }

    pub fn named(&self, name: &str) -> Result<Arc<Selection>, ApiError> {
        let found = self.0.lock().iter().find(|(own, _)| own == name).map(|(_, selection)| selection.clone());
        let message = "The FlowFiles that were counted are no longer known. Look at the queue again, and repeat this.";
        found.ok_or_else(|| ApiError::new(ErrorCode::Stale, message))
    }
}

/// Each gives the loads of the FlowFiles that it concerned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum QueueTask {
    /// Notes what the queues hold.
    Select { queues: Vec<QueueRef>, name: String },
    /// Finds what they hold beyond a selection.
    Check { queues: Vec<QueueRef>, selection: Option<String> },
    /// Gives counts, and no sizes.
    Drop { queues: Vec<QueueRef>, selection: Option<String> },
    /// Each queue to its connection. Gives counts, and no sizes.
    Move { routes: Vec<(QueueRef, String)> },
}

impl Session {
    pub(crate) async fn select(&self, request: SelectRequest) -> Result<Selected, ApiError> {
        match request {
            SelectRequest::Queue(queue) => self.select_in(vec![queue]).await,
            SelectRequest::Group(group) => self.select_in(self.queues_in(&group)?).await,
        }
    }

    pub(super) async fn select_in(&self, queues: Vec<QueueRef>) -> Result<Selected, ApiError> {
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

    /// Those that hold data for the processors of a group.
    pub(super) fn queues_in(&self, group: &str) -> Result<Vec<QueueRef>, ApiError> {
        let (inside, view) = (self.processors_in(group)?, self.view());
        let inputs = view.flow.connections.iter().filter(|(_, wire)| inside.contains(&wire.to));
        let own = inside.iter().flat_map(|id| [QueueRef::Parked(id.clone()), QueueRef::Held(id.clone())]);
        Ok(inputs.map(|(id, _)| QueueRef::Connection(id.clone())).chain(own).collect())
    }

    pub(super) async fn on_all_nodes(&self, task: QueueTask) -> Result<Vec<QueueLoad>, ApiError> {
        let mut parts = self.perform(task.clone()).await?;
        if let Some(peers) = self.peers() {
            parts.extend(peers.have_others_perform(&task).await?);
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
                let selection = self.with_engine(move |engine| Ok(engine.select(&queues)?)).await?;
                let loads = selection.loads.clone();
                self.selections.keep(name, selection);
                loads
            }
            QueueTask::Check { queues, selection } => {
                let known = selection.map(|name| self.selections.named(&name)).transpose()?.unwrap_or_default();
                self.with_engine(move |engine| Ok(engine.select_beyond(&queues, &known)?.loads)).await?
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
        self.with_engine(move |engine| {
            let mut taken = Vec::new();
            for queue in engine.holding_data(&queues) {
                let flowfiles = take(engine, &queue)?;
                taken.push((queue, Load { flowfiles, bytes: 0 }));
            }
            Ok(taken)
        })
        .await
    }
}

//! The live figures of a flow.

use leat_flow::{ConnectionStatus, FlowStatus, Load, ProcessorStatus, QueueRef, RunState};
use leat_sdk::Processor;
use leat_store::Store;

use crate::Engine;
use crate::node::{Decision, Node};
use crate::stage::Link;

impl Engine {
    pub fn status(&self) -> FlowStatus {
        let (store, board) = (&self.core.store, self.core.board.lock());
        let (loads, now) = (self.core.loads(), store.now());
        let load = |queue: QueueRef| loads.get(&queue).copied().unwrap_or_default();
        let processors = board.nodes.iter().map(|(id, node)| {
            let parked = load(QueueRef::Parked(id.to_string()));
            let awaits_retry = has_penalized_input(node, store, now);
            let status = ProcessorStatus {
                state: run_state(node),
                waiting: if let Decision::Blocked { reason, .. } = node.decide(store, now) { reason } else { None },
                active_tasks: node.runs.len() as u32,
                totals: node.totals,
                parked,
                held: load(QueueRef::Held(id.to_string())),
                bulletins: node.bulletins.list(node.totals.done, parked.flowfiles > 0 || awaits_retry),
                backlog: node.backlog.report(&node.stage),
                backlog_at: node.backlog.asked_at,
                over_threshold: node.backlog.over_threshold,
                shares_source: node.stage.shares_source(),
                members: match &node.stage.instance.processor {
                    Some(Processor::Batch(processor)) => processor.member_health(),
                    _ => Vec::new(),
                },
                next_run: node.next_tick.filter(|_| node.is_on()),
            };
            (id.to_string(), status)
        });
        let connections = board
            .links
            .iter()
            .map(|(id, link)| (id.clone(), connection_status(store, link, load(QueueRef::Connection(id.clone())))));
        FlowStatus {
            processors: processors.collect(),
            connections: connections.collect(),
            storage: store.status(),
            ..FlowStatus::default()
        }
    }
}

fn has_penalized_input(node: &Node, store: &Store, now: i64) -> bool {
    let mut queues = node.stage.inputs.iter().map(|link| &link.queue).chain([&node.stage.again]);
    queues.any(|queue| store.summary(queue).ready_at.is_some_and(|ready_at| ready_at > now))
}

fn run_state(node: &Node) -> RunState {
    match () {
        _ if node.is_started() => RunState::Running,
        _ if !node.runs.is_empty() => RunState::Stopping,
        _ if node.stage.plan.disabled => RunState::Disabled,
        _ if !node.stage.is_valid => RunState::Invalid,
        _ => RunState::Stopped,
    }
}

/// `queued` counts what is on its way to other nodes, too.
fn connection_status(store: &Store, link: &Link, queued: Load) -> ConnectionStatus {
    let percent =
        |part: u64, whole: u64| u32::try_from(u128::from(part) * 100 / u128::from(whole.max(1))).unwrap_or(u32::MAX);
    let fill =
        |load: Load| percent(load.flowfiles, link.plan.max_flowfiles).max(percent(load.bytes, link.plan.max_bytes.0));
    let own = store.summary(&link.queue);
    let unsorted = if link.entry == link.queue { own.load } else { store.summary(&link.entry).load };
    ConnectionStatus { queued, by_reference: own.references, fill_percent: fill(own.load).max(fill(unsorted)) }
}

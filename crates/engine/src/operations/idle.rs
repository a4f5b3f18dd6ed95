//! Running until there is nothing left to do.

use leat_flow::{Plan, QueueRef, Waiting};
use leat_sdk::Processor;

use crate::Engine;
use crate::board::Board;
use crate::engine::{Core, blocking};
use crate::node::{Decision, Node};

/// After this many faults in a row, a run that is meant to end stops waiting for a processor.
const FAULTS_UNTIL_STUCK: u32 = 3;
/// Likewise if it is a rejection, which takes a few more tries to be put down to one FlowFile.
const REJECTIONS_UNTIL_STUCK: u32 = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub parked: u64,
    pub errors: u64,
    /// Why some data is not through, a sentence each. It is kept for the next run.
    pub stuck: Vec<String>,
}

impl Engine {
    /// Ends when the sources are caught up and nothing more can move. Schedules are set aside, and
    /// open bins are closed, upstream first, so that none is closed while more may reach it.
    pub async fn run_until_idle(&self) -> Outcome {
        let core = &self.core;
        {
            let mut board = core.board.lock();
            board.hurry = true;
            board.consider_all(core);
        }
        let mut has_tidied = false;
        loop {
            core.until(|board| core.is_at_rest(board)).await;
            if core.store.is_short_of_room() && !std::mem::replace(&mut has_tidied, true) {
                // What the sinks have just finished with may make room.
                let store = core.store.clone();
                let _ = blocking(move || store.sync().and_then(|()| store.checkpoint()).and_then(|()| store.upkeep()))
                    .await;
                has_tidied = core.store.is_short_of_room();
                core.board.lock().consider_all(core);
                continue;
            }
            let mut board = core.board.lock();
            if !core.is_at_rest(&board) {
                continue;
            }
            if !core.close_next_bins(&mut board, |_| true) {
                board.hurry = false;
                return core.outcome(&board);
            }
        }
    }

    /// Resolves when none of these has work in hand.
    pub async fn until_stopped(&self, ids: &[String]) {
        self.core
            .until(|board| ids.iter().filter_map(|id| board.nodes.get(id.as_str())).all(|node| node.runs.is_empty()))
            .await;
    }
}

impl Core {
    /// Has the furthest upstream of the chosen processors close its bins. False if none has any open.
    pub fn close_next_bins(
        self: &std::sync::Arc<Self>,
        board: &mut Board,
        is_chosen: impl Fn(&String) -> bool,
    ) -> bool {
        let loads = self.loads();
        let has_open_bins =
            |id: &String| loads.contains_key(&QueueRef::Held(id.clone())) && !board.nodes[id.as_str()].drained;
        let Some(id) = board.plan.upstream_first().into_iter().filter(is_chosen).find(has_open_bins) else {
            return false;
        };
        let node = &mut board.nodes[id.as_str()];
        (node.draining, node.drained, node.poked) = (true, true, true);
        board.consider(self, &id);
        true
    }

    fn is_at_rest(&self, board: &Board) -> bool {
        self.are_at_rest(board.nodes.values())
    }

    pub fn are_at_rest<'a>(&self, mut nodes: impl Iterator<Item = &'a Node> + Clone) -> bool {
        let (now, is_halted) = (self.store.now(), self.store.check_running().is_err());
        nodes.clone().all(|node| node.runs.is_empty())
            && nodes.all(|node| match node.decide(&self.store, now) {
                Decision::Idle | Decision::Blocked { reason: Some(Waiting::BackPressure | Waiting::DiskSpace), .. } => {
                    true
                }
                Decision::Run { .. } | Decision::Blocked { .. } => is_halted || lasting_fault(node).is_some(),
            })
    }

    fn outcome(&self, board: &Board) -> Outcome {
        let mut outcome =
            Outcome { errors: board.nodes.values().map(|node| node.totals.errors).sum(), ..Outcome::default() };
        let faults =
            board.nodes.iter().filter_map(|(id, node)| Some(format!("`{id}` cannot go on: {}", lasting_fault(node)?)));
        outcome.stuck.extend(faults);
        for (id, node) in &board.nodes {
            outcome.stuck.extend(node.left_behind.iter().map(|message| format!("`{id}` left data behind: {message}")));
        }
        let is_paused = |node: &Node| {
            matches!(
                node.decide(&self.store, self.store.now()),
                Decision::Blocked { reason: Some(Waiting::DiskSpace), .. }
            )
        };
        outcome.stuck.extend(self.store.status().paused.filter(|_| board.nodes.values().any(is_paused)));
        for (queue, load) in self.loads() {
            match queue {
                QueueRef::Parked(_) => outcome.parked += load.flowfiles,
                _ => outcome.stuck.push(format!(
                    "{} left in {queue}{}.",
                    count(load.flowfiles),
                    why_left(&board.plan, &queue)
                )),
            }
        }
        outcome
    }
}

fn lasting_fault(node: &Node) -> Option<String> {
    if let Some(Processor::Batch(processor)) = &node.stage.instance.processor {
        let members = processor.member_health();
        if !members.is_empty()
            && members.iter().all(|member| member.failures_in_a_row >= u64::from(FAULTS_UNTIL_STUCK) - 1)
        {
            return members.into_iter().find_map(|member| member.last_error);
        }
    }
    let limit = if node.was_rejected { REJECTIONS_UNTIL_STUCK } else { FAULTS_UNTIL_STUCK };
    node.last_fault.clone().filter(|_| node.faults_in_a_row >= limit)
}

fn why_left(plan: &Plan, queue: &QueueRef) -> String {
    let QueueRef::Connection(id) = queue else { return String::new() };
    match plan.connections.get(id) {
        None => ", which is no longer in the flow".into(),
        Some(connection) if plan.processors[&connection.to].disabled => {
            format!(", since `{}` is disabled", connection.to)
        }
        Some(_) => String::new(),
    }
}

fn count(flowfiles: u64) -> String {
    if flowfiles == 1 { "1 FlowFile is".into() } else { format!("{flowfiles} FlowFiles are") }
}

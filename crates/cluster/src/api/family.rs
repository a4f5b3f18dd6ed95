//! Follows FlowFiles from node to node, for a summary or a replay.
//!
//! Each node answers for its share, and says where the family goes on. Such a node is then asked again with
//! all that is known of it, so that its last answer is its whole share and nothing is counted twice.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use leat_app::{ApiError, ErrorCode, Reply};
use leat_flow::{ClusterContext, Leads};

use super::nodes::Nodes;

/// One round for each time that the data changed nodes.
const MAX_ROUNDS: usize = 64;

/// A node's last answer, and what it was told for it.
pub struct Share<T> {
    pub context: ClusterContext,
    pub answer: Reply<T>,
}

/// Asks each of the `asked` nodes until no answer has a new lead.
pub async fn follow<T, Answer: Future<Output = Reply<T>>>(
    nodes: &Nodes,
    asked: BTreeSet<String>,
    ask: impl Fn(String, ClusterContext) -> Answer,
    onward: fn(&mut T) -> &mut BTreeMap<String, Leads>,
) -> Reply<BTreeMap<String, Share<T>>> {
    let mut stores = nodes.stores();
    // A lead to any other node is a loose end.
    stores.retain(|node, _| asked.contains(node));
    let mut leads: BTreeMap<_, _> = asked.iter().map(|node| (node.clone(), Leads::default())).collect();
    let mut due = asked;
    let mut shares = BTreeMap::new();
    for _ in 0..MAX_ROUNDS {
        let mut calls = Vec::new();
        for node in std::mem::take(&mut due) {
            let context = ClusterContext { stores: stores.clone(), leads: leads[&node].clone() };
            let answer = ask(node.clone(), context.clone());
            calls.push(async move { (node, Share { context, answer: answer.await }) });
        }
        for (node, mut share) in join_all(calls).await {
            let found = share.answer.as_mut().map(|answer| std::mem::take(onward(answer))).unwrap_or_default();
            for (other, more) in found {
                if leads.get_mut(&other).is_some_and(|known| known.absorb(more)) {
                    due.insert(other);
                }
            }
            shares.insert(node, share);
        }
        if due.is_empty() {
            return Ok(shares);
        }
    }
    let message = format!("This data changed nodes more than {MAX_ROUNDS} times, and is not followed that far.");
    Err(ApiError::new(ErrorCode::Unsupported, message))
}

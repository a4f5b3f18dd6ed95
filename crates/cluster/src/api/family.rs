//! Follows FlowFiles from node to node, for a summary or a replay.
//!
//! Each node answers for its share, and says where the family goes on. Such a node is then asked again with
//! all that is known of it, so that its last answer is its whole share and nothing is counted twice.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use leat_app::{ApiError, ErrorCode};
use leat_flow::{ClusterContext, Leads};
use serde::de::DeserializeOwned;

use super::Call;

/// One round for each time that the data changed nodes.
const MAX_ROUNDS: usize = 64;

/// A node's last answer, and the call that it answered.
pub struct Share<T> {
    pub call: Call,
    pub answer: Result<T, ApiError>,
}

/// Makes each node's call until no answer has a new lead.
pub async fn follow<T: DeserializeOwned>(
    calls: BTreeMap<String, Call>,
    onward: impl Fn(&mut T) -> &mut BTreeMap<String, Leads>,
) -> Result<BTreeMap<String, Share<T>>, ApiError> {
    let mut leads: BTreeMap<_, _> = calls.keys().map(|node| (node.clone(), Leads::default())).collect();
    let (mut due, mut shares) = (calls.keys().cloned().collect::<BTreeSet<_>>(), BTreeMap::new());
    for _ in 0..MAX_ROUNDS {
        let mut asked = Vec::new();
        for node in std::mem::take(&mut due) {
            let cluster = ClusterContext { stores: stores(&calls[&node], &calls), leads: leads[&node].clone() };
            let call = calls[&node].clone().with("cluster", serde_json::to_value(cluster).map_err(ApiError::failed)?);
            asked.push(ask(node, call));
        }
        for (node, mut share) in join_all(asked).await {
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

async fn ask<T: DeserializeOwned>(node: String, call: Call) -> (String, Share<T>) {
    let answer = call.ask(&node).await;
    (node, Share { call, answer })
}

/// Of the nodes that are asked. A lead to any other one is a loose end.
fn stores(call: &Call, asked: &BTreeMap<String, Call>) -> BTreeMap<String, u64> {
    let roll = call.cluster.roll.borrow();
    let members = roll.members.iter().filter(|member| asked.contains_key(&member.name));
    members.map(|member| (member.name.clone(), member.store)).collect()
}

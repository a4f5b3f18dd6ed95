//! Replaying across nodes. Data that changed nodes is replayed on the first one where it matches.

use std::collections::BTreeMap;

use leat_app::{ApiError, ReplayReply, ReplayRequest, Reply};
use leat_engine::EngineError;
use leat_flow::{ClusterContext, ReplayPlan};

use super::family::{Share, follow};
use super::nodes::{Nodes, ids_by_node, take_node};

pub async fn plan(nodes: &Nodes, request: ReplayRequest) -> Reply<ReplayPlan> {
    Ok(plan_everywhere(nodes, request).await?.0)
}

pub async fn replay(nodes: &Nodes, request: ReplayRequest) -> Reply<ReplayReply> {
    let (plan, requests) = plan_everywhere(nodes, request.clone()).await?;
    if request.shown.is_some_and(|shown| shown != plan.shown) {
        return Err(EngineError::ReplayChanged.into());
    }
    let mut whole = ReplayReply { count: 0, skipped: 0, reason: None };
    for (node, own) in requests {
        let part = nodes.get(&node)?.replay(own).await.map_err(|error| {
            let message = format!("On {node}: {} The nodes before it replayed {}.", error.message, whole.count);
            ApiError { message, ..error }
        })?;
        whole.count += part.count;
        whole.skipped += part.skipped;
        whole.reason = whole.reason.or(part.reason);
    }
    Ok(whole)
}

/// With the request that carries out each node's share. The plan's `shown` lists each node with that node's own.
async fn plan_everywhere(
    nodes: &Nodes,
    mut request: ReplayRequest,
) -> Reply<(ReplayPlan, BTreeMap<String, ReplayRequest>)> {
    let holder = request.event.as_mut().map(take_node);
    let shown_by_node: BTreeMap<String, Option<String>> = match (&request.shown, holder) {
        (Some(shown), _) => ids_by_node(shown).into_iter().collect(),
        // An event with no node must not replay its namesakes on the others.
        (None, Some(holder)) => [(holder.unwrap_or_else(|| nodes.own_name().into()), None)].into(),
        (None, None) => nodes.answering().into_iter().map(|node| (node, None)).collect(),
    };
    let ask = |node: String, cluster: ClusterContext| {
        let own = ReplayRequest { shown: shown_by_node[&node].clone(), cluster, ..request.clone() };
        async move { nodes.get(&node)?.plan_replay(own).await }
    };
    let asked = shown_by_node.keys().cloned().collect();
    let shares = follow(nodes, asked, ask, |plan: &mut ReplayPlan| &mut plan.onward).await?;

    let mut whole = ReplayPlan::default();
    let mut shown = Vec::new();
    let mut requests = BTreeMap::new();
    for (node, Share { context, answer }) in shares {
        let part = answer?;
        whole.count += part.count;
        whole.skipped += part.skipped;
        whole.reason = whole.reason.or(part.reason);
        whole.destinations.extend(part.destinations);
        for (processor, count) in part.starts {
            *whole.starts.entry(processor).or_default() += count;
        }
        shown.push(format!("{node}~{}", part.shown));
        requests.insert(node, ReplayRequest { shown: Some(part.shown), cluster: context, ..request.clone() });
    }
    whole.destinations.sort();
    whole.destinations.dedup();
    whole.shown = shown.join(",");
    Ok((whole, requests))
}

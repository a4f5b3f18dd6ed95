//! Replaying across nodes. Data that changed nodes is replayed on the first one where it matches.

use std::collections::BTreeMap;

use axum::Json;
use axum::response::IntoResponse;
use leat_app::{ApiError, ReplayReply};
use leat_engine::EngineError;
use leat_flow::ReplayPlan;

use super::family::{Share, follow};
use super::{Call, Reply};

const PLAN: &str = "/provenance/replay/plan";

pub async fn plan(call: Call) -> Reply {
    Ok(Json(plan_everywhere(call).await?.0).into_response())
}

pub async fn replay(call: Call) -> Reply {
    let (plan, calls) = plan_everywhere(call.clone()).await?;
    if call.field("shown").is_some_and(|shown| shown != plan.shown) {
        return Err(EngineError::ReplayChanged.into());
    }
    let mut whole = ReplayReply { count: 0, skipped: 0, reason: None };
    for (node, own) in calls {
        let part: ReplayReply = Call { path: call.path.clone(), ..own }.ask(&node).await.map_err(|error| {
            let message = format!("On {node}: {} The nodes before it replayed {}.", error.message, whole.count);
            ApiError { message, ..error }
        })?;
        whole.count += part.count;
        whole.skipped += part.skipped;
        whole.reason = whole.reason.or(part.reason);
    }
    Ok(Json(whole).into_response())
}

/// With the call that carries out each node's share. Its `shown` lists each node with that node's own.
async fn plan_everywhere(call: Call) -> Result<(ReplayPlan, BTreeMap<String, Call>), ApiError> {
    let (holder, call) = Call { path: PLAN.into(), ..call }.addressed(&["event"]);
    let nodes: Vec<(String, Option<&str>)> = match (call.field("shown"), holder) {
        (Some(shown), _) => {
            let parts = shown.split(',').filter_map(|part| part.split_once('~'));
            parts.map(|(node, shown)| (node.into(), Some(shown))).collect()
        }
        (None, Some(holder)) => vec![(holder, None)],
        // An event with no node must not replay its namesakes on the others.
        (None, None) if call.field("event").is_some() => vec![(leat_app::Peers::own_name(&*call.cluster), None)],
        (None, None) => call.nodes().into_iter().map(|node| (node, None)).collect(),
    };
    let calls = nodes.into_iter().map(|(node, shown)| (node, call.clone().with("shown", shown))).collect();

    let (mut whole, mut shown, mut pinned) = (ReplayPlan::default(), Vec::new(), BTreeMap::new());
    for (node, Share { call, answer }) in follow(calls, |plan: &mut ReplayPlan| &mut plan.onward).await? {
        let part = answer?;
        whole.count += part.count;
        whole.skipped += part.skipped;
        whole.reason = whole.reason.or(part.reason);
        whole.destinations.extend(part.destinations);
        for (processor, count) in part.starts {
            *whole.starts.entry(processor).or_default() += count;
        }
        shown.push(format!("{node}~{}", part.shown));
        pinned.insert(node, call.with("shown", part.shown));
    }
    whole.destinations.sort();
    whole.destinations.dedup();
    whole.shown = shown.join(",");
    Ok((whole, pinned))
}

//! Queues and content, across nodes.

use std::sync::Arc;

use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use leat_app::{Count, Peers, page_size};
use leat_flow::{Load, QueueListing};

use super::{Call, Reply, mark};
use crate::Cluster;

pub fn routes() -> Router<Arc<Cluster>> {
    Router::new()
        .route("/queue/list", post(list))
        .route("/queue/drop", post(take_out))
        .route("/queue/retry", post(take_out))
        .route("/queue/move", post(take_out))
        .route("/connector/purge", post(take_out))
        .route("/content", get(where_it_lies))
        .route("/content/download", get(where_it_lies))
        .route("/content/diff", get(where_it_lies))
        .route("/preview/sample", post(where_it_lies))
}

/// One node's FlowFiles after another's.
async fn list(call: Call) -> Reply {
    let number = |key: &str| call.body.as_ref().and_then(|body| body[key].as_u64());
    let (mut offset, limit) = (number("offset").unwrap_or(0), page_size(number("limit").map(|limit| limit as usize)));
    let mut whole = QueueListing { total: Load::default(), items: Vec::new() };
    for node in call.nodes() {
        let room = limit - whole.items.len();
        let mut part: QueueListing = call.clone().with("offset", offset).with("limit", room).ask(&node).await?;
        part.items.truncate(room);
        for item in &mut part.items {
            mark(&node, &mut item.ticket);
            mark(&node, &mut item.flowfile.content);
        }
        offset = offset.saturating_sub(part.total.flowfiles);
        whole.total += part.total;
        whole.items.append(&mut part.items);
    }
    Ok(Json(whole).into_response())
}

async fn take_out(call: Call) -> Reply {
    match call.addressed(&["ticket"]) {
        (Some(node), call) => call.send(&node).await,
        // A ticket with no node must not take out its namesakes on the others.
        (None, call) if call.field("ticket").is_some() => super::here(call).await,
        (None, call) => {
            let count = call.ask_all::<Count>().await?.iter().map(|(_, part)| part.count).sum();
            Ok(Json(Count { count }).into_response())
        }
    }
}

async fn where_it_lies(call: Call) -> Reply {
    let (node, call) = call.addressed(&["handle", "before", "after"]);
    call.send(&node.unwrap_or_else(|| call.cluster.own_name())).await
}

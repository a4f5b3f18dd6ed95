//! Searching and exporting, across nodes.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::body::Body;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use leat_app::{ApiError, ProvenancePage, accepted, page_size};
use leat_flow::EventView;

use super::{Call, Reply, lineage, mark, replay};
use crate::Cluster;

pub fn routes() -> Router<Arc<Cluster>> {
    Router::new()
        .route("/provenance", get(search))
        .route("/provenance/lineage", get(lineage::across_nodes))
        .route("/provenance/relatives", get(lineage::relatives))
        .route("/provenance/replay/plan", post(replay::plan))
        .route("/provenance/replay", post(replay::replay))
        .route("/provenance/export", get(export))
}

pub fn mark_event(node: &str, event: &mut EventView) {
    let earlier = event.content_before.iter_mut().map(|content| &mut content.handle);
    [&mut event.id, &mut event.content].into_iter().chain(earlier).for_each(|id| mark(node, id));
}

/// One node's page, as it is being used up.
struct Share {
    node: String,
    events: VecDeque<EventView>,
    next: Option<String>,
}

/// Newest first. Its cursor has each node that has more, with that node's own.
async fn search(call: Call) -> Reply {
    let limit = page_size(call.field("limit").and_then(|limit| limit.parse().ok()));
    let places: Vec<(String, Option<&str>)> = match call.field("before") {
        Some(cursor) => cursor
            .split(',')
            .filter_map(|place| place.split_once('~'))
            .map(|(node, id)| (node.into(), Some(id)))
            .collect(),
        None => call.nodes().into_iter().map(|node| (node, None)).collect(),
    };
    let pages = places.into_iter().map(async |(node, before)| {
        let ProvenancePage { events, next } = call.clone().with("before", before).ask(&node).await?;
        Ok::<_, ApiError>(Share { node, events: events.into(), next })
    });
    let (mut shares, mut events) = (try_join_all(pages).await?, Vec::new());
    // Once a node's page is used up, its next event may be newer than all that the others have left.
    while events.len() < limit && shares.iter().all(|share| !share.events.is_empty() || share.next.is_none()) {
        let newest = shares.iter_mut().max_by_key(|share| share.events.front().map(|event| event.time));
        let Some((mut event, node)) = newest.and_then(|share| Some((share.events.pop_front()?, &share.node))) else {
            break;
        };
        mark_event(node, &mut event);
        events.push(event);
    }
    let place = |share: &Share| {
        let unused = share.events.front().and_then(|event| event.id.parse::<u64>().ok()).map(|id| (id + 1).to_string());
        Some(format!("{}~{}", share.node, unused.or(share.next.clone())?))
    };
    let next = shares.iter().filter_map(place).reduce(|all, one| format!("{all},{one}"));
    Ok(Json(ProvenancePage { events, next }).into_response())
}

/// One node's events after another's, under one heading.
async fn export(call: Call) -> Reply {
    let mut parts = Vec::new();
    for node in call.nodes() {
        parts.push(call.clone().with("heading", parts.is_empty()).send(&node).await?);
    }
    let bodies = try_join_all(parts.into_iter().map(accepted)).await?;
    let pieces = stream::iter(bodies).flat_map(Body::into_data_stream).into_stream();
    Ok(([(header::CONTENT_TYPE, "application/octet-stream")], Body::from_stream(pieces)).into_response())
}

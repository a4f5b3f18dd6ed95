//! Searching and exporting, across nodes.

use std::collections::VecDeque;

use futures_util::future::try_join_all;
use futures_util::{StreamExt, stream};
use leat_app::{ByteStream, ExportQuery, ProvenancePage, ProvenanceQuery, Reply, page_size};
use leat_flow::EventView;

use super::nodes::{Nodes, ids_by_node, qualify};

pub fn qualify_event(node: &str, event: &mut EventView) {
    qualify(node, &mut event.id);
    qualify(node, &mut event.content);
    if let Some(content) = &mut event.content_before {
        qualify(node, &mut content.handle);
    }
}

/// One node's page, as it is being used up.
struct Share {
    node: String,
    events: VecDeque<EventView>,
    next: Option<String>,
}

async fn page_of(nodes: &Nodes, node: String, query: ProvenanceQuery) -> Reply<Share> {
    let ProvenancePage { events, next } = nodes.get(&node)?.search(query).await?;
    Ok(Share { node, events: events.into(), next })
}

/// Newest first. Its cursor has each node that has more, with that node's own.
pub async fn search(nodes: &Nodes, query: ProvenanceQuery) -> Reply<ProvenancePage> {
    let limit = page_size(query.limit);
    let places = match &query.before {
        Some(cursor) => ids_by_node(cursor),
        None => nodes.answering().into_iter().map(|node| (node, None)).collect(),
    };
    let pages =
        places.into_iter().map(|(node, before)| page_of(nodes, node, ProvenanceQuery { before, ..query.clone() }));
    let mut shares = try_join_all(pages).await?;
    let mut events = Vec::new();
    // Once a node's page is used up, its next event may be newer than all that the others have left.
    while events.len() < limit && shares.iter().all(|share| !share.events.is_empty() || share.next.is_none()) {
        let newest = shares.iter_mut().max_by_key(|share| share.events.front().map(|event| event.time));
        let Some((mut event, node)) = newest.and_then(|share| Some((share.events.pop_front()?, &share.node))) else {
            break;
        };
        qualify_event(node, &mut event);
        events.push(event);
    }
    let place = |share: &Share| {
        let unused = share.events.front().and_then(|event| event.id.parse::<u64>().ok()).map(|id| (id + 1).to_string());
        Some(format!("{}~{}", share.node, unused.or(share.next.clone())?))
    };
    let next = shares.iter().filter_map(place).reduce(|all, one| format!("{all},{one}"));
    Ok(ProvenancePage { events, next })
}

/// One node's events after another's, under one heading.
pub async fn export(nodes: &Nodes, query: ExportQuery) -> Reply<ByteStream> {
    let mut parts = Vec::new();
    for node in nodes.answering() {
        let heading = if parts.is_empty() { query.heading } else { Some(false) };
        parts.push(nodes.get(&node)?.export(ExportQuery { heading, ..query.clone() }).await?);
    }
    Ok(stream::iter(parts).flatten().boxed())
}

//! Listing a queue across nodes.

use leat_app::{ListQueueRequest, Reply, page_size};
use leat_flow::{Load, QueueListing};

use super::nodes::{Nodes, qualify};

/// One node's FlowFiles after another's.
pub async fn list(nodes: &Nodes, request: ListQueueRequest) -> Reply<QueueListing> {
    let mut offset = request.offset.unwrap_or(0);
    let limit = page_size(request.limit);
    let mut whole = QueueListing { total: Load::default(), items: Vec::new() };
    for node in nodes.answering() {
        let room = limit - whole.items.len();
        let share = ListQueueRequest { queue: request.queue.clone(), offset: Some(offset), limit: Some(room) };
        let mut part = nodes.get(&node)?.list_queue(share).await?;
        part.items.truncate(room);
        for item in &mut part.items {
            qualify(&node, &mut item.ticket);
            qualify(&node, &mut item.flowfile.content);
        }
        offset = offset.saturating_sub(part.total.flowfiles);
        whole.total += part.total;
        whole.items.append(&mut part.items);
    }
    Ok(whole)
}

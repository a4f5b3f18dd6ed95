//! How much is still outside the flow.

use std::collections::HashSet;

use leat_flow::{Backlog, BacklogReport, Precision, QueueRef};

use crate::engine::Engine;
use crate::queues::parts_of;
use crate::tasks::backlog::refresh;

impl Engine {
    /// Asks now, whether the processor runs or not.
    pub async fn backlog(&self, id: &str) -> BacklogReport {
        let driver = self.driver();
        let Some((stage, listed)) =
            driver.read(|scheduler| scheduler.node(id).map(|node| (node.stage().clone(), node.listed())))
        else {
            return BacklogReport::Unsupported;
        };
        let answer = refresh(driver.clone(), stage.clone(), listed, false).await;
        driver.read(|scheduler| match scheduler.node(id) {
            Some(node) if scheduler.revision().has_instance_of(&stage) => node.backlog(),
            _ => answer,
        })
    }

    /// The files that FlowFiles with no content stand for, each once, at one instant.
    pub fn listed_in(&self, connections: &[&String]) -> Backlog {
        let listed = self.editor().builder().registry.listed_attributes();
        let parts = |id: &&String| parts_of(self.store(), &QueueRef::Connection(id.to_string()));
        let queues: Vec<_> = connections.iter().flat_map(parts).collect();
        let snapshots = self.store().snapshots(&queues);
        let mut seen = HashSet::new();
        let mut bytes = 0_u64;
        for flowfile in
            snapshots.iter().flat_map(|snapshot| &snapshot.flowfiles).filter(|flowfile| flowfile.size() == 0)
        {
            let Some(size) = listed.size.iter().find_map(|name| flowfile.attributes.get(name)?.parse().ok()) else {
                continue;
            };
            if seen.insert(listed.place.iter().map(|name| flowfile.attributes.get(name)).collect::<Vec<_>>()) {
                bytes = bytes.saturating_add(size);
            }
        }
        let is_complete = snapshots.iter().all(|snapshot| snapshot.is_complete);
        let precision = if is_complete { Precision::Exact } else { Precision::AtLeast };
        Backlog { flowfiles: Some(seen.len() as u64), bytes: Some(bytes), precision, ..Backlog::default() }
    }
}

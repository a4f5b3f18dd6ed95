//! Emptying a part of the flow, and counting the files that it has listed and not yet fetched.

use std::collections::HashSet;

use leat_flow::{Backlog, Precision, QueueRef, Shape};

use crate::board::Board;
use crate::error::Result;
use crate::{Engine, EngineError};

const SIZE_ATTRIBUTES: [&str; 3] = ["file.size", "s3.length", "hdfs.length"];
const PLACE_ATTRIBUTES: [&str; 5] = ["sftp.remote.host", "s3.bucket", "absolute.path", "path", "filename"];

impl Engine {
    pub fn is_source(&self, id: &str) -> bool {
        self.core.stage(id).is_ok_and(|stage| stage.shape == Shape::Source)
    }

    /// Ends when nothing waits for these, closing open bins. Stop the sources among them, and start the rest, first.
    pub async fn drain(&self, ids: &[String]) -> Result<()> {
        let core = &self.core;
        let is_at_rest = |board: &Board| core.are_at_rest(ids.iter().filter_map(|id| board.nodes.get(id.as_str())));
        loop {
            core.until(is_at_rest).await;
            let mut board = core.board.lock();
            if is_at_rest(&board) && !core.close_next_bins(&mut board, |id| ids.contains(id)) {
                break;
            }
        }
        match self.queues_of(ids).iter().find(|queue| !matches!(queue, QueueRef::Parked(_))) {
            Some(queue) => Err(EngineError::BadRequest(format!("Data is left in {queue}, and cannot go on just now."))),
            None => Ok(()),
        }
    }

    /// Those that hold something for these processors.
    pub fn queues_of(&self, ids: &[String]) -> Vec<QueueRef> {
        let board = self.core.board.lock();
        let is_theirs = |queue: &QueueRef| match queue {
            QueueRef::Connection(id) => board.plan.connections.get(id).is_some_and(|wire| ids.contains(&wire.to)),
            QueueRef::Parked(id) | QueueRef::Held(id) => ids.contains(id),
        };
        self.core.loads().into_keys().filter(is_theirs).collect()
    }

    /// The files that FlowFiles with no content stand for, each once, at one instant.
    pub fn listed_in(&self, connections: &[&String]) -> Backlog {
        let parts = |id: &&String| self.core.parts_of(&QueueRef::Connection(id.to_string()));
        let queues: Vec<_> = connections.iter().flat_map(parts).collect();
        let snapshots = self.core.store.snapshots(&queues);
        let (mut seen, mut bytes) = (HashSet::new(), 0_u64);
        for flowfile in
            snapshots.iter().flat_map(|snapshot| &snapshot.flowfiles).filter(|flowfile| flowfile.size() == 0)
        {
            let size = SIZE_ATTRIBUTES.iter().find_map(|name| flowfile.attributes.get(name)?.parse().ok());
            if let Some(size) = size.filter(|_| seen.insert(PLACE_ATTRIBUTES.map(|name| flowfile.attributes.get(name))))
            {
                bytes = bytes.saturating_add(size);
            }
        }
        let is_complete = snapshots.iter().all(|snapshot| snapshot.is_complete);
        let precision = if is_complete { Precision::Exact } else { Precision::AtLeast };
        Backlog { flowfiles: Some(seen.len() as u64), bytes: Some(bytes), precision, ..Backlog::default() }
    }
}

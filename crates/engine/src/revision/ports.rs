//! Makes the edge of a group no queue: data passes a port at once, and counts towards the limits behind it.

use std::collections::HashSet;

use indexmap::IndexSet;
use leat_flow::{ConnectionPlan, Load, Plan};
use leat_store::QueueName;

/// What the ports at the ends of a connection mean for it.
#[derive(Default)]
pub struct Passage {
    /// The port at its end takes from it whether or not there is room behind.
    pub is_open: bool,
    /// The processors that feed it through ports, and so wait for its room.
    pub feeders: Vec<String>,
    limits: Vec<SharedLimit>,
}

/// The limit of a connection behind a port.
struct SharedLimit {
    limit: Load,
    /// Its queue, after those that are on the way to it. Read in this order, data that moves is never missed.
    queues: Vec<QueueName>,
}

impl Passage {
    /// The room in each of the connections that its data ends up in.
    pub fn rooms(&self, load_of: impl Fn(&str) -> Load) -> impl Iterator<Item = Load> {
        self.limits.iter().map(move |SharedLimit { limit, queues }| {
            let mut room = *limit;
            for queue in queues {
                let queued = load_of(queue);
                room.flowfiles = room.flowfiles.saturating_sub(queued.flowfiles);
                room.bytes = room.bytes.saturating_sub(queued.bytes);
            }
            room
        })
    }
}

pub struct Ports<'a> {
    plan: &'a Plan,
    open: IndexSet<&'a str>,
    /// The processors at which an open connection ends.
    reached: HashSet<&'a str>,
}

impl<'a> Ports<'a> {
    /// A port in a loop is left as it is, since nothing in a loop waits for room.
    pub fn of(plan: &'a Plan, is_in_loop: impl Fn(&str) -> bool) -> Self {
        let open = plan.connections.iter().filter(|(_, wire)| wire.passes_through && !is_in_loop(&wire.to));
        let (open, reached) = open.map(|(id, wire)| (id.as_str(), wire.to.as_str())).unzip();
        Self { plan, open, reached }
    }

    /// `entry` names the queue that the source of a connection puts into.
    pub fn passage(&self, id: &'a str, entry: impl Fn(&str) -> QueueName) -> Passage {
        let is_open = self.open.contains(id);
        let feeders = self.way_into(id).iter().skip(1).map(|before| self.wire(before).from.clone()).collect();
        let ends = if is_open { self.ends_of(id) } else { Vec::new() };
        let limit_of = |end| SharedLimit {
            limit: Load { flowfiles: self.wire(end).max_flowfiles, bytes: self.wire(end).max_bytes.0 },
            queues: self.way_into(end).into_iter().rev().map(&entry).collect(),
        };
        Passage { is_open, feeders, limits: ends.into_iter().map(limit_of).collect() }
    }

    fn wire(&self, id: &str) -> &'a ConnectionPlan {
        &self.plan.connections[id]
    }

    /// The connection, and then the open ones that lead to it, nearest first.
    fn way_into(&self, id: &'a str) -> IndexSet<&'a str> {
        let mut way = IndexSet::from([id]);
        let mut next = 0;
        while let Some(from) = way.get_index(next).map(|id| self.wire(id).from.as_str()) {
            if self.reached.contains(from) {
                way.extend(self.open.iter().copied().filter(|before| self.wire(before).to == from));
            }
            next += 1;
        }
        way
    }

    /// The first connections behind an open one that are queues of their own.
    fn ends_of(&self, id: &'a str) -> Vec<&'a str> {
        let mut found = IndexSet::from([id]);
        let mut next = 0;
        while let Some(&id) = found.get_index(next) {
            if self.open.contains(id) {
                let onward = self.plan.connections.iter().filter(|(_, wire)| wire.from == self.wire(id).to);
                found.extend(onward.map(|(id, _)| id.as_str()));
            }
            next += 1;
        }
        found.into_iter().filter(|id| !self.open.contains(id)).collect()
    }
}

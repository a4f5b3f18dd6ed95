//! What becomes of the queues when one plan takes the place of another.

use crate::{INPUT_PORT, OUTPUT_PORT, Plan, QueueRef};

impl Plan {
    /// Those whose data has no place in `next`. What a processor holds means nothing to one of another type.
    pub fn queues_lost_to(&self, next: &Self) -> Vec<QueueRef> {
        let removed = self.connections.keys().filter(|id| !next.connections.contains_key(*id));
        let mut lost: Vec<_> = removed.cloned().map(QueueRef::Connection).collect();
        for id in self.processors.keys() {
            if !next.processors.contains_key(id) {
                lost.push(QueueRef::Parked(id.clone()));
            }
            if self.type_of(id) != next.type_of(id) {
                lost.push(QueueRef::Held(id.clone()));
            }
        }
        lost
    }

    /// For a connection into a port that `next` does without: the one connection of `next` that its data was bound for.
    pub fn way_on<'a>(&'a self, mut connection: &'a str, next: &Self) -> Option<&'a str> {
        // Bounded, since ports can be wired in a circle.
        for _ in 0..self.connections.len() {
            let port = &self.connections.get(connection)?.to;
            if !matches!(self.type_of(port), Some(INPUT_PORT | OUTPUT_PORT)) || next.processors.contains_key(port) {
                return None;
            }
            let onward: Vec<_> = self.connections.iter().filter(|(_, wire)| wire.from == *port).collect();
            let [(id, _)] = onward[..] else { return None };
            if next.connections.contains_key(id) {
                return Some(id);
            }
            connection = id;
        }
        None
    }

    fn type_of(&self, processor: &str) -> Option<&str> {
        self.processors.get(processor).map(|plan| plan.component.type_name.as_str())
    }
}

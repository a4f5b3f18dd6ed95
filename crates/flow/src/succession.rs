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

    /// For a connection that `next` does without: the connection of `next` that its data was bound for.
    pub fn way_on<'a>(&'a self, connection: &'a str, next: &'a Self) -> Option<&'a str> {
        self.bridge(connection, next).or_else(|| self.way_through_ports(connection, next))
    }

    /// The new connection that leads the same output past processors that `next` does without.
    fn bridge<'a>(&self, connection: &str, next: &'a Self) -> Option<&'a str> {
        let is_removed = |processor: &String| !next.processors.contains_key(processor);
        let old = self.connections.get(connection).filter(|old| is_removed(&old.to))?;
        let was_behind = |to: &String| self.connections.values().any(|wire| wire.to == *to && is_removed(&wire.from));
        let mut added = next.connections.iter().filter(|(id, _)| !self.connections.contains_key(*id));
        let (id, _) = added.find(|(_, new)| new.from == old.from && new.on == old.on && was_behind(&new.to))?;
        Some(id)
    }

    fn way_through_ports<'a>(&'a self, mut connection: &'a str, next: &Self) -> Option<&'a str> {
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

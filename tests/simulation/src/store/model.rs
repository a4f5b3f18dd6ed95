//! What the store should hold, in plain collections, with no disk.

use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    /// Rises in the order in which items were sent.
    pub arrival: u64,
    pub name: String,
    pub priority: u8,
    pub bytes: Rc<[u8]>,
    /// Zero unless it is penalised.
    pub not_before: i64,
}

/// The type of a provenance event and its FlowFile's name.
pub type Event = (&'static str, Rc<str>);

#[derive(Clone, Default)]
pub struct Model {
    /// By name. Each is in order of arrival, and none is empty.
    pub queues: BTreeMap<String, Vec<Item>>,
    /// How many FlowFiles each processor has dealt with, as it counts them in its state.
    pub counts: BTreeMap<String, u64>,
    pub events: Vec<Event>,
}

/// What one transaction should do when it commits.
#[derive(Default)]
pub struct Effect {
    pub taken: Vec<u64>,
    pub put: Vec<(String, Item)>,
    pub counted: Option<(String, u64)>,
    pub events: Vec<Event>,
}

impl Model {
    pub fn apply(&mut self, effect: Effect) {
        for items in self.queues.values_mut() {
            items.retain(|item| !effect.taken.contains(&item.arrival));
        }
        for (queue, item) in effect.put {
            let items = self.queues.entry(queue).or_default();
            items.insert(items.partition_point(|other| other.arrival < item.arrival), item);
        }
        self.queues.retain(|_, items| !items.is_empty());
        if let Some((scope, count)) = effect.counted {
            *self.counts.entry(scope).or_default() += count;
        }
        self.events.extend(effect.events);
    }

    /// What a processor that asks for `count` should be handed.
    pub fn next_in(&self, queue: &str, by_priority: bool, now: i64, count: usize) -> Vec<Item> {
        let due = self.queues.get(queue).into_iter().flatten().filter(|item| item.not_before <= now);
        let mut due: Vec<_> = due.cloned().collect();
        due.sort_by_key(|item| if by_priority { item.priority } else { 0 });
        due.truncate(count);
        due
    }
}

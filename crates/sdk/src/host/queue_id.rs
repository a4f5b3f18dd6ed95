//! What each queue of the store is. The store knows queues by name alone, and this is the one place that reads a name.

use std::fmt;

use leat_flow::QueueRef;
use leat_store::QueueName;

use super::names::{self, unescape};

const UNASSIGNED: &str = "unsorted/";
const WAITING: &str = "waiting/";
const SENDING: &str = "sending/";

/// A queue of the flow, with the id of its connection or processor.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Queue {
    Connection(String),
    Parked(String),
    /// FlowFiles that a user has sent into the processor again.
    Again(String),
    Held {
        processor: String,
        key: String,
    },
}

/// In a cluster, FlowFiles that are bound for a queue on some node pass through the last three in turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum QueueId {
    Local(Queue),
    Unassigned(Queue),
    /// With the name of the node.
    Waiting(Queue, String),
    Sending(Queue, String),
}

impl Queue {
    pub fn name(&self) -> QueueName {
        match self {
            Self::Connection(id) => names::connection(id),
            Self::Parked(id) => names::parked(id),
            Self::Again(id) => names::again(id),
            Self::Held { processor, key } => (names::held_prefix(processor) + key).into(),
        }
    }

    /// What users know it as.
    pub fn owner(self) -> QueueRef {
        match self {
            Self::Connection(id) => QueueRef::Connection(id),
            Self::Parked(id) => QueueRef::Parked(id),
            Self::Again(processor) | Self::Held { processor, .. } => QueueRef::Held(processor),
        }
    }

    /// Where its FlowFiles go when another node takes them over. A hold's are handed to that node's processor anew.
    pub fn on_another_node(self) -> Self {
        match self {
            Self::Held { processor, .. } => Self::Again(processor),
            other => other,
        }
    }

    fn parse(name: &str) -> Option<Self> {
        let (kind, rest) = name.split_once('/')?;
        match (kind, rest.split_once('/')) {
            ("connection", None) => Some(Self::Connection(unescape(rest))),
            ("parked", None) => Some(Self::Parked(unescape(rest))),
            ("again", None) => Some(Self::Again(unescape(rest))),
            ("held", Some((processor, key))) => Some(Self::Held { processor: unescape(processor), key: key.into() }),
            _ => None,
        }
    }
}

impl fmt::Display for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

impl QueueId {
    /// The names of all that are not [`Self::Local`] begin with one of these.
    pub const TRANSIT_PREFIXES: [&str; 3] = [UNASSIGNED, WAITING, SENDING];

    pub fn parse(name: &str) -> Option<Self> {
        let for_node = |prefix| {
            let (queue, node) = name.strip_prefix(prefix)?.rsplit_once('/')?;
            Some((Queue::parse(queue)?, node.to_owned()))
        };
        if let Some(queue) = name.strip_prefix(UNASSIGNED) {
            Queue::parse(queue).map(Self::Unassigned)
        } else if let Some((queue, node)) = for_node(WAITING) {
            Some(Self::Waiting(queue, node))
        } else if let Some((queue, node)) = for_node(SENDING) {
            Some(Self::Sending(queue, node))
        } else {
            Queue::parse(name).map(Self::Local)
        }
    }

    pub fn name(&self) -> QueueName {
        match self {
            Self::Local(queue) => queue.name(),
            Self::Unassigned(queue) => format!("{UNASSIGNED}{queue}").into(),
            Self::Waiting(queue, node) => format!("{WAITING}{queue}/{node}").into(),
            Self::Sending(queue, node) => format!("{SENDING}{queue}/{node}").into(),
        }
    }

    /// The queue that it is, or that its FlowFiles are bound for.
    pub fn into_queue(self) -> Queue {
        let (Self::Local(queue) | Self::Unassigned(queue) | Self::Waiting(queue, _) | Self::Sending(queue, _)) = self;
        queue
    }
}

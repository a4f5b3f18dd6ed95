//! Deciding which node of a cluster each FlowFile is for. These calls block.
//!
//! What is for this node goes into its queue. The rest waits in one queue for each node, so that a
//! node that is away holds up only its own share.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use leat_flow::{ConnectionPlan, Load, LoadBalance, QueueRef};
use leat_sdk::host::names::{self, SENDING, UNSORTED, WAITING};
use leat_store::{QueueName, StoredFlowFile};

use crate::Engine;
use crate::error::Result;
use crate::node::is_exhausted;
use crate::queues::take_any;
use crate::stage::Link;

const BATCH: Load = Load { flowfiles: 1000, bytes: u64::MAX };

/// The nodes, as this one knows them. The default is a machine on its own.
#[derive(Clone, Default, PartialEq)]
pub struct Crew {
    pub own: String,
    /// All that belong to the cluster.
    pub known: Vec<String>,
    /// Those of them that are not being emptied.
    pub taking: Vec<String>,
    /// Those of these that answer.
    pub ready: Vec<String>,
    pub primary: Option<String>,
}

/// The way from this node to one queue of another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane {
    pub queue: String,
    pub node: String,
}

impl Lane {
    pub(crate) fn part(&self, stage: &str) -> QueueName {
        format!("{stage}{}/{}", self.queue, self.node).into()
    }

    fn of(name: &str, stage: &str) -> Option<Self> {
        let (queue, node) = name.strip_prefix(stage)?.rsplit_once('/')?;
        Some(Self { queue: queue.into(), node: node.into() })
    }
}

#[derive(PartialEq)]
pub(crate) enum Rule {
    Here,
    Primary,
    InTurn,
    /// By this attribute. With none, all go to one node.
    Keyed(Option<String>),
}

pub struct Sorter {
    engine: Engine,
    /// Whose turn it is, for each queue.
    turns: HashMap<String, usize>,
}

impl Engine {
    /// Also gives the connection, if the queue is one's.
    pub(crate) fn rule_for(&self, queue: &str) -> (Rule, Option<Arc<Link>>) {
        let board = self.core.board.lock();
        let (link, taker) = match names::owner(queue) {
            Some(QueueRef::Connection(id)) => {
                let link = board.links.get(&id).cloned();
                (link.clone(), link.map(|link| link.plan.to.clone()))
            }
            Some(QueueRef::Held(id)) => (None, Some(id)),
            _ => (None, None),
        };
        let is_for_primary = taker.and_then(|id| board.plan.processors.get(&id)).is_some_and(|plan| plan.primary_only);
        let rule = match link.as_ref().map(|link| (link.plan.load_balance, &link.plan.load_balance_attribute)) {
            _ if !self.core.in_cluster => Rule::Here,
            _ if is_for_primary => Rule::Primary,
            Some((Some(LoadBalance::RoundRobin), _)) => Rule::InTurn,
            Some((Some(LoadBalance::ByAttribute), name)) => Rule::Keyed(Some(name.clone())),
            Some((Some(LoadBalance::SingleNode), _)) => Rule::Keyed(None),
            _ if board.role.is_emptying => Rule::InTurn,
            _ => Rule::Here,
        };
        (rule, link)
    }
}

impl Sorter {
    pub fn new(engine: Engine) -> Self {
        Self { engine, turns: HashMap::new() }
    }

    /// Sorts all for which there is room, and says where something is to be sent.
    pub fn sort(&mut self, crew: &Crew) -> Result<BTreeSet<Lane>> {
        for (source, queue) in self.misplaced(crew) {
            while self.sort_batch(&source, &queue, crew)? {
                self.engine.after_moving(&queue);
            }
        }
        Ok(self.lanes(WAITING).into_iter().chain(self.lanes(SENDING)).collect())
    }

    fn names(&self, prefix: &str) -> impl Iterator<Item = QueueName> + use<> {
        self.engine.core.store.summaries(prefix).into_iter().map(|(name, _)| name)
    }

    fn lanes(&self, stage: &str) -> Vec<Lane> {
        self.names(stage).filter_map(|name| Lane::of(&name, stage)).collect()
    }

    /// Each queue whose FlowFiles need a node, with the queue that they are bound for. The oldest come first.
    fn misplaced(&self, crew: &Crew) -> Vec<(QueueName, String)> {
        let mut found = Vec::new();
        let is_emptying = self.engine.core.board.lock().role.is_emptying;
        let has_other_primary = crew.primary.as_ref().is_some_and(|primary| *primary != crew.own);
        for name in self.names("").filter(|name| !names::IN_TRANSIT.iter().any(|stage| name.starts_with(stage))) {
            let queue = match names::owner(&name) {
                Some(QueueRef::Held(id)) => names::again(&id).to_string(),
                _ => name.to_string(),
            };
            if is_emptying || (has_other_primary && self.engine.rule_for(&queue).0 == Rule::Primary) {
                found.push((name, queue));
            }
        }
        // A shipment may have arrived, so it waits for its node for as long as that belongs to the cluster.
        let abandoned = self.lanes(SENDING).into_iter().filter(|lane| !crew.known.contains(&lane.node));
        found.extend(abandoned.map(|lane| (lane.part(SENDING), lane.queue)));
        for lane in self.lanes(WAITING) {
            let is_right = match self.engine.rule_for(&lane.queue).0 {
                Rule::Here => false,
                Rule::Primary => crew.primary.as_ref().is_none_or(|primary| *primary == lane.node),
                Rule::InTurn => crew.ready.contains(&lane.node),
                Rule::Keyed(_) => crew.taking.contains(&lane.node),
            };
            found.extend((!is_right).then(|| (lane.part(WAITING), lane.queue)));
        }
        found.extend(self.names(UNSORTED).map(|name| (name.clone(), name[UNSORTED.len()..].into())));
        found
    }

    /// Says whether anything moved.
    fn sort_batch(&mut self, source: &QueueName, queue: &str, crew: &Crew) -> Result<bool> {
        let (store, (rule, link)) = (&self.engine.core.store, self.engine.rule_for(queue));
        let is_emptying = self.engine.core.board.lock().role.is_emptying;
        let nodes = match &rule {
            Rule::Here => std::slice::from_ref(&crew.own),
            Rule::Primary => crew.primary.as_slice(),
            Rule::InTurn => &crew.ready,
            Rule::Keyed(_) => &crew.taking,
        };
        let target = |node: &String| {
            let lane = Lane { queue: queue.into(), node: node.clone() };
            let name = if *node == crew.own { queue.into() } else { lane.part(WAITING) };
            let limits = ConnectionPlan::default();
            let room = match &link {
                _ if *node == crew.own && is_emptying => Load::default(),
                _ if rule == Rule::Here => Load { flowfiles: u64::MAX, bytes: u64::MAX },
                Some(link) => link.room(store.summary(&name).load),
                None => Load { flowfiles: limits.max_flowfiles, bytes: limits.max_bytes.0 },
            };
            (name, room)
        };
        let mut targets: Vec<(QueueName, Load)> = nodes.iter().map(target).collect();
        if targets.iter().all(|(_, room)| is_exhausted(*room)) {
            return Ok(false);
        }
        let (mut work, turn) = (store.begin("".into()), self.turns.entry(queue.into()).or_default());
        for entry in take_any(&mut work, source, BATCH)? {
            let has_room = |index: &usize| !is_exhausted(targets[*index].1);
            let chosen = match &rule {
                Rule::Keyed(attribute) => keyed(nodes, attribute.as_deref(), &entry.flowfile).filter(has_room),
                _ => (1..=nodes.len()).map(|step| (*turn + step) % nodes.len()).find(has_room),
            };
            let Some(index) = chosen else { continue };
            let (name, room) = &mut targets[index];
            (*turn, room.flowfiles) = (index, room.flowfiles - 1);
            room.bytes = room.bytes.saturating_sub(entry.flowfile.size());
            work.consume(source, entry.ticket);
            work.put(name, entry.flowfile, entry.not_before)?;
        }
        let has_moved = !work.is_empty();
        work.commit()?;
        Ok(has_moved)
    }
}

/// The node that scores highest for the key, so that a node that comes or goes moves only its own share.
fn keyed(nodes: &[String], attribute: Option<&str>, flowfile: &StoredFlowFile) -> Option<usize> {
    let key = attribute.and_then(|name| flowfile.attribute(name)).unwrap_or_default();
    (0..nodes.len()).max_by_key(|index| score(&nodes[*index], &key))
}

/// Written out, since all nodes must agree on it whatever built them.
fn score(node: &str, key: &str) -> u64 {
    let stir = |hash: u64, byte: u8| {
        let product = (hash ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ (product >> 29)
    };
    key.bytes().chain([0xff]).chain(node.bytes()).chain([0xff]).fold(1, stir)
}

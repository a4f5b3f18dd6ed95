//! A FlowFile's family, in two passes over the history: one back to its ancestors, and one on through
//! its descendants. Both skip the runs of events that hold none of it, and keep only its numbers.

mod graph;
mod relatives;
mod summary;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use graph::Graph;
use leat_flow::{ClusterContext, FamilyShare, Leads, Lineage};
use leat_store::{EventKind, FamilyFilter, FlowFileId, RecordedEvent, Search};
use summary::Summarizer;

use super::{Archive, Replay};
use crate::error::{EngineError, Result};

/// How an event's FlowFile stands to the subject, which itself is both.
#[derive(Clone, Copy)]
struct Relation {
    is_ancestor: bool,
    is_descendant: bool,
}

struct Ancestors {
    /// By number, the id of the first event that came too late to matter to the subject.
    cutoffs: BTreeMap<u64, u64>,
    /// Whether the birth of each is still kept.
    is_whole: bool,
}

impl Archive {
    pub fn lineage(&self, uuid: &str) -> Result<Lineage> {
        let subject = self.flowfile_id(uuid)?;
        let leads = Leads { ancestors: [subject.number].into(), descendants: [subject.number].into() };
        let mut graph = Graph::new(subject);
        let share = self.walk(&ClusterContext { leads, ..ClusterContext::default() }, Some(&mut graph))?;
        Ok(Lineage { flowfiles: graph.into_nodes(&self.secrets), summary: share.summary })
    }

    /// This node's share of a family that is spread over a cluster. The subject may be another node's.
    pub fn family_share(&self, uuid: &str, mut cluster: ClusterContext) -> Result<FamilyShare> {
        if let Ok(subject) = self.flowfile_id(uuid) {
            cluster.leads.ancestors.insert(subject.number);
            cluster.leads.descendants.insert(subject.number);
        }
        self.walk(&cluster, None)
    }

    fn flowfile_id(&self, uuid: &str) -> Result<FlowFileId> {
        FlowFileId::from_uuid(self.history.store_id(), uuid)
            .ok_or_else(|| EngineError::BadRequest(format!("`{uuid}` is not the uuid of a FlowFile of this flow.")))
    }

    fn walk(&self, cluster: &ClusterContext, mut graph: Option<&mut Graph>) -> Result<FamilyShare> {
        let Ancestors { cutoffs, is_whole } = self.ancestors(&cluster.leads, graph.as_deref_mut())?;
        let family = FamilyFilter::new(cutoffs.keys().copied(), cluster.leads.descendants.iter().copied());
        let mut summarizer = Summarizer::new(&self.secrets, cluster, is_whole);
        self.matches(&Search::of_family(&family), |recorded| {
            let event = &recorded.event;
            let cutoff = cutoffs.get(&recorded.event.flowfile.id.number);
            let relation = Relation { is_ancestor: cutoff.is_some(), is_descendant: family.add_if_descendant(event) };
            // A fetch names the origin, also for a copy that was replayed from before it.
            let tells_origin = event.kind.begins_flowfile() || event.kind == EventKind::Fetch;
            if relation.is_descendant || tells_origin || cutoff.is_some_and(|id| recorded.id < *id) {
                summarizer.add(&recorded, relation);
            }
            if let Some(graph) = &mut graph {
                graph.add(recorded, relation);
            }
        })?;
        Ok(summarizer.finish())
    }

    fn ancestors(&self, leads: &Leads, mut graph: Option<&mut Graph>) -> Result<Ancestors> {
        let mut cutoffs: BTreeMap<_, _> = leads.ancestors.iter().map(|number| (*number, u64::MAX)).collect();
        let unborn = FamilyFilter::new(cutoffs.keys().copied(), []);
        self.history.search_backward(&Search::of_family(&unborn), u64::MAX, |recorded, is_match| {
            if is_match && recorded.event.kind.begins_flowfile() {
                unborn.remove_member(recorded.event.flowfile.id.number);
                let cutoff = handover(recorded);
                for parent in &recorded.event.parents {
                    match cutoffs.entry(*parent) {
                        Entry::Occupied(mut known) => *known.get_mut() = cutoff.max(*known.get()),
                        Entry::Vacant(new) => {
                            new.insert(cutoff);
                            unborn.add_member(*parent);
                        }
                    }
                }
                if let Some(graph) = &mut graph {
                    graph.show_parents(&recorded.event);
                }
            }
            unborn.has_members()
        })?;
        Ok(Ancestors { cutoffs, is_whole: !unborn.has_members() })
    }
}

/// The id of the event at which a FlowFile took over from its parents. A replayed copy goes back to a past step.
fn handover(birth: &RecordedEvent) -> u64 {
    match (birth.event.kind, Replay::parse(&birth.event.detail)) {
        (EventKind::Replay, Some(replay)) => replay.event,
        _ => birth.id,
    }
}

/// The node, and the FlowFile's number there, at the other end of a `TRANSFER` or an `ARRIVE`.
pub(crate) fn other_side<'a>(detail: &'a str, cluster: &ClusterContext) -> Option<(&'a str, u64)> {
    let (node, uuid) = detail.strip_prefix("leat://")?.split_once('/')?;
    Some((node, FlowFileId::from_uuid(*cluster.stores.get(node)?, uuid)?.number))
}

//! A FlowFile's ancestors and descendants, a generation to each search.

use std::collections::BTreeMap;

use leat_model::{Lineage, LineageNode};
use leat_store::{Cursor, FlowFileId, RecordedEvent, Search};

use crate::error::Result;
use crate::{Archive, EngineError};

/// Of more parents or children than this, the rest are only counted.
const FAN: usize = 5;
const MAX_FLOWFILES: usize = 120;
/// For one that goes round a loop.
const MAX_EVENTS: usize = 60;

#[derive(Default)]
struct Node {
    events: Vec<RecordedEvent>,
    more_events: u64,
    more_children: u64,
}

impl Node {
    fn parents(&self) -> &[u64] {
        self.events.first().map_or(&[], |birth| &birth.event.parents)
    }
}

/// By number, which puts ancestors first.
type Family = BTreeMap<u64, Node>;

impl Archive {
    pub fn lineage(&self, uuid: &str) -> Result<Lineage> {
        let unknown = || EngineError::BadRequest(format!("`{uuid}` is not the uuid of a FlowFile of this flow."));
        let subject = FlowFileId::from_uuid(self.history.store_id(), uuid).ok_or_else(unknown)?;
        let (mut family, mut generation) = (Family::new(), vec![subject.number]);
        while !generation.is_empty() {
            self.load(&generation, &mut family)?;
            let parents = generation.iter().flat_map(|number| family[number].parents().iter().take(FAN));
            generation = newcomers(parents.copied(), &family, MAX_FLOWFILES / 2);
        }
        generation = vec![subject.number];
        while !generation.is_empty() {
            generation = self.children(&generation, &mut family)?;
            self.load(&generation, &mut family)?;
        }
        let view = |(number, node): (&u64, &Node)| {
            let mut events: Vec<_> = node.events.iter().map(RecordedEvent::view).collect();
            let shown = |parent: &&u64| family.contains_key(parent);
            let parents: Vec<_> = node.parents().iter().filter(shown).map(|parent| name(subject, *parent)).collect();
            let more_parents = (node.parents().len() - parents.len()) as u64;
            events.iter_mut().take(1).for_each(|birth| birth.parents = parents.clone());
            let Node { more_events, more_children, .. } = *node;
            LineageNode { flowfile: name(subject, *number), events, more_events, more_parents, more_children }
        };
        Ok(Lineage { flowfiles: family.iter().map(view).collect() })
    }

    fn load(&self, numbers: &[u64], family: &mut Family) -> Result<()> {
        family.extend(numbers.iter().map(|number| (*number, Node::default())));
        self.matches(&Search::of_flowfiles(numbers.to_vec()), |recorded| {
            let node = family.entry(recorded.event.flowfile.id.number).or_default();
            if node.events.len() == MAX_EVENTS {
                // Its beginning and its end say the most.
                node.events.remove(MAX_EVENTS / 2);
                node.more_events += 1;
            }
            node.events.push(recorded);
        })
    }

    /// Those that are to be shown. The others are counted at their parents.
    fn children(&self, parents: &[u64], family: &mut Family) -> Result<Vec<u64>> {
        let (mut shown, mut counts) = (Vec::new(), BTreeMap::<u64, usize>::new());
        self.matches(&Search::of_children(parents.to_vec()), |RecordedEvent { event, .. }| {
            let child = event.flowfile.id.number;
            for parent in parents.iter().filter(|parent| event.parents.contains(parent)) {
                if family.contains_key(&child) || shown.contains(&child) {
                    continue;
                }
                let count = counts.entry(*parent).or_default();
                *count += 1;
                if *count <= FAN && family.len() + shown.len() < MAX_FLOWFILES {
                    shown.push(child);
                } else {
                    family.entry(*parent).or_default().more_children += 1;
                }
            }
        })?;
        Ok(shown)
    }

    fn matches(&self, search: &Search, mut visit: impl FnMut(RecordedEvent)) -> Result<()> {
        Ok(self.history.search_forward(search, &mut Cursor::default(), |event, is_match| {
            if is_match {
                visit(event);
            }
            true
        })?)
    }
}

fn newcomers(numbers: impl Iterator<Item = u64>, family: &Family, at_most: usize) -> Vec<u64> {
    let mut new: Vec<_> = numbers.filter(|number| !family.contains_key(number)).collect();
    new.sort_unstable();
    new.dedup();
    new.truncate(at_most.saturating_sub(family.len()));
    new
}

fn name(any: FlowFileId, number: u64) -> String {
    FlowFileId { number, ..any }.uuid()
}

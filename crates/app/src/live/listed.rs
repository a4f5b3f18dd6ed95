//! Files that a source has listed and that are still to be fetched. They have left the source's own backlog.

use indexmap::{IndexMap, IndexSet};
use leat_engine::Engine;
use leat_flow::{Flow, FlowStatus};
use leat_sdk::Registry;

pub(crate) fn status_with_listed(engine: &Engine, flow: &Flow, registry: &Registry) -> FlowStatus {
    let mut status = engine.status();
    let mut wires = wires_before_a_fetch(flow, registry);
    wires.retain(|wire| status.connections.get(*wire).is_some_and(|connection| connection.queued.flowfiles > 0));
    if wires.is_empty() {
        return status;
    }
    let mut by_group = IndexMap::<&str, Vec<&String>>::new();
    for wire in &wires {
        for group in flow.ancestors(&flow.connections[*wire].to) {
            by_group.entry(group).or_default().push(wire);
        }
    }
    status.listed = by_group.iter().map(|(group, wires)| (group.to_string(), engine.listed_in(wires))).collect();
    status.listed_in_flow = Some(engine.listed_in(&wires));
    status
}

fn wires_before_a_fetch<'a>(flow: &'a Flow, registry: &Registry) -> Vec<&'a String> {
    let fetchers = flow.processors.iter().filter(|(_, processor)| registry.fetches(&processor.type_name));
    let mut reached: IndexSet<_> = fetchers.map(|(id, _)| id).collect();
    let mut wires = Vec::new();
    let mut next = 0;
    while let Some(&id) = reached.get_index(next) {
        for (name, wire) in flow.connections.iter().filter(|(_, wire)| wire.to == *id) {
            reached.insert(&wire.from);
            wires.push(name);
        }
        next += 1;
    }
    wires
}

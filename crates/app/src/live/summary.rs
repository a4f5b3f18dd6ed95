//! Figures about more than one component: roll-ups and the bottleneck.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use leat_flow::{Backlog, BacklogReport, BacklogTotal, Catalog, Category, Flow, Level, RunState, Waiting};

use crate::{Bottleneck, Figures, ProcessorFigures, Rollup};

/// From this fill on, data counts as piling up in a queue.
const PILING_PERCENT: u32 = 50;

/// Ports and funnels are always on, so they say nothing about whether a flow runs.
fn is_structure(flow: &Flow, catalog: &Catalog, id: &str) -> bool {
    let spec = flow.processors.get(id).and_then(|processor| catalog.types.get(&processor.type_name));
    spec.is_some_and(|spec| spec.category == Category::Structure)
}

/// That of the flow, and that of each group.
pub(super) fn roll_up<'a>(
    figures: &'a Figures,
    listed_in: impl Fn(Option<&str>) -> Option<Backlog>,
    flow: &'a Flow,
    catalog: &Catalog,
) -> (Rollup, IndexMap<String, Rollup>) {
    // `None` is the flow.
    let around = |processor| flow.ancestors(processor).map(Some).chain([None]);
    let mut rollups: HashMap<Option<&str>, (Rollup, Vec<&BacklogReport>)> = HashMap::new();
    for (id, processor) in &figures.processors {
        let is_counted = processor.status.state == RunState::Invalid || !is_structure(flow, catalog, id);
        for group in around(id) {
            let (rollup, reports) = rollups.entry(group).or_default();
            rollup.add(processor, is_counted);
            if processor.status.backlog != BacklogReport::Unsupported {
                reports.push(&processor.status.backlog);
            }
        }
    }
    for (id, connection) in &figures.connections {
        for group in flow.connections.get(id).into_iter().flat_map(|wire| around(&wire.to)) {
            let (rollup, _) = rollups.entry(group).or_default();
            rollup.queued += connection.queued;
            rollup.full_queues += u32::from(connection.fill_percent >= 100);
        }
    }
    let mut finish = |group: Option<&'a str>| {
        let (rollup, reports) = rollups.remove(&group).unwrap_or_default();
        let listed = listed_in(group).filter(|listed| !listed.is_caught_up());
        let unfetched = listed.map(BacklogReport::Reported);
        let reports: Vec<_> = reports.into_iter().chain(&unfetched).collect();
        let unheard = figures.missing.iter().map(|_| &BacklogReport::Unknown);
        let backlog =
            (!reports.is_empty()).then(|| BacklogTotal::of(reports.into_iter().chain(unheard)).ok()).flatten();
        Rollup { backlog, listed, ..rollup }
    };
    (finish(None), flow.groups.keys().map(|id| (id.clone(), finish(Some(id)))).collect())
}

impl Rollup {
    fn add(&mut self, processor: &ProcessorFigures, is_counted: bool) {
        let status = &processor.status;
        *match status.state {
            RunState::Running | RunState::Stopping => &mut self.running,
            RunState::Stopped => &mut self.stopped,
            RunState::Disabled => &mut self.disabled,
            RunState::Invalid => &mut self.invalid,
        } += u32::from(is_counted);
        self.parked += status.parked;
        self.held += status.held;
        let newest = status.bulletins.iter().find(|bulletin| !bulletin.is_resolved);
        self.failing += u32::from(newest.is_some_and(|newest| newest.level == Level::Error));
        self.rate = self.rate.max(processor.rate);
    }
}

/// Back pressure fills the queues upstream too, so the cause is at the end of the pile.
pub(super) fn bottleneck(figures: &Figures, flow: &Flow) -> Option<Bottleneck> {
    let piles: Vec<_> = (figures.connections.iter())
        .filter(|(_, status)| status.fill_percent >= PILING_PERCENT)
        .filter_map(|(id, status)| Some((id, flow.connections.get(id)?, status.fill_percent)))
        .collect();
    let held_up: HashSet<&String> =
        piles.iter().filter(|(_, wire, _)| wire.from != wire.to).map(|(_, wire, _)| &wire.from).collect();
    let ends = piles.iter().filter(|(_, wire, _)| !held_up.contains(&wire.to));
    // Queues past their limit count as equal, so that the choice does not flicker among them.
    let (connection, wire, _) = ends.max_by_key(|(_, _, fill)| (*fill).min(90))?;
    let status = &figures.processors.get(&wire.to)?.status;
    let reason = match (status.state, status.waiting) {
        (RunState::Stopped | RunState::Stopping, _) => "is stopped",
        (RunState::Disabled, _) => "is disabled",
        (RunState::Invalid, _) => "is invalid",
        (RunState::Running, Some(Waiting::BackingOff)) => "is resting after a fault",
        (RunState::Running, Some(Waiting::DiskSpace)) => "is waiting for disk space",
        (RunState::Running, _) => "cannot keep up",
    };
    Some(Bottleneck {
        processor: wire.to.clone(),
        connection: (*connection).clone(),
        message: format!("{} {reason}, and data is piling up before it.", flow.label(&wire.to)),
    })
}

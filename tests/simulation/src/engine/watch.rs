//! What must hold after every move of a running flow: the order of deliveries, and the bound on each queue.

use std::collections::{BTreeMap, BTreeSet};

use leat_sdk::host::names;
use leat_store::Store;

use super::flow::{Flow, NOTIFY, Step};
use super::lines::Line;
use crate::verdict::{Verdict, require};

#[derive(Default)]
pub struct Watch {
    delivered: BTreeSet<Line>,
    /// By connection. A lower limit does not take out what is queued, so each only ever rises.
    bounds: BTreeMap<&'static str, Bound>,
}

#[derive(Default)]
struct Bound {
    limit: u64,
    tasks: u64,
    burst: u64,
}

impl Watch {
    /// Comes before the flow is in force.
    pub fn allow_for(&mut self, flow: &Flow) {
        for step in &flow.steps {
            self.raise(step.id, step);
            if step.feeds_notify() {
                self.raise(NOTIFY, step);
            }
        }
    }

    /// Each task may fill the room that there was when it began.
    pub fn check_back_pressure(&self, store: &Store) -> Verdict {
        for (id, Bound { limit, tasks, burst }) in &self.bounds {
            let queued = store.summary(&names::connection(id)).load.flowfiles;
            require(queued <= tasks * (limit + burst), || {
                format!("back pressure let {queued} FlowFiles into {id}, with a limit of {limit} and {tasks} tasks")
            })?;
        }
        Ok(())
    }

    /// A line that is delivered again, after a crash or a fault, does not count.
    pub fn check_order(&mut self, published: &[Line]) -> Verdict {
        for line in published {
            let latest = self.delivered.last().copied().unwrap_or(0);
            let is_first_time = self.delivered.insert(*line);
            require(!is_first_time || *line >= latest, || format!("line {line} is out of order, after {latest}"))?;
        }
        Ok(())
    }

    fn raise(&mut self, connection: &'static str, to: &Step) {
        let bound = self.bounds.entry(connection).or_default();
        bound.limit = bound.limit.max(to.limit);
        bound.tasks = bound.tasks.max(to.tasks);
        bound.burst = bound.burst.max(to.burst);
    }
}

//! What a host is shown of the open flow.

use std::sync::Arc;

use leat_engine::Engine;
use leat_flow::{Direction, Problem, QueueRef};

use super::{Resolved, State, Surroundings};
use crate::{FlowView, QueueLoad};

impl Resolved {
    pub(super) fn located(&self, problems: Vec<Problem>) -> Vec<Problem> {
        let mut problems: Vec<_> = problems.into_iter().map(|p| self.document.located(p)).collect();
        problems.sort_by_key(|problem| problem.line);
        problems
    }
}

impl State {
    pub(super) fn view(&self, surroundings: &Surroundings, engine: &Engine) -> Arc<FlowView> {
        let Resolved { document, bindings, secrets, .. } = &self.current;
        let flow = document.flow();
        let checked = engine.checked();
        let strays: Vec<QueueLoad> = engine.strays().into_iter().map(QueueLoad::from).collect();
        let mut problems = self.current.located(checked.problems);
        problems.extend(strays.iter().map(stray_problem));
        let label = |direction| self.history.next(direction).map(|step| step.label.clone());
        let value = |name: &String| Some((name.clone(), flow.parameter_value(name, bindings)?.clone()));
        Arc::new(FlowView {
            revision: self.revision,
            path: surroundings.location.file.display().to_string(),
            flow: flow.clone(),
            problems,
            relationships: checked.relationships,
            service_users: flow.service_users(surroundings.registry.catalog()),
            parameter_set: bindings.set.clone().filter(|set| flow.parameter_sets.contains_key(set)),
            parameter_values: flow.parameters.keys().filter_map(value).collect(),
            secrets: secrets.views(),
            fingerprints: super::fingerprints::of(&self.current.plan, surroundings.registry.catalog()),
            undo: label(Direction::Undo),
            redo: label(Direction::Redo),
            file_error: self.file_error.clone(),
            strays,
        })
    }
}

fn stray_problem(QueueLoad { queue, load }: &QueueLoad) -> Problem {
    let path = match queue {
        QueueRef::Connection(id) => ["connections", id],
        QueueRef::Parked(id) | QueueRef::Held(id) => ["processors", id],
    };
    let count = match load.flowfiles {
        1 => "1 FlowFile is".into(),
        many => format!("{many} FlowFiles are"),
    };
    let message =
        format!("{count} left in {queue}, which is no longer in the flow. Put it back, or move or drop the data.");
    Problem::at(path, message)
}

//! Undo and redo. A step is a whole earlier text, so every kind of edit is undone exactly.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

const MAX_STEPS: usize = 1_000;
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Undo,
    Redo,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub label: String,
    /// The text that taking this step leads to.
    pub text: Arc<str>,
    /// What the change away from that text stopped.
    pub stopped: Stopped,
}

/// The processors that a change stopped, by removing or disabling them.
#[derive(Clone, Debug, Default)]
pub struct Stopped {
    pub processors: Vec<String>,
    others_ran_on: bool,
}

impl Stopped {
    /// From what was running before and after the change.
    pub fn between(before: Vec<String>, after: &[String]) -> Self {
        let running: HashSet<_> = after.iter().collect();
        let processors = before.into_iter().filter(|id| !running.contains(id)).collect();
        Self { processors, others_ran_on: !after.is_empty() }
    }

    /// Those to start when the change is taken back: none if the rest of the flow has been stopped since.
    pub fn to_resume(&self, running: &[String]) -> Vec<String> {
        if self.others_ran_on && running.is_empty() { Vec::new() } else { self.processors.clone() }
    }
}

#[derive(Debug, Default)]
pub struct UndoHistory {
    undo: VecDeque<Step>,
    redo: VecDeque<Step>,
    coalescing: Option<String>,
}

impl UndoHistory {
    /// Notes an edit, by the step that takes it back. Edits in a row with the same key make one step.
    pub fn record(&mut self, back: Step, coalesce: Option<String>) {
        self.redo.clear();
        if coalesce.is_some() && coalesce == self.coalescing {
            return;
        }
        self.coalescing = coalesce;
        self.undo.push_back(back);
        let mut bytes: usize = self.undo.iter().map(|step| step.text.len()).sum();
        while self.undo.len() > MAX_STEPS || bytes > MAX_BYTES {
            bytes -= self.undo.pop_front().map_or(0, |step| step.text.len());
        }
    }

    pub fn next(&self, direction: Direction) -> Option<&Step> {
        match direction {
            Direction::Undo => self.undo.back(),
            Direction::Redo => self.redo.back(),
        }
    }

    /// Notes that the next step was taken, away from `before`. Apart from [`Self::next`], because
    /// the running flow may refuse a step.
    pub fn took(&mut self, direction: Direction, before: Arc<str>, stopped: Stopped) {
        let (from, to) = match direction {
            Direction::Undo => (&mut self.undo, &mut self.redo),
            Direction::Redo => (&mut self.redo, &mut self.undo),
        };
        to.extend(from.pop_back().map(|step| Step { label: step.label, text: before, stopped }));
        self.coalescing = None;
    }
}

//! When a processor's inputs are swept for FlowFiles that have expired. They expire whether it runs or not.

use std::sync::Arc;

use super::event::Action;
use super::turn::Turn;
use crate::revision::{Link, Stage};

/// FlowFiles that are in a processor's hands cannot be swept, and must not make the sweep spin.
const PAUSE_MILLIS: i64 = 100;

#[derive(Default)]
pub enum Expiry {
    #[default]
    Watching,
    Sweeping,
    Swept {
        at: i64,
    },
}

impl Expiry {
    /// Starts a sweep if something has expired. Otherwise says when something will.
    pub fn sweep_if_due(&mut self, stage: &Arc<Stage>, turn: &mut Turn) -> Option<i64> {
        let not_before = match self {
            Self::Watching => i64::MIN,
            Self::Sweeping => return None,
            // If the clock was set back, the pause counts from now.
            Self::Swept { at } => {
                *at = turn.now.min(*at);
                *at + PAUSE_MILLIS
            }
        };
        let deadline = |link: &Arc<Link>| Some(link.lifetime_millis()? + turn.queues.summary(&link.queue).entered_at?);
        let due = stage.inputs.iter().filter_map(deadline).min()?.max(not_before);
        if due > turn.now {
            return Some(due);
        }
        *self = Self::Sweeping;
        turn.actions.push(Action::Sweep(stage.clone()));
        None
    }
}

//! When a source is asked how far behind it is, and what is made of the last answer.

use std::sync::Arc;

use leat_flow::{Backlog, BacklogReport, Load, Precision};

use super::event::{Action, BacklogAnswer, Commit};
use super::turn::Turn;
use crate::revision::Stage;

const LONGEST_PAUSE_MILLIS: i64 = 60_000;
const SHORTEST_PAUSE_MILLIS: i64 = 200;
/// A source is asked for at most one part in this many of the time, so cheap ones follow live and
/// dear ones do not slow the flow.
const PAUSE_FACTOR: i64 = 10;

#[derive(Default)]
pub struct BacklogWatch {
    report: Option<BacklogReport>,
    asked_at: Option<i64>,
    is_over_threshold: bool,
    /// Another node of the cluster asks the source for all.
    is_left_to_primary: bool,
    caught_up_at: Option<i64>,
    /// All that the source has said it listed, and how much of that was before the query that gave `report`.
    listed: Load,
    listed_before_report: Load,
    /// Something has happened since the last query began.
    is_stale: bool,
    is_being_asked: bool,
    not_before: i64,
}

impl BacklogWatch {
    pub fn asked_at(&self) -> Option<i64> {
        self.asked_at
    }

    pub fn is_over_threshold(&self) -> bool {
        self.is_over_threshold
    }

    pub fn listed(&self) -> Load {
        self.listed
    }

    pub fn leave_to_primary(&mut self, is_left: bool) {
        self.is_left_to_primary = is_left;
    }

    pub fn note_change(&mut self) {
        self.is_stale = true;
    }

    pub fn note_commit(&mut self, stage: &Stage, commit: &Commit) {
        self.listed += commit.listed;
        let is_remote = stage.instance.declared.backlog.as_ref().is_some_and(|reporter| reporter.is_remote());
        let is_behind = self.listed != self.listed_before_report
            || !matches!(&self.report, Some(BacklogReport::Reported(backlog)) if backlog.is_caught_up());
        // A source that works again is not shown as failed until the next routine query.
        let has_failed = matches!(self.report, Some(BacklogReport::Failed { .. }));
        self.is_stale |= !is_remote || has_failed || (commit.caught_up_at.is_some() && is_behind);
        self.caught_up_at = self.caught_up_at.max(commit.caught_up_at);
    }

    /// Starts a query if one is due. Otherwise says when one will be.
    pub fn ask_if_due(&mut self, stage: &Arc<Stage>, turn: &mut Turn) -> Option<i64> {
        if stage.instance.declared.backlog.is_none() || self.is_being_asked || self.is_left_to_primary {
            return None;
        }
        let due = match self.asked_at {
            Some(asked_at) if !self.is_stale => self.not_before.max(asked_at + LONGEST_PAUSE_MILLIS),
            _ => self.not_before,
        };
        if due > turn.now {
            return Some(due);
        }
        self.is_being_asked = true;
        self.is_stale = false;
        turn.actions.push(Action::AskBacklog { stage: stage.clone(), listed_before: self.listed });
        None
    }

    /// Says whether the backlog has just passed its threshold.
    pub fn record(&mut self, stage: &Stage, mut answer: BacklogAnswer, now: i64) -> bool {
        let was_over = self.is_over_threshold;
        if let BacklogReport::Reported(backlog) = &mut answer.report {
            self.is_over_threshold = stage.plan.backlog_threshold.is_passed_by(backlog);
            self.caught_up_at = self.caught_up_at.max(backlog.last_caught_up);
            backlog.last_caught_up = self.caught_up_at;
        }
        self.report = Some(answer.report);
        self.listed_before_report = answer.listed_before;
        self.asked_at = Some(now);
        if answer.is_routine {
            self.is_being_asked = false;
            self.not_before = now + (answer.took_millis * PAUSE_FACTOR).max(SHORTEST_PAUSE_MILLIS);
        }
        self.is_over_threshold && !was_over
    }

    pub fn report(&self, stage: &Stage) -> BacklogReport {
        match self.report.as_ref().filter(|_| !self.is_left_to_primary) {
            Some(BacklogReport::Reported(backlog)) => BacklogReport::Reported(self.less_what_was_listed(*backlog)),
            Some(report) => report.clone(),
            None => stage.backlog_without_answer(),
        }
    }

    /// A lower bound, since some of what was listed may have come after the count.
    fn less_what_was_listed(&self, backlog: Backlog) -> Backlog {
        let mut since = self.listed;
        since -= self.listed_before_report;
        if since.flowfiles == 0 {
            return backlog;
        }
        Backlog {
            flowfiles: backlog.flowfiles.map(|count| count.saturating_sub(since.flowfiles)),
            bytes: backlog.bytes.map(|bytes| bytes.saturating_sub(since.bytes)),
            precision: Precision::AtLeast,
            ..backlog
        }
    }
}

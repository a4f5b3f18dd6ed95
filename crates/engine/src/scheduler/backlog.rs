//! Asking sources how far behind they are. A query runs beside the flow and never holds it up.

use std::sync::Arc;
use std::time::{Duration, Instant};

use leat_flow::{Backlog, BacklogReport, Load, Precision};
use leat_sdk::host::{Committed, names};
use leat_sdk::{Kept, State};
use tokio::runtime::Handle;

use crate::Engine;
use crate::engine::Core;
use crate::node::Node;
use crate::stage::Stage;

const TIME_OUT: Duration = Duration::from_secs(30);
const LONGEST_PAUSE_MILLIS: i64 = 60_000;
const SHORTEST_PAUSE_MILLIS: i64 = 200;
/// A source is asked for at most one part in this many of the time, so cheap ones follow live and
/// dear ones do not slow the flow.
const PAUSE_FACTOR: i64 = 10;

#[derive(Default)]
pub struct BacklogState {
    report: Option<BacklogReport>,
    pub asked_at: Option<i64>,
    pub over_threshold: bool,
    /// Another node of the cluster asks the source for all.
    pub is_left_to_primary: bool,
    caught_up_at: Option<i64>,
    /// All that the source has said it listed, and how much of that was before the query that gave `report`.
    listed: Load,
    listed_before_report: Load,
    /// Something has happened since the last query began.
    is_stale: bool,
    is_being_asked: bool,
    not_before: i64,
}

impl BacklogState {
    pub fn note_change(&mut self) {
        self.is_stale = true;
    }

    pub fn note_run(&mut self, committed: &Committed, is_remote: bool) {
        self.listed += committed.listed;
        let is_behind = self.listed != self.listed_before_report
            || !matches!(&self.report, Some(BacklogReport::Reported(backlog)) if backlog.is_caught_up());
        // A source that works again is not shown as failed until the next routine query.
        let has_failed = matches!(self.report, Some(BacklogReport::Failed { .. }));
        self.is_stale |= !is_remote || has_failed || (committed.caught_up_at.is_some() && is_behind);
        self.caught_up_at = self.caught_up_at.max(committed.caught_up_at);
    }

    pub fn report(&self, stage: &Stage) -> BacklogReport {
        match self.report.as_ref().filter(|_| !self.is_left_to_primary) {
            Some(BacklogReport::Reported(backlog)) => BacklogReport::Reported(self.less_what_was_listed(*backlog)),
            Some(report) => report.clone(),
            None if stage.reports_backlog => BacklogReport::Unknown,
            None => BacklogReport::Unsupported,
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

    fn record(&mut self, mut report: BacklogReport, listed_before: Load, now: i64) {
        if let BacklogReport::Reported(backlog) = &mut report {
            self.caught_up_at = self.caught_up_at.max(backlog.last_caught_up);
            backlog.last_caught_up = self.caught_up_at;
        }
        (self.report, self.listed_before_report, self.asked_at) = (Some(report), listed_before, Some(now));
    }
}

impl Engine {
    /// Asks now, whether the processor runs or not.
    pub async fn backlog(&self, id: &str) -> BacklogReport {
        let Ok(stage) = self.core.stage(id) else { return BacklogReport::Unsupported };
        self.core.refresh_backlog(stage, false).await
    }
}

impl Core {
    /// Starts a query if one is due. Otherwise says when one will be.
    pub fn tend_backlog(self: &Arc<Self>, node: &mut Node, now: i64) -> Option<i64> {
        let state = &mut node.backlog;
        if node.stage.instance.declared.backlog.is_none() || state.is_being_asked || state.is_left_to_primary {
            return None;
        }
        let due = match state.asked_at {
            Some(asked_at) if !state.is_stale => state.not_before.max(asked_at + LONGEST_PAUSE_MILLIS),
            _ => state.not_before,
        };
        if due > now {
            return Some(due);
        }
        (state.is_being_asked, state.is_stale) = (true, false);
        let (core, stage) = (self.clone(), node.stage.clone());
        self.runtime.spawn(async move { core.refresh_backlog(stage, true).await });
        None
    }

    async fn refresh_backlog(self: &Arc<Self>, stage: Arc<Stage>, is_routine: bool) -> BacklogReport {
        let (started, core, watched) = (Instant::now(), self.clone(), stage.clone());
        // Before the state is read, so that a commit in between makes the figure too low and never too high.
        let listed = self.board.lock().nodes.get(&stage.id).map(|node| node.backlog.listed).unwrap_or_default();
        let held = self.store.load_under(&names::held_prefix(&stage.id));
        let known = (Kept { state: self.store.state(&stage.wiring.state), held }, self.store.state(names::CAUGHT_UP));
        let report = ask(&stage, known, move || core.watches.ensure(&watched)).await;

        let (mut board, now) = (self.board.lock(), self.store.now());
        let Some(node) =
            board.nodes.get_mut(&stage.id).filter(|node| Arc::ptr_eq(&node.stage.instance, &stage.instance))
        else {
            return report;
        };
        let was_over = node.backlog.over_threshold;
        if let BacklogReport::Reported(backlog) = &report {
            node.backlog.over_threshold = node.stage.plan.backlog_threshold.is_passed_by(backlog);
        }
        let is_newly_over = node.backlog.over_threshold && !was_over;
        if is_newly_over {
            node.post(leat_flow::Level::Warning, "The backlog is over its threshold.".into(), now);
        }
        node.backlog.record(report, listed, now);
        if is_routine {
            node.backlog.is_being_asked = false;
            node.backlog.not_before =
                now + (started.elapsed().as_millis() as i64 * PAUSE_FACTOR).max(SHORTEST_PAUSE_MILLIS);
        }
        let report = node.backlog.report(&stage);
        board.consider(self, &stage.id);
        self.announce();
        if is_newly_over {
            let core = self.clone();
            self.runtime.spawn_blocking(move || core.signal_threshold(&stage.id));
        }
        report
    }

    /// As Notify would, so that a Wait for `backlog ID` lets one FlowFile pass.
    fn signal_threshold(self: &Arc<Self>, id: &Arc<str>) {
        let mut work = self.store.begin(id.clone());
        let signal = format!(r#"{{"counts":{{"default":1}},"changed_at":{}}}"#, self.store.now());
        work.set_state(&names::shared_state(names::SIGNALS), &format!("backlog {id}"), Some(&signal));
        match work.commit() {
            Ok(_) => self.board.lock().wake_subscribers(self, &[names::SIGNALS.into()], false),
            Err(error) => tracing::warn!("The backlog signal of `{id}` was not raised. {error}"),
        }
    }
}

/// `prepare` runs first, on the query's thread.
pub async fn ask(
    stage: &Stage,
    (kept, caught_up): (Kept, State),
    prepare: impl FnOnce() + Send + 'static,
) -> BacklogReport {
    let Some(reporter) = stage.instance.declared.backlog.clone() else { return BacklogState::default().report(stage) };
    let caught_up_at = caught_up.get(&*stage.id).and_then(|time| time.parse().ok());
    let answer = within_time(async move {
        prepare();
        reporter.backlog(kept).await
    });
    match answer.await {
        Ok(Some(mut backlog)) => {
            backlog.last_caught_up = backlog.last_caught_up.max(caught_up_at);
            BacklogReport::Reported(backlog)
        }
        Ok(None) => BacklogReport::Unknown,
        Err(error) => BacklogReport::Failed { error: stage.wiring.mask_secrets(&error) },
    }
}

/// Runs a component's look at the outside on the blocking pool, where it may hang or panic.
pub async fn within_time<T: Send + 'static>(
    look: impl Future<Output = Result<T, String>> + Send + 'static,
) -> Result<T, String> {
    // Twice: one ends a future that waits, the other stops waiting for a thread that is blocked.
    let task = tokio::task::spawn_blocking(|| Handle::current().block_on(tokio::time::timeout(TIME_OUT, look)));
    match tokio::time::timeout(TIME_OUT, task).await {
        Ok(Ok(Ok(answer))) => answer,
        Ok(Err(panic)) => Err(panic.to_string()),
        _ => Err(format!("There was no answer within {} seconds.", TIME_OUT.as_secs())),
    }
}

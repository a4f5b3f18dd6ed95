//! Calls a processor within a transaction, and turns each way in which that can end into what
//! becomes of the FlowFiles.
//!
//! | The call ends in | Then |
//! | --- | --- |
//! | bad data, a panic, or a FlowFile left unaccounted for | it is undone, and the input goes to `failure` |
//! | damaged content | it is undone, and that FlowFile is parked |
//! | a fault | it is undone, the input keeps its place, and the run ends |

use std::any::Any;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use leat_expr::Interruptible;
use leat_flow::{FlowStatus, Level, Load, Totals};
use leat_store::{EventKind, Lsn, Mark, QueueName, Scope, Store, StoreError, Terminator};

use super::{Conditions, CrashGuard, Wiring, names};
use crate::transaction::Acknowledgement;
use crate::{
    BatchProcessor, Content, Error, EventProcessor, FlowFile, Member, Next, Processor, Result, Transaction, Undelivered,
};

/// A slow event processor still commits this often, so that data flows on and figures move.
const TIME_SLICE: Duration = Duration::from_millis(100);
/// An idle source notes that it is still caught up no more often than this, as each note is a sync.
const CAUGHT_UP_INTERVAL_MILLIS: i64 = 600_000;

/// How a run ended.
pub struct Report {
    pub next: Next,
    /// What was done before it can still be committed.
    pub fault: Option<String>,
    /// Whether the fault was an [`Error::Rejected`].
    pub is_rejection: bool,
    /// Whether it dealt with all its input with no error of any kind.
    pub flawless: bool,
}

pub struct Committed {
    pub lsn: Lsn,
    pub totals: Totals,
    pub signals: Vec<String>,
    pub caught_up_at: Option<i64>,
    pub listed: Load,
    /// See [`Transaction::note_left_behind`].
    pub left_behind: Vec<String>,
    /// To be run, in order, once `lsn` is durable.
    pub acknowledgements: Vec<Acknowledgement>,
}

struct Savepoint {
    mark: Mark,
    taken: usize,
    settled: usize,
    totals: Totals,
    listed: Load,
    signals: usize,
    acknowledgements: usize,
}

/// Why a call was undone.
enum Undone {
    BadData(String),
    Fault(String),
    /// The FlowFile concerned has been parked.
    Damage,
}

impl Transaction {
    pub fn begin(store: &Store, wiring: Arc<Wiring>, conditions: Conditions) -> Self {
        Self {
            work: store.begin(wiring.id.clone()),
            scope: wiring.state.clone(),
            wiring,
            conditions,
            taken: Vec::new(),
            settled: Vec::new(),
            totals: Totals::default(),
            signals: Vec::new(),
            acknowledgements: Vec::new(),
            bulletins: Vec::new(),
            caught_up: false,
            listed: Load::default(),
            reads_provenance: false,
            status: None,
            current: None,
            member: None,
            left_behind: Vec::new(),
            was_rejected: false,
            crash_guard: CrashGuard::default(),
        }
    }

    pub fn terminator(&self) -> Terminator {
        self.work.terminator()
    }

    pub fn show_status(&mut self, status: FlowStatus) {
        self.status = Some(status.into());
    }

    /// The keys of the processor's own state that it has set or removed.
    pub fn written_keys(&self) -> Vec<(Scope, String)> {
        self.work.written_keys().filter(|(scope, _)| scope.starts_with(&*self.wiring.state)).cloned().collect()
    }

    /// Takes input for [`Self::run`]. Whatever that does not deal with stays queued.
    pub fn take_input(&mut self, queue: &QueueName, limit: Load) -> Result<Vec<FlowFile>, StoreError> {
        let entries = self.work.take(queue, limit)?;
        Ok(self.adopt(queue, entries, true))
    }

    /// Waits until the input is durable.
    pub fn sync_input(&self) -> Result<(), StoreError> {
        self.work.sync_taken()
    }

    /// Whether this FlowFile has been set back before, and so may be the cause of a fault itself.
    pub fn was_set_back(&self, flowfile: &FlowFile) -> bool {
        flowfile.taken_index().is_some_and(|index| self.taken[index].entry.attempts > 0)
    }

    /// The first FlowFile that was taken, as it came, unless it has been dealt with.
    pub fn first_input(&self) -> Option<FlowFile> {
        self.taken.first().filter(|first| !first.is_settled).map(|_| self.as_it_came(0))
    }

    /// Whether it puts more FlowFiles into those queues than it has taken from all.
    pub fn multiplies_into(&self, is_chosen: impl Fn(&QueueName) -> bool) -> bool {
        self.work.multiplies_into(is_chosen)
    }

    /// For when the first FlowFile that was taken faults while others pass: it waits behind them,
    /// and is parked at the processor's retry limit.
    pub fn set_back_first(&mut self, fault: &str) -> Result<()> {
        match self.taken.first() {
            Some(first) if first.is_settled => Ok(()),
            Some(_) if self.has_attempts_left(0) => self.postpone(0),
            Some(_) => {
                self.park(self.as_it_came(0), format!("Given up after {} retries. {fault}", self.wiring.retry.limit))
            }
            None => Ok(()),
        }
    }

    /// Ends input that has outlived its connection's limit.
    pub fn expire(&mut self, flowfile: FlowFile) -> Result<()> {
        let stored = self.settle(flowfile, None)?;
        self.record(EventKind::Expire, stored, "")
    }

    /// What the processor has had to say since the last call.
    pub fn take_bulletins(&mut self) -> Vec<(Level, String)> {
        std::mem::take(&mut self.bulletins)
    }

    pub async fn run(&mut self, processor: &Processor, input: Vec<FlowFile>) -> Report {
        let expected = self.totals.taken.flowfiles + input.len() as u64;
        let errors_before = self.totals.errors;
        let is_terminated: Arc<dyn Fn() -> bool + Send + Sync> = Arc::new(self.termination_check());
        let outcome = {
            let mut call = pin!(self.call(processor, input, true));
            poll_fn(|context| {
                let _searches = Interruptible::by(is_terminated.clone());
                call.as_mut().poll(context)
            })
            .await
        };
        let flawless =
            outcome.is_ok() && self.totals.errors == errors_before && self.totals.taken.flowfiles == expected;
        let (next, fault) = match outcome {
            Ok(next) => (next, None),
            Err(fault) => (Next::Now, Some(self.mask_message(&fault))),
        };
        Report { next, is_rejection: fault.is_some() && self.was_rejected, fault, flawless }
    }

    /// Has a member of a sink group deliver these. Its relationships become the group's `success`
    /// and `failure`. After a fault, what it did deliver stays delivered.
    pub async fn deliver(&mut self, member: &Member, batch: Vec<FlowFile>) -> Result<Next, Undelivered> {
        let indexes: Vec<_> = batch.iter().filter_map(FlowFile::taken_index).collect();
        self.member = Some(member.relationships.clone());
        self.scope = names::member_state(&self.wiring.state, &member.id);
        let outcome = self.call(&member.processor, batch, false).await;
        (self.member, self.scope) = (None, self.wiring.state.clone());
        let unsettled = indexes.into_iter().filter(|index| !self.taken[*index].is_settled);
        let rest: Vec<_> = unsettled.map(|index| self.as_it_came(index)).collect();
        match outcome {
            Ok(next) => {
                rest.into_iter().for_each(|flowfile| self.put_back(flowfile));
                Ok(next)
            }
            Err(fault) => {
                let fault = self.mask_message(&fault);
                let error = if self.was_rejected { Error::Rejected(fault) } else { Error::Fault(fault) };
                Err(Undelivered { error, rest })
            }
        }
    }

    pub fn commit(mut self) -> Result<Committed, StoreError> {
        let caught_up_at = self.caught_up.then(|| self.now());
        if let Some(now) = caught_up_at {
            let noted =
                self.work.store().state(names::CAUGHT_UP).get(&*self.wiring.id).and_then(|at| at.parse::<i64>().ok());
            if !self.work.is_empty() || noted.is_none_or(|noted| now - noted >= CAUGHT_UP_INTERVAL_MILLIS) {
                self.work.set_state(&names::CAUGHT_UP.into(), &self.wiring.id, Some(&now.to_string()));
            }
        }
        let Self { work, totals, signals, listed, left_behind, acknowledgements, .. } = self;
        Ok(Committed { lsn: work.commit()?, totals, signals, caught_up_at, listed, left_behind, acknowledgements })
    }

    /// The error is a fault.
    async fn call(
        &mut self,
        processor: &Processor,
        input: Vec<FlowFile>,
        may_stop_early: bool,
    ) -> Result<Next, String> {
        match processor {
            Processor::Event(processor) => self.call_for_each(&**processor, input, may_stop_early).map(|()| Next::Idle),
            Processor::Batch(processor) => self.call_with_batch(&**processor, input).await,
            Processor::Source(source) => {
                let savepoint = self.savepoint();
                let outcome = AssertUnwindSafe(source.produce(self)).catch_unwind().await;
                self.judge(savepoint, &[], outcome).map_err(|undone| match undone {
                    Undone::BadData(fault) | Undone::Fault(fault) => fault,
                    Undone::Damage => "Held content is damaged.".into(),
                })
            }
        }
    }

    fn call_for_each(
        &mut self,
        processor: &dyn EventProcessor,
        input: Vec<FlowFile>,
        may_stop_early: bool,
    ) -> Result<(), String> {
        let (started, mut seen_at) = (Instant::now(), None);
        for flowfile in input {
            let Some(index) = flowfile.taken_index() else { continue };
            let savepoint = self.savepoint();
            self.note_call(index);
            self.current = Some((index, false));
            let mut outcome = catch_unwind(AssertUnwindSafe(|| processor.process(flowfile, self)));
            if self.current.take().is_some_and(|(_, again)| again) && matches!(outcome, Ok(Ok(()))) {
                self.undo(&savepoint);
                self.totals.errors += 1;
                outcome = Ok(self.postpone(index));
            }
            match self.judge(savepoint, &[index], outcome) {
                Ok(()) | Err(Undone::Damage) => {}
                Err(Undone::BadData(reason)) => self.fail_input(index, &reason)?,
                Err(Undone::Fault(fault)) => return Err(fault),
            }
            // While the steps' own events show the same millisecond, the clock need not be read again.
            let step_at = self.work.last_event_time();
            let has_time_passed = std::mem::replace(&mut seen_at, step_at) != step_at || step_at.is_none();
            let is_late = has_time_passed && started.elapsed() > TIME_SLICE;
            if may_stop_early && (self.work.is_large() || self.is_stopping() || self.room() == 0 || is_late) {
                break;
            }
        }
        Ok(())
    }

    async fn call_with_batch(&mut self, processor: &dyn BatchProcessor, input: Vec<FlowFile>) -> Result<Next, String> {
        let mut batches = vec![input];
        let mut next = Next::Now;
        while let Some(batch) = batches.pop() {
            let indexes: Vec<_> = batch.iter().filter_map(FlowFile::taken_index).collect();
            let savepoint = self.savepoint();
            let outcome = AssertUnwindSafe(processor.process(batch, self)).catch_unwind().await;
            next = Next::Now;
            match (self.judge(savepoint, &indexes, outcome), indexes.as_slice()) {
                (Ok(asked), _) => next = asked,
                (Err(Undone::Damage), _) => break,
                (Err(Undone::Fault(fault)), _) | (Err(Undone::BadData(fault)), []) => return Err(fault),
                (Err(Undone::BadData(reason)), [index]) => self.fail_input(*index, &reason)?,
                (Err(Undone::BadData(_)), _) => {
                    batches.extend(indexes.iter().rev().map(|index| vec![self.as_it_came(*index)]))
                }
            }
        }
        Ok(next)
    }

    fn fail_input(&mut self, index: usize, reason: &str) -> Result<(), String> {
        let savepoint = self.savepoint();
        self.fail(self.as_it_came(index), reason).map_err(|error| {
            self.undo(&savepoint);
            error.to_string()
        })
    }

    /// Keeps what a call did, or undoes it.
    fn judge<T>(
        &mut self,
        savepoint: Savepoint,
        input: &[usize],
        outcome: std::thread::Result<Result<T>>,
    ) -> Result<T, Undone> {
        let mut handed = input.iter().copied().chain(savepoint.taken..self.taken.len());
        let trouble = self.work.take_trouble();
        self.was_rejected = trouble.is_none() && matches!(outcome, Ok(Err(Error::Rejected(_))));
        let undone = match (trouble, outcome) {
            (Some((error @ (StoreError::Damaged(_) | StoreError::Evicted), Some(content))), _) => {
                return Err(self
                    .park_damaged(&savepoint, input, &content, &error)
                    .unwrap_or_else(|error| Undone::Fault(error.to_string())));
            }
            (Some((StoreError::SourceChanged(reason), _)), _) => Undone::BadData(reason),
            (Some((error, _)), _) => Undone::Fault(error.to_string()),
            (None, Ok(Ok(value))) if handed.all(|index| self.taken[index].is_settled) => return Ok(value),
            (None, Ok(Ok(_))) => Undone::BadData("The processor did not say where a FlowFile should go.".into()),
            (None, Ok(Err(Error::Data(reason)))) => Undone::BadData(reason),
            (None, Ok(Err(Error::Fault(fault) | Error::Rejected(fault)))) => Undone::Fault(fault),
            (None, Err(panic)) => Undone::BadData(format!("The processor panicked: {}", panic_message(&*panic))),
        };
        self.undo(&savepoint);
        Err(undone)
    }

    /// Not to `failure`, where the next step could not read it either.
    fn park_damaged(
        &mut self,
        savepoint: &Savepoint,
        input: &[usize],
        content: &Content,
        cause: &StoreError,
    ) -> Result<Undone> {
        let mut handed = input.iter().copied().chain(savepoint.taken..self.taken.len());
        let culprit = handed.find(|index| self.taken[*index].entry.flowfile.claim.covers(content));
        let place = culprit.map(|index| (index, self.taken[index].queue.clone(), self.taken[index].entry.ticket));
        self.undo(savepoint);
        let flowfile = match place {
            Some((index, ..)) if index < self.taken.len() => Some(self.as_it_came(index)),
            Some((_, queue, ticket)) => {
                let entry = self.work.take_ticket(&queue, ticket)?;
                self.adopt(&queue, entry.into_iter().collect(), false).pop()
            }
            None => None,
        };
        let Some(flowfile) = flowfile else { return Ok(Undone::Fault(cause.to_string())) };
        let cause = if *cause == StoreError::Evicted {
            "The file with its content is missing.".into()
        } else {
            cause.to_string()
        };
        let reason =
            format!("{} cannot be read, and is parked. {cause}", flowfile.attribute("filename").unwrap_or_default());
        self.work.store().report_damage(reason.clone());
        self.park(flowfile, reason).map(|()| Undone::Damage)
    }

    fn savepoint(&mut self) -> Savepoint {
        Savepoint {
            mark: self.work.mark(),
            taken: self.taken.len(),
            settled: self.settled.len(),
            totals: self.totals,
            listed: self.listed,
            signals: self.signals.len(),
            acknowledgements: self.acknowledgements.len(),
        }
    }

    fn undo(&mut self, savepoint: &Savepoint) {
        self.work.undo(savepoint.mark);
        self.settled.drain(savepoint.settled..).for_each(|index| self.taken[index].is_settled = false);
        self.taken.truncate(savepoint.taken);
        (self.totals, self.listed) = (savepoint.totals, savepoint.listed);
        self.signals.truncate(savepoint.signals);
        self.acknowledgements.truncate(savepoint.acknowledgements);
        self.caught_up = false;
    }
}

pub fn panic_message(panic: &(dyn Any + Send)) -> &str {
    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

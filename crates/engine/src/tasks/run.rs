//! One run of a processor: take input, call it, commit, acknowledge.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use leat_flow::{Level, Load, Shape, Totals};
use leat_sdk::host::{Committed, Conditions};
use leat_sdk::{FlowFile, Next, Processor, Transaction};
use leat_store::{QueueName, StoreError};
use tokio::sync::Notify;

use crate::engine::{Core, Engine};
use crate::node::{Node, RunHandle, is_exhausted};
use crate::stage::{Instance, Stage};
use crate::stopping::tell_stopped;

/// A destination that rejects everything for a few seconds is not tried with other FlowFiles.
const FAULTS_BEFORE_PROBE: u32 = 3;
/// How far behind a rejected FlowFile the engine looks for one that passes.
const PROBE_DISTANCES: u32 = 10;
const LEASE_WAIT_MILLIS: i64 = 200;
const FULL_DISK_WAIT: Duration = Duration::from_millis(500);

struct Run {
    core: Arc<Core>,
    stage: Arc<Stage>,
    number: u64,
    inputs: Vec<(QueueName, Load)>,
    limit: u64,
    faults_before: u32,
    /// What the node learns from it.
    handed: u64,
    was_rejected: bool,
    totals: Totals,
    bulletins: Vec<(Level, String)>,
}

enum End {
    Done(Next),
    Fault(String),
    /// It lost a race for state, and did nothing.
    Again,
}

impl Core {
    /// Tells an instance that it has stopped or been replaced, once its runs have ended. The node
    /// starts nothing meanwhile, so that a port is free before it is bound again.
    pub fn tend_stopped(self: &Arc<Self>, node: &mut Node) {
        let is_in_use = |awake: &Arc<Instance>| (node.is_on() || node.once) && Arc::ptr_eq(awake, &node.stage.instance);
        if !node.runs.is_empty() || node.awake.as_ref().is_none_or(is_in_use) {
            return;
        }
        let core = self.clone();
        let stage = node.stage.clone();
        let told = tell_stopped(self, node);
        node.pauses += 1;
        self.runtime.spawn(async move {
            told.await;
            // A source may have sent its remainder.
            core.change(&stage.neighbours().map(String::from).collect::<Vec<_>>(), |_| {});
            core.change(&[stage.id.to_string()], |node| node.pauses = node.pauses.saturating_sub(1));
        });
    }

    pub fn launch(self: &Arc<Self>, node: &mut Node, number: u64, inputs: Vec<(QueueName, Load)>, room: u64) {
        let (stage, stopping, cancel) = (node.stage.clone(), Arc::<AtomicBool>::default(), Arc::new(Notify::new()));
        let is_once = std::mem::take(&mut node.once);
        let rooms = node.room_by_relationship(&self.store).into_iter();
        let room_at =
            rooms.map(|(name, room)| (name.clone(), if is_exhausted(room) { 0 } else { room.flowfiles })).collect();
        node.awake = Some(stage.instance.clone()).filter(|_| stage.shape != Shape::Event);
        let conditions =
            Conditions { room, room_at, draining: node.draining, preview: false, stopping: stopping.clone() };
        let tx = Transaction::begin(&self.store, stage.wiring.clone(), conditions);
        node.runs.insert(number, RunHandle { terminator: tx.terminator(), stopping, cancel: cancel.clone() });
        node.taking = (stage.tasks > 1).then_some(number);
        (node.poked, node.has_run) = (false, true);
        let limit = match stage.shape {
            _ if node.faults_in_a_row > 0 => 1,
            Shape::Event if is_once => 1,
            Shape::Event => node.appetite,
            _ => u64::MAX,
        };
        let only_computes =
            stage.traits.side_effect_free && !stage.traits.brings_in_data && stage.shape != Shape::Source;
        let (core, faults_before) = (self.clone(), node.faults_in_a_row);
        let mut run = Run {
            core,
            stage,
            number,
            inputs,
            limit,
            faults_before,
            handed: 0,
            was_rejected: false,
            totals: Totals::default(),
            bulletins: Vec::new(),
        };
        let job = move || {
            let (started, runtime) = (Instant::now(), run.core.runtime.clone());
            let _context = runtime.enter();
            let end = runtime.block_on(async {
                tokio::select! {
                    biased;
                    () = cancel.notified() => End::Again,
                    end = run.perform(tx) => end,
                }
            });
            run.finish(end, started.elapsed());
        };
        if only_computes { self.cores.run(job) } else { drop(self.runtime.spawn_blocking(job)) }
    }
}

impl Run {
    async fn perform(&mut self, mut tx: Transaction) -> End {
        let (core, stage) = (self.core.clone(), self.stage.clone());
        let Some(processor) = &stage.instance.processor else { return End::Again };
        let leadership = core.leadership_of(&stage);
        let has_lapsed = || leadership.as_ref().is_some_and(|leadership| !leadership.holds());
        if has_lapsed() {
            return End::Done(Next::Later(tx.now() + LEASE_WAIT_MILLIS));
        }
        core.watches.ensure(&stage);
        if stage.traits.reads_status {
            tx.show_status(Engine { core: core.clone() }.status());
        }
        let end = self.call(&mut tx, processor).await;
        self.bulletins = tx.take_bulletins();
        // A node that was paused for long may have been replaced meanwhile, and its work done by another.
        if has_lapsed() && stage.traits.brings_in_data && stage.traits.peekable {
            return End::Again;
        }
        let written = if leadership.is_some() { tx.written_keys() } else { Vec::new() };
        let is_in_loop = |queue: &QueueName| stage.loop_links.iter().any(|link| link.entry == *queue);
        let multiplies = !stage.loop_links.is_empty() && tx.multiplies_into(is_in_loop);
        let events_before = core.store.next_event();
        let (end, committed) = match end.map(|end| (end, tx.commit())) {
            Ok((end, Ok(committed))) => (end, committed),
            Ok((_, Err(StoreError::Conflict))) => return End::Again,
            Ok((_, Err(error))) => return End::Fault(error.to_string()),
            Err(error) => return End::Fault(error.to_string()),
        };
        self.totals = committed.totals;
        self.pass_on(&committed, multiplies, core.store.next_event() > events_before);
        let mut outcome = self.acknowledge(committed).await;
        if let Some(leadership) = &leadership {
            outcome = outcome.and(leadership.share(&core, &stage.wiring.state, written).await);
        }
        outcome.map_or_else(End::Fault, |()| end)
    }

    async fn call(&mut self, tx: &mut Transaction, processor: &Processor) -> leat_sdk::Result<End> {
        let input = self.take(tx, self.limit.min(processor.batch_size()))?;
        let mut input = tx.guard_against_crashes(processor, self.stage.traits.side_effect_free, input)?;
        let is_suspect = input.first().is_some_and(|first| tx.was_set_back(first));
        if is_suspect {
            // Alone, so that a rejection can be put down to it.
            input.truncate(1);
        }
        self.handed = input.len() as u64;
        self.let_other_tasks_start();
        let mut report = tx.run(processor, input).await;
        let mut is_to_blame = is_suspect && report.is_rejection;
        if report.is_rejection && !is_suspect && self.another_passes(tx, processor).await? {
            // The destination may have come back just now, so the first gets another try.
            report = tx.run(processor, tx.first_input().into_iter().collect()).await;
            is_to_blame = report.is_rejection;
        }
        let Some(fault) = report.fault else { return Ok(End::Done(report.next)) };
        if !is_to_blame {
            self.was_rejected = report.is_rejection;
            return Ok(End::Fault(fault));
        }
        tx.set_back_first(&fault)?;
        tx.bulletin(Level::Error, fault);
        Ok(End::Done(Next::Now))
    }

    /// Tells a destination that rejects everything from one that rejects the first FlowFile. Each time it looks
    /// twice as far back, so that several such FlowFiles in a row hold up the rest only for a while.
    async fn another_passes(&mut self, tx: &mut Transaction, processor: &Processor) -> leat_sdk::Result<bool> {
        let Some(probes_before) = self.faults_before.checked_sub(FAULTS_BEFORE_PROBE) else { return Ok(false) };
        let distance = 1 << (probes_before % PROBE_DISTANCES);
        let Some(other) = self.take(tx, distance)?.pop() else { return Ok(false) };
        Ok(tx.run(processor, vec![other]).await.flawless)
    }

    fn take(&self, tx: &mut Transaction, limit: u64) -> leat_sdk::Result<Vec<FlowFile>> {
        let (mut input, now) = (Vec::new(), tx.now());
        for (queue, room) in &self.inputs {
            let flowfiles = limit.min(room.flowfiles).saturating_sub(input.len() as u64);
            let link = self.stage.inputs.iter().find(|link| link.queue == *queue);
            let cutoff = link.and_then(|link| link.lifetime_millis()).map_or(i64::MIN, |lifetime| now - lifetime);
            for flowfile in tx.take_input(queue, Load { flowfiles, ..*room })? {
                if flowfile.entered_at() > cutoff { input.push(flowfile) } else { tx.expire(flowfile)? }
            }
        }
        if !(self.stage.traits.side_effect_free && self.core.chaining) {
            tx.sync_input()?;
        }
        Ok(input)
    }

    fn let_other_tasks_start(&self) {
        if self.stage.tasks > 1 {
            let mut board = self.core.board.lock();
            if board
                .nodes
                .get_mut(&self.stage.id)
                .is_some_and(|node| node.taking.take_if(|run| *run == self.number).is_some())
            {
                board.consider(&self.core, &self.stage.id);
            }
        }
    }

    /// The next processors need not wait for this one's sync and acknowledgements.
    fn pass_on(&self, committed: &Committed, multiplies: bool, has_events: bool) {
        let mut board = self.core.board.lock();
        if let Some(node) = board.nodes.get_mut(&self.stage.id) {
            let is_remote = node.stage.instance.declared.backlog.as_ref().is_some_and(|reporter| reporter.is_remote());
            node.backlog.note_run(committed, is_remote);
            node.note_left_behind(committed);
            node.multiplies = multiplies;
        }
        // The flow may have been edited meanwhile.
        let stage = board.nodes.get(&self.stage.id).map_or(&self.stage, |node| &node.stage).clone();
        let old_targets = self.stage.outputs.iter().filter(|_| !Arc::ptr_eq(&stage, &self.stage));
        let moved: Vec<_> =
            old_targets.filter_map(|old| board.links.values().find(|link| link.queue == old.queue).cloned()).collect();
        for id in stage.neighbours().chain(moved.iter().map(|link| link.plan.to.as_str())) {
            board.consider(&self.core, id);
        }
        board.wake_subscribers(&self.core, &committed.signals, has_events);
    }

    async fn acknowledge(&self, committed: Committed) -> Result<(), String> {
        if committed.acknowledgements.is_empty() {
            return Ok(());
        }
        // The commit stands and will be written when there is room, so the acknowledgement must wait for it.
        while let Err(StoreError::Full(_)) = self.core.store.sync_to(committed.lsn) {
            tokio::time::sleep(FULL_DISK_WAIT).await;
        }
        self.core.store.sync_to(committed.lsn).map_err(|error| error.to_string())?;
        let mut outcome = Ok(());
        for acknowledgement in committed.acknowledgements {
            let done = AssertUnwindSafe(acknowledgement).catch_unwind().await;
            let done = done.unwrap_or_else(|_| Err(leat_sdk::Error::fault("The acknowledgement panicked.")));
            outcome = outcome.and(done.map_err(|error| self.stage.wiring.mask_secrets(&error.to_string())));
        }
        outcome
    }

    fn finish(self, end: End, busy: Duration) {
        let (core, now) = (&self.core, self.core.store.now());
        let mut board = core.board.lock();
        let Some(node) = board.nodes.get_mut(&self.stage.id) else { return };
        node.totals += Totals { busy_micros: busy.as_micros() as u64, ..self.totals };
        // A run that was terminated has no more say.
        if node.runs.remove(&self.number).is_some() {
            node.taking.take_if(|run| *run == self.number);
            self.bulletins.into_iter().for_each(|(level, message)| node.post(level, message, now));
            let done = self.totals.taken.flowfiles;
            node.drained &= done == 0;
            node.was_rejected = self.was_rejected;
            if done >= node.appetite || done < self.handed {
                node.appetite = if done < self.handed { done + 1 } else { done.saturating_mul(4) };
            }
            match end {
                _ if !Arc::ptr_eq(&node.stage.instance, &self.stage.instance) => node.poked = true,
                End::Done(next) => {
                    node.first_input += 1;
                    node.note_success(next, now);
                }
                End::Fault(fault) => node.note_fault(fault, now),
                End::Again => node.poked = true,
            }
            if !node.is_on() {
                node.wind_up();
            }
        }
        board.consider(core, &self.stage.id);
        drop(board);
        core.announce();
    }
}

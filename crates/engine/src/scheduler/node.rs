//! One processor's state in the scheduler, and the rule for when it runs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use leat_flow::{Level, Load, Shape, Totals, Waiting};
use leat_sdk::host::{Committed, millis};
use leat_sdk::{Next, Processor};
use leat_store::{QueueName, Store, Terminator};
use tokio::sync::Notify;

use crate::backlog::BacklogState;
use crate::bulletins::Bulletins;
use crate::stage::{Instance, Link, Stage};

const MAX_YIELD_MILLIS: i64 = 30_000;
const MAX_LEFT_BEHIND: usize = 20;
/// With no output that could fill, a source still works in pieces of this size.
const OPEN_ROOM: Load = Load { flowfiles: 10_000, bytes: 64 << 20 };
/// An event processor is handed this many at first, and more while it keeps up.
const FIRST_APPETITE: u64 = 16;

pub struct Node {
    pub stage: Arc<Stage>,
    pub wanted: bool,
    /// Its work is for another node of the cluster.
    pub stands_by: bool,
    /// One run has been asked for.
    pub once: bool,
    /// How many edits are waiting for it to be still.
    pub pauses: u32,
    pub runs: BTreeMap<u64, RunHandle>,
    /// The instance that has been called, and has not been told since that it has stopped.
    pub awake: Option<Arc<Instance>>,
    /// The run that has not taken its input yet. Another must not be started for the same data.
    pub taking: Option<u64>,
    /// It is to be called even with no input.
    pub poked: bool,
    pub idle_until: Option<i64>,
    /// It does not run before this time: it has asked for that, or is backing off.
    pub rest_until: i64,
    pub next_tick: Option<i64>,
    /// Its schedule has come, and it has not run out of work since.
    pub in_turn: bool,
    pub has_run: bool,
    pub faults_in_a_row: u32,
    pub last_fault: Option<String>,
    pub was_rejected: bool,
    /// What a source has said that it left behind, since it was last caught up.
    pub left_behind: BTreeSet<String>,
    /// Its last run put more FlowFiles into its loop than it took.
    pub multiplies: bool,
    pub waits_for_disk: bool,
    pub appetite: u64,
    /// Inputs take turns at being first.
    pub first_input: usize,
    /// It is to close its bins; and whether it has been told so since its last input.
    pub draining: bool,
    pub drained: bool,
    /// Expiry does not look at its inputs before this time.
    pub sweep_after: i64,
    /// Its entry among the board's timers.
    pub timer: Option<i64>,
    pub totals: Totals,
    pub bulletins: Bulletins,
    pub backlog: BacklogState,
}

pub struct RunHandle {
    pub terminator: Terminator,
    pub stopping: Arc<AtomicBool>,
    pub cancel: Arc<Notify>,
}

pub enum Decision {
    /// With each queue that has input, and how much may be taken from it.
    Run {
        inputs: Vec<(QueueName, Load)>,
        room: u64,
    },
    /// There is work, which has to wait until then, or for room.
    Blocked {
        until: Option<i64>,
        reason: Option<Waiting>,
    },
    Idle,
}

impl Node {
    pub fn new(stage: Arc<Stage>) -> Self {
        Self {
            stage,
            wanted: false,
            stands_by: false,
            once: false,
            pauses: 0,
            runs: BTreeMap::new(),
            awake: None,
            taking: None,
            poked: false,
            idle_until: None,
            rest_until: 0,
            next_tick: None,
            in_turn: false,
            has_run: false,
            faults_in_a_row: 0,
            last_fault: None,
            was_rejected: false,
            left_behind: BTreeSet::new(),
            multiplies: false,
            waits_for_disk: false,
            appetite: FIRST_APPETITE,
            first_input: 0,
            draining: false,
            drained: false,
            sweep_after: 0,
            timer: None,
            totals: Totals::default(),
            bulletins: Bulletins::default(),
            backlog: BacklogState::default(),
        }
    }

    pub fn can_run(&self) -> bool {
        self.stage.is_valid && !self.stage.plan.disabled
    }

    pub fn is_started(&self) -> bool {
        self.can_run() && (self.wanted || self.stage.is_always_on)
    }

    pub fn is_on(&self) -> bool {
        self.is_started() && !self.stands_by
    }

    /// At a start, and after its settings have changed.
    pub fn begin_afresh(&mut self, now: i64) {
        (self.poked, self.in_turn, self.has_run) = (true, false, false);
        (self.idle_until, self.rest_until, self.faults_in_a_row) = (None, 0, 0);
        self.sweep_after = if self.sweep_after == i64::MAX { i64::MAX } else { 0 };
        self.left_behind.clear();
        self.next_tick = self.stage.timetable.as_ref().and_then(|timetable| timetable.first(now));
    }

    pub fn ask_runs_to_stop(&self) {
        self.runs.values().for_each(|run| run.stopping.store(true, Relaxed));
        self.wind_up();
    }

    pub fn wind_up(&self) {
        if let Some(Processor::Source(source)) = &self.stage.instance.processor {
            source.wind_up();
        }
    }

    pub fn terminate_runs(&mut self) {
        self.ask_runs_to_stop();
        for run in std::mem::take(&mut self.runs).into_values() {
            run.terminator.terminate();
            run.cancel.notify_one();
        }
        self.taking = None;
    }

    /// Turns the times that have come into calls. With `hurry`, schedules are set aside.
    pub fn note_time(&mut self, now: i64, hurry: bool) {
        if self.idle_until.take_if(|until| *until <= now).is_some() {
            self.poked = true;
        }
        if hurry {
            self.next_tick = None;
            self.in_turn |= !self.has_run || self.stage.shape != Shape::Source;
        } else if let Some((timetable, due)) =
            self.stage.timetable.as_ref().zip(self.next_tick.filter(|due| *due <= now))
        {
            // Not while it works: a turn that lasts longer than its interval does not pile up more.
            if self.runs.is_empty() && !(self.poked && self.in_turn) {
                (self.next_tick, self.in_turn, self.poked) = (timetable.next(due, now), true, true);
            }
        }
    }

    /// The next time at which [`Self::note_time`] would find something.
    pub fn next_time(&self, now: i64) -> Option<i64> {
        [self.idle_until, self.next_tick].into_iter().flatten().filter(|time| *time > now).min()
    }

    pub fn decide(&self, store: &Store, now: i64) -> Decision {
        let stage = &self.stage;
        let awaits_turn = stage.plan.schedule.is_some() && !self.in_turn;
        if !self.once && (!self.is_on() || awaits_turn) {
            return Decision::Idle;
        }
        let room = match self
            .room_by_relationship(store)
            .into_iter()
            .map(|(_, room)| room)
            .max_by_key(|room| (!is_exhausted(*room), room.flowfiles))
        {
            Some(roomiest) => roomiest,
            None => least_room(store, stage.outputs.iter().filter(|link| !link.in_loop), OPEN_ROOM),
        };
        // Inside a loop nothing waits for room, or it would lock up. What enters it waits instead.
        let entry_room = least_room(store, stage.loop_links.iter(), room);
        let room_for = |link: &Link| {
            if link.passage.is_open {
                OPEN_ROOM
            } else if link.in_loop {
                room
            } else {
                entry_room
            }
        };
        let from_links = stage.inputs.iter().map(|link| (&link.queue, room_for(link)));
        let mut inputs: Vec<_> =
            from_links.chain([(&stage.again, room)]).filter(|_| stage.shape != Shape::Source).collect();
        let turn = self.first_input % inputs.len().max(1);
        inputs.rotate_left(turn);

        let (mut ready, mut penalized_until, mut lacks_room) = (Vec::new(), None::<i64>, false);
        for (queue, room) in inputs {
            let summary = store.summary(queue);
            match summary.ready_at {
                None => {}
                Some(until) if until > now => {
                    penalized_until = Some(penalized_until.map_or(until, |other| other.min(until)))
                }
                Some(_) if is_exhausted(room) => lacks_room = true,
                Some(_) => {
                    let share = summary.load.flowfiles.div_ceil(stage.tasks as u64);
                    ready.push((queue.clone(), Load { flowfiles: room.flowfiles.min(share), ..room }));
                }
            }
        }
        let is_called = (self.poked || self.once) && stage.shape != Shape::Event && self.runs.is_empty();
        // Back pressure does not bound a loop, so a step that overfills one pauses with the sources.
        let takes_up_room = stage.traits.brings_in_data
            || (self.multiplies && is_exhausted(entry_room))
            || (stage.traits.side_effect_free && store.is_without_log());
        let blocked = |until, reason| Decision::Blocked { until, reason };
        match () {
            _ if ready.is_empty() && (lacks_room || (is_called && is_exhausted(room))) => {
                blocked(penalized_until, Some(Waiting::BackPressure))
            }
            _ if ready.is_empty() && !is_called => {
                penalized_until.map_or(Decision::Idle, |until| blocked(Some(until), None))
            }
            _ if self.rest_until > now && !self.once => {
                blocked(Some(self.rest_until), (self.faults_in_a_row > 0).then_some(Waiting::BackingOff))
            }
            _ if takes_up_room && store.is_short_of_room() => blocked(None, Some(Waiting::DiskSpace)),
            _ if stage.inputs.iter().any(|link| link.passage.is_open) => {
                Decision::Run { inputs: ready, room: OPEN_ROOM.flowfiles }
            }
            _ => Decision::Run { inputs: ready, room: room.flowfiles },
        }
    }

    /// For a processor that needs only one relationship with room; empty for the others.
    pub fn room_by_relationship(&self, store: &Store) -> Vec<(&String, Load)> {
        let links = self.stage.outputs.iter().filter(|_| self.stage.instance.declared.needs_one_outlet);
        let room_at = |name| least_room(store, links.clone().filter(|link| link.plan.on.contains(name)), OPEN_ROOM);
        links.clone().flat_map(|link| &link.plan.on).map(|name| (name, room_at(name))).collect()
    }

    /// After a fault it goes one task at a time, so that what fails can be told from what passes.
    pub fn has_free_task(&self) -> bool {
        let tasks = if self.faults_in_a_row > 0 { 1 } else { self.stage.tasks };
        let is_handing_over = self.awake.as_ref().is_some_and(|awake| !Arc::ptr_eq(awake, &self.stage.instance));
        !is_handing_over && self.runs.len() < tasks && self.taking.is_none() && self.pauses == 0
    }

    pub fn note_success(&mut self, next: Next, now: i64) {
        if std::mem::take(&mut self.faults_in_a_row) > 0 {
            self.post(Level::Info, "Working again.".into(), now);
        }
        self.idle_until = if let Next::IdleUntil(until) = next { Some(until) } else { None };
        match next {
            Next::Idle | Next::IdleUntil(_) => self.draining = false,
            Next::Now => self.poked = true,
            Next::Later(until) => (self.poked, self.rest_until) = (true, until),
        }
    }

    pub fn note_left_behind(&mut self, committed: &Committed) {
        if committed.caught_up_at.is_some() {
            self.left_behind.clear();
        }
        let room = MAX_LEFT_BEHIND.saturating_sub(self.left_behind.len());
        self.left_behind.extend(committed.left_behind.iter().take(room).cloned());
    }

    pub fn note_fault(&mut self, fault: String, now: i64) {
        let first = millis(self.stage.plan.yield_for.0).max(1);
        let doubled = first.saturating_mul(2i64.saturating_pow(self.faults_in_a_row));
        self.rest_until = now + doubled.min(MAX_YIELD_MILLIS.max(first));
        self.faults_in_a_row = self.faults_in_a_row.saturating_add(1);
        self.totals.errors += 1;
        self.poked = true;
        self.post(Level::Error, fault.clone(), now);
        self.last_fault = Some(fault);
    }

    pub fn post(&mut self, level: Level, message: String, now: i64) {
        self.bulletins.post(&self.stage.id, level, message, now, self.totals.done);
    }
}

fn least_room<'a>(store: &Store, links: impl Iterator<Item = &'a Arc<Link>>, at_most: Load) -> Load {
    let rooms = links.flat_map(|link| link.passage.rooms(store).chain([link.room(store.summary(&link.entry).load)]));
    rooms.fold(at_most, |least, room| Load {
        flowfiles: least.flowfiles.min(room.flowfiles),
        bytes: least.bytes.min(room.bytes),
    })
}

pub fn is_exhausted(room: Load) -> bool {
    room.flowfiles == 0 || room.bytes == 0
}

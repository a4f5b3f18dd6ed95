//! When a processor wants to be called: by its schedule, by an event, or at a time that it asked for.

use leat_flow::Shape;
use leat_sdk::Next;

use crate::revision::Stage;

#[derive(Default)]
pub struct Timing {
    /// It is to be called even with no input.
    is_triggered: bool,
    /// It asked to be called at this time.
    trigger_at: Option<i64>,
    /// It does not run before this time: it has asked for that, or is backing off.
    rest_until: i64,
    next_tick: Option<i64>,
    /// Its schedule has come, and it has not run out of work since.
    is_due: bool,
    has_run: bool,
}

impl Timing {
    /// At a start, and after its settings have changed.
    pub fn starting(stage: &Stage, now: i64) -> Self {
        let next_tick = stage.timetable.as_ref().and_then(|timetable| timetable.first(now));
        Self { is_triggered: true, next_tick, ..Self::default() }
    }

    pub fn trigger(&mut self) {
        self.is_triggered = true;
    }

    pub fn is_triggered(&self) -> bool {
        self.is_triggered
    }

    pub fn awaits_schedule(&self, stage: &Stage) -> bool {
        stage.plan.schedule.is_some() && !self.is_due
    }

    pub fn rests_until(&self, now: i64) -> Option<i64> {
        Some(self.rest_until).filter(|until| *until > now)
    }

    pub fn next_tick(&self) -> Option<i64> {
        self.next_tick
    }

    /// The next time at which [`Self::advance`] would find something.
    pub fn next_time(&self, now: i64) -> Option<i64> {
        [self.trigger_at, self.next_tick].into_iter().flatten().filter(|time| *time > now).min()
    }

    /// Turns the times that have come into a trigger. With `hurry`, the schedule is set aside.
    pub fn advance(&mut self, stage: &Stage, is_working: bool, hurry: bool, now: i64) {
        if self.trigger_at.take_if(|time| *time <= now).is_some() {
            self.is_triggered = true;
        }
        if hurry {
            self.next_tick = None;
            self.is_due |= !self.has_run || stage.shape != Shape::Source;
            return;
        }
        // A turn that lasts longer than its interval does not pile up more.
        let is_in_turn = is_working || (self.is_triggered && self.is_due);
        if let Some(timetable) = &stage.timetable
            && let Some(due) = self.next_tick.filter(|due| *due <= now && !is_in_turn)
        {
            self.next_tick = timetable.next(due, now);
            self.is_due = true;
            self.is_triggered = true;
        }
    }

    pub fn begin_run(&mut self) {
        self.is_triggered = false;
        self.has_run = true;
    }

    /// It has run out of work.
    pub fn end_turn(&mut self, stage: &Stage, hurry: bool) {
        self.is_due = hurry && stage.shape != Shape::Source;
    }

    pub fn follow(&mut self, next: Next) {
        self.trigger_at = None;
        match next {
            Next::Idle => {}
            Next::IdleUntil(time) => self.trigger_at = Some(time),
            Next::Now => self.trigger(),
            Next::Later(time) => self.retry_at(time),
        }
    }

    pub fn retry_at(&mut self, time: i64) {
        self.is_triggered = true;
        self.rest_until = time;
    }
}

//! Which sinks of a group are well, and whose turn it is.

use std::cmp::Reverse;

use leat_sdk::MemberHealth;
use schemars::JsonSchema;
use serde::Deserialize;

const FIRST_COOLDOWN_MILLIS: i64 = 2000;
const LONGEST_COOLDOWN_MILLIS: i64 = 30_000;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    /// The working sink with the highest priority. Among equals, the first.
    Failover,
    /// Each in turn.
    RoundRobin,
    /// Any one.
    Random,
    /// The one with the fewest batches in hand.
    LeastBusy,
}

pub struct Roster {
    strategy: Strategy,
    seats: Vec<Seat>,
    turns: u64,
}

struct Seat {
    health: MemberHealth,
    priority: i32,
    batches_in_hand: u32,
    last_turn: u64,
    wake_at: Option<i64>,
}

impl Roster {
    pub fn new(strategy: Strategy, members: impl Iterator<Item = (String, i32)>) -> Self {
        let seat = |(id, priority)| Seat {
            health: MemberHealth {
                id,
                active: false,
                delivered: 0,
                failures_in_a_row: 0,
                retry_at: None,
                last_error: None,
            },
            priority,
            batches_in_hand: 0,
            last_turn: 0,
            wake_at: None,
        };
        Self { strategy, seats: members.map(seat).collect(), turns: 0 }
    }

    /// Those that are not cooling down. If all are, all: the group's own back-off then sets the pace.
    pub fn candidates(&self, now: i64) -> Vec<usize> {
        // A time far ahead means that the clock was set back.
        let is_cooling = |until: i64| (now + 1..=now + LONGEST_COOLDOWN_MILLIS).contains(&until);
        let all = 0..self.seats.len();
        let ready: Vec<_> = all.clone().filter(|at| !self.seats[*at].health.retry_at.is_some_and(is_cooling)).collect();
        if ready.is_empty() { all.collect() } else { ready }
    }

    /// Takes the best of the candidates out of them.
    pub fn begin_turn(&mut self, candidates: &mut Vec<usize>) -> Option<usize> {
        let places = 0..candidates.len();
        let seat = |place: &usize| &self.seats[candidates[*place]];
        let place = match self.strategy {
            Strategy::Failover => places.min_by_key(|place| Reverse(seat(place).priority)),
            Strategy::RoundRobin => places.min_by_key(|place| seat(place).last_turn),
            Strategy::Random => fastrand::choice(places),
            Strategy::LeastBusy => places.min_by_key(|place| (seat(place).batches_in_hand, seat(place).last_turn)),
        }?;
        let index = candidates.remove(place);
        self.turns += 1;
        self.seats[index].last_turn = self.turns;
        self.seats[index].batches_in_hand += 1;
        Some(index)
    }

    pub fn end_turn(&mut self, index: usize) {
        self.seats[index].batches_in_hand -= 1;
    }

    pub fn count(&mut self, index: usize, delivered: u64) {
        self.seats[index].health.delivered += delivered;
    }

    /// Says whether it was down.
    pub fn note_success(&mut self, index: usize, wake_at: Option<i64>) -> bool {
        self.wake_at(index, wake_at);
        let health = &mut self.seats[index].health;
        (health.retry_at, health.last_error) = (None, None);
        std::mem::take(&mut health.failures_in_a_row) > 0
    }

    pub fn note_failure(&mut self, index: usize, error: String, now: i64) {
        let health = &mut self.seats[index].health;
        let cooldown = FIRST_COOLDOWN_MILLIS << health.failures_in_a_row.min(8);
        (health.retry_at, health.last_error) = (Some(now + cooldown.min(LONGEST_COOLDOWN_MILLIS)), Some(error));
        health.failures_in_a_row += 1;
    }

    pub fn wake_at(&mut self, index: usize, time: Option<i64>) {
        self.seats[index].wake_at = time;
    }

    pub fn next_wake(&self) -> Option<i64> {
        self.seats.iter().filter_map(|seat| seat.wake_at).min()
    }

    pub fn report(&self) -> Vec<MemberHealth> {
        let is_well = |seat: &&Seat| seat.health.failures_in_a_row == 0;
        let first = self.seats.iter().filter(is_well).min_by_key(|seat| Reverse(seat.priority));
        let is_active = |seat: &Seat| match self.strategy {
            Strategy::Failover => first.is_some_and(|first| std::ptr::eq(first, seat)),
            _ => is_well(&seat),
        };
        self.seats.iter().map(|seat| MemberHealth { active: is_active(seat), ..seat.health.clone() }).collect()
    }
}

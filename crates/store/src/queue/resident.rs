//! The entries of a queue that are in memory, in the order of their tickets.
//!
//! Nearly all come in at the back and leave at the front, so they lie in one ring and not in a tree.
//! One that leaves from the middle leaves a gap, until gaps are the greater part.

use std::cell::Cell;
use std::collections::VecDeque;

use super::Entry;
use crate::Lsn;

pub(crate) struct Slot {
    pub entry: Entry,
    /// The commit that put it here.
    pub lsn: Lsn,
    pub standing: Standing,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Standing {
    Ready,
    Penalized,
    /// In the hands of some work. It stays here until that commits, so a checkpoint has it.
    Leased,
}

impl Slot {
    pub fn is_leased(&self) -> bool {
        self.standing == Standing::Leased
    }
}

#[derive(Default)]
pub(crate) struct Resident {
    /// Neither end is a gap.
    ring: VecDeque<(u64, Option<Slot>)>,
    gaps: usize,
    /// Where the next look-up will most likely end.
    hint: Cell<usize>,
}

impl Resident {
    pub fn is_empty(&self) -> bool {
        self.ring.is_empty()
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &Slot> {
        self.ring.iter().filter_map(|(_, slot)| slot.as_ref())
    }

    pub fn values_from(&self, ticket: u64) -> impl Iterator<Item = &Slot> {
        let first = self.ring.partition_point(|(own, _)| *own < ticket);
        self.ring.range(first..).filter_map(|(_, slot)| slot.as_ref())
    }

    pub fn get(&self, ticket: u64) -> Option<&Slot> {
        self.ring[self.find(ticket)?].1.as_ref()
    }

    pub fn get_mut(&mut self, ticket: u64) -> Option<&mut Slot> {
        let at = self.find(ticket)?;
        self.ring[at].1.as_mut()
    }

    /// None of their tickets may be here.
    pub fn extend(&mut self, slots: impl ExactSizeIterator<Item = Slot>) {
        self.ring.reserve(slots.len());
        let before = self.ring.len();
        let mut lowest_misplaced = None::<u64>;
        for slot in slots {
            let ticket = slot.entry.ticket;
            if lowest_misplaced.is_none() && self.ring.back().is_none_or(|(last, _)| *last < ticket) {
                self.ring.push_back((ticket, Some(slot)));
            } else if let Some(gap) = self.find_within(before, ticket) {
                self.ring[gap].1 = Some(slot);
                self.gaps -= 1;
            } else {
                lowest_misplaced = Some(lowest_misplaced.map_or(ticket, |lowest| lowest.min(ticket)));
                self.ring.push_back((ticket, Some(slot)));
            }
        }
        if let Some(lowest) = lowest_misplaced {
            let all = self.ring.make_contiguous();
            let first = all[..before].partition_point(|(ticket, _)| *ticket < lowest);
            all[first..].sort_by_key(|(ticket, _)| *ticket);
        }
    }

    pub fn remove(&mut self, ticket: u64) -> Option<Slot> {
        let at = self.find(ticket)?;
        let slot = self.ring[at].1.take()?;
        self.gaps += 1;
        while self.ring.pop_front_if(|(_, slot)| slot.is_none()).is_some()
            || self.ring.pop_back_if(|(_, slot)| slot.is_none()).is_some()
        {
            self.gaps -= 1;
        }
        Some(slot)
    }

    /// Gives back the memory of what has been removed.
    pub fn tidy(&mut self) {
        if self.gaps > self.ring.len() / 2 {
            self.ring.retain(|(_, slot)| slot.is_some());
            self.gaps = 0;
        }
        if self.ring.capacity() > 8 * self.ring.len().max(1000) {
            self.ring.shrink_to(2 * self.ring.len());
        }
    }

    fn find(&self, ticket: u64) -> Option<usize> {
        if !(self.ring.front()?.0..=self.ring.back()?.0).contains(&ticket) {
            return None;
        }
        let is_there = |at: &usize| self.ring.get(*at).is_some_and(|(own, _)| *own == ticket);
        let at =
            [self.hint.get(), 0].into_iter().find(is_there).or_else(|| self.find_within(self.ring.len(), ticket))?;
        self.hint.set(at + 1);
        Some(at)
    }

    /// Among the first `count`, which are in order.
    fn find_within(&self, count: usize, ticket: u64) -> Option<usize> {
        let mut low = 0;
        let mut high = count;
        while low < high {
            let middle = low.midpoint(high);
            if self.ring[middle].0 < ticket { low = middle + 1 } else { high = middle }
        }
        (low < count && self.ring[low].0 == ticket).then_some(low)
    }
}

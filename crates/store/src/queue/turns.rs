//! Whose turn is next, among the resident entries that are not leased.

use std::collections::BTreeSet;

use super::resident::{Resident, Slot, Standing};
use super::{Entry, Order, Place};

type Slots<'a> = Box<dyn Iterator<Item = &'a Slot> + 'a>;

#[derive(Default)]
pub struct Turns {
    ready: usize,
    /// The places of the ready. Empty under [`Order::FirstIn`], which is the order in which they lie.
    places: BTreeSet<Place>,
    /// No ready entry has a lower ticket, so that a search need not pass the same ones again and again.
    lowest_ready: u64,
    /// By when they are due.
    penalized: BTreeSet<(i64, u64)>,
    weight: usize,
}

impl Turns {
    pub fn join(&mut self, order: &Order, entry: &Entry) -> Standing {
        self.weight += entry.weight();
        if entry.not_before != 0 {
            self.penalized.insert((entry.not_before, entry.ticket));
            return Standing::Penalized;
        }
        self.make_ready(order, entry)
    }

    pub fn leave(&mut self, order: &Order, slot: &Slot) {
        match slot.standing {
            Standing::Leased => return,
            Standing::Penalized => drop(self.penalized.remove(&(slot.entry.not_before, slot.entry.ticket))),
            Standing::Ready => {
                self.ready -= 1;
                if *order != Order::FirstIn {
                    self.places.remove(&order.place(&slot.entry));
                }
            }
        }
        self.weight -= slot.entry.weight();
    }

    pub fn reorder(&mut self, order: &Order, resident: &Resident) {
        let ready = resident.values().filter(|slot| is_ready(slot) && *order != Order::FirstIn);
        self.places = ready.map(|slot| order.place(&slot.entry)).collect();
    }

    /// Ends the penalties that are over.
    pub fn advance(&mut self, now: i64, order: &Order, resident: &mut Resident) {
        while let Some((_, ticket)) = self.penalized.first().copied().filter(|(until, _)| *until <= now) {
            self.penalized.pop_first();
            if let Some(slot) = resident.get_mut(ticket) {
                slot.standing = self.make_ready(order, &slot.entry);
            }
        }
        self.lowest_ready =
            resident.values_from(self.lowest_ready).find(is_ready).map_or(u64::MAX, |slot| slot.entry.ticket);
    }

    /// Zero for at once, `None` if nothing waits.
    pub fn ready_at(&self) -> Option<i64> {
        if self.ready > 0 { Some(0) } else { self.penalized.first().map(|(at, _)| *at) }
    }

    /// How many there are, and about how much memory they take.
    pub fn waiting(&self) -> (usize, usize) {
        (self.ready + self.penalized.len(), self.weight)
    }

    /// The ready ones.
    pub fn first_to_last<'a>(&'a self, order: &Order, resident: &'a Resident) -> Slots<'a> {
        match order {
            Order::FirstIn => Box::new(resident.values_from(self.lowest_ready).filter(is_ready).take(self.ready)),
            _ => Box::new(self.places.iter().filter_map(|(_, ticket)| resident.get(*ticket))),
        }
    }

    /// Last first, and of one kind only, so that a page of penalised entries can rest until they are due.
    pub fn furthest<'a>(&'a self, order: &Order, resident: &'a Resident) -> Slots<'a> {
        match order {
            _ if self.penalized.len() > self.ready => {
                Box::new(self.penalized.iter().rev().filter_map(|(_, ticket)| resident.get(*ticket)))
            }
            Order::FirstIn => Box::new(resident.values().rev().filter(is_ready)),
            _ => Box::new(self.places.iter().rev().filter_map(|(_, ticket)| resident.get(*ticket))),
        }
    }

    fn make_ready(&mut self, order: &Order, entry: &Entry) -> Standing {
        self.ready += 1;
        self.lowest_ready = self.lowest_ready.min(entry.ticket);
        if *order != Order::FirstIn {
            self.places.insert(order.place(entry));
        }
        Standing::Ready
    }
}

fn is_ready(slot: &&Slot) -> bool {
    slot.standing == Standing::Ready
}

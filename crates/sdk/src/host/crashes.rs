//! The last guard against a FlowFile that ends the process: one that was in hand at two crashes in a row is parked.
//!
//! A kill looks like a crash, so a whole batch is never blamed. An event processor's FlowFiles are noted one by one, unless
//! it only computes and none is under suspicion, where a note would cost as much as the call. A batch that was in hand at
//! two crashes is handed over singly, and the count starts again for each of its FlowFiles.

use leat_store::InHand;

use crate::{FlowFile, Processor, Result, Transaction};

const CRASHES_UNTIL_PARKED: u32 = 2;
const REASON: &str = "Leat ended without warning twice in a row while this step was working on this FlowFile, so it may be \
    the cause. If Leat was killed or lost power both times, retry it.";

#[derive(Default)]
pub(crate) struct CrashGuard {
    at_last_crash: Vec<InHand>,
    notes_each: bool,
}

impl CrashGuard {
    fn suspicion(&self, ticket: u64) -> Option<&InHand> {
        self.at_last_crash.iter().filter(|note| note.tickets.contains(&ticket)).max_by_key(|note| note.is_single())
    }

    fn is_blamed(&self, ticket: u64) -> bool {
        self.suspicion(ticket).is_some_and(|note| note.is_single() && note.crashes >= CRASHES_UNTIL_PARKED)
    }

    fn goes_alone(&self, ticket: u64) -> bool {
        self.suspicion(ticket).is_some_and(|note| note.is_single() || note.crashes >= CRASHES_UNTIL_PARKED)
    }

    fn batch_note(&self, tickets: &[u64]) -> Option<InHand> {
        let is_alone = tickets.len() == 1;
        let earlier = tickets.iter().filter_map(|ticket| self.suspicion(*ticket));
        let crashes = earlier.filter(|note| note.is_single() == is_alone).map(|note| note.crashes).max().unwrap_or(0);
        Some(InHand { tickets: *tickets.iter().min()?..=*tickets.iter().max()?, crashes: crashes + 1 })
    }
}

impl Transaction {
    /// Parks the input that is blamed for crashes, and gives what may be handed to the processor now.
    pub(super) fn guard_against_crashes(
        &mut self,
        processor: &Processor,
        only_computes: bool,
        mut input: Vec<FlowFile>,
    ) -> Result<Vec<FlowFile>> {
        if input.is_empty() {
            return Ok(input);
        }
        self.work.sync_taken_after_crash()?;
        let mut guard =
            CrashGuard { at_last_crash: self.work.store().in_hand_at_crash(&self.wiring.id), notes_each: false };
        let has_suspects = !guard.at_last_crash.is_empty()
            && input.iter().any(|flowfile| guard.suspicion(self.ticket_of(flowfile)).is_some());
        if has_suspects {
            let blamed: Vec<_> = input.extract_if(.., |flowfile| guard.is_blamed(self.ticket_of(flowfile))).collect();
            for flowfile in blamed {
                self.park(flowfile, REASON)?;
            }
        }
        if matches!(processor, Processor::Event(_)) {
            guard.notes_each = has_suspects || !only_computes;
        } else if let Some(place) = input.iter().position(|flowfile| guard.goes_alone(self.ticket_of(flowfile))) {
            input.truncate(place.max(1));
        }
        if !guard.notes_each {
            let tickets: Vec<_> = input.iter().map(|flowfile| self.ticket_of(flowfile)).collect();
            if let Some(note) = guard.batch_note(&tickets) {
                self.work.note_in_hand(&note);
            }
        }
        self.crash_guard = guard;
        Ok(input)
    }

    /// An event processor is about to be called with it.
    #[inline]
    pub(super) fn note_call(&mut self, index: usize) {
        if self.crash_guard.notes_each {
            let ticket = self.taken[index].entry.ticket;
            let earlier = self.crash_guard.suspicion(ticket).map_or(0, |note| note.crashes);
            self.work.note_in_hand(&InHand { tickets: ticket..=ticket, crashes: earlier + 1 });
        }
    }

    fn ticket_of(&self, input: &FlowFile) -> u64 {
        input.taken_index().map_or(u64::MAX, |index| self.taken[index].entry.ticket)
    }
}

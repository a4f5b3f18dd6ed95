//! The next time at which each processor needs another look.

use std::collections::{BTreeSet, HashMap};

use crate::revision::Id;

#[derive(Default)]
pub struct Timers {
    by_time: BTreeSet<(i64, Id)>,
    by_processor: HashMap<Id, i64>,
}

impl Timers {
    pub fn next(&self) -> Option<i64> {
        self.by_time.first().map(|(time, _)| *time)
    }

    /// Replaces that processor's timer. Says whether the next of all is sooner than it was.
    pub fn set(&mut self, id: &Id, time: Option<i64>) -> bool {
        let earlier = self.by_processor.get(id).copied();
        if earlier == time {
            return false;
        }
        let is_sooner = time.is_some_and(|time| self.next().is_none_or(|next| time < next));
        if let Some(earlier) = earlier {
            self.by_time.remove(&(earlier, id.clone()));
            self.by_processor.remove(id);
        }
        if let Some(time) = time {
            self.by_time.insert((time, id.clone()));
            self.by_processor.insert(id.clone(), time);
        }
        is_sooner
    }

    pub fn take_due(&mut self, now: i64) -> Vec<Id> {
        let due: Vec<_> = self.by_time.iter().take_while(|(time, _)| *time <= now).map(|(_, id)| id.clone()).collect();
        for id in &due {
            self.set(id, None);
        }
        due
    }
}

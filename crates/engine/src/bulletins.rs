//! A processor's recent messages, with repeats counted.

use leat_flow::{Bulletin, Level};

const KEPT: usize = 20;
const MAX_MESSAGE_BYTES: usize = 4000;

/// Newest first, each with how many FlowFiles the processor had done when it was last posted.
#[derive(Default)]
pub struct Bulletins(pub Vec<(Bulletin, u64)>);

impl Bulletins {
    pub fn post(&mut self, processor: &str, level: Level, mut message: String, now: i64, done: u64) {
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        let earlier = self.0.iter().position(|(bulletin, _)| bulletin.message == message);
        let count = earlier.map_or(0, |at| self.0.remove(at).0.count) + 1;
        // A fault that lasts all night fills a few lines of the log.
        if count.is_power_of_two() {
            let repeats = if count > 1 { format!(" ({count} times)") } else { String::new() };
            match level {
                Level::Info => tracing::info!("{processor}: {message}{repeats}"),
                Level::Warning => tracing::warn!("{processor}: {message}{repeats}"),
                Level::Error => tracing::error!("{processor}: {message}{repeats}"),
            }
        }
        self.0.insert(0, (Bulletin { level, message, count, last_at: now, is_resolved: false }, done));
        self.0.truncate(KEPT);
    }

    /// `failures_wait` is whether something is parked, or is still to be tried again.
    pub fn list(&self, done: u64, failures_wait: bool) -> Vec<Bulletin> {
        let judge = |(bulletin, done_then): &(Bulletin, u64)| Bulletin {
            is_resolved: bulletin.level == Level::Error && done > *done_then && !failures_wait,
            ..bulletin.clone()
        };
        self.0.iter().map(judge).collect()
    }
}

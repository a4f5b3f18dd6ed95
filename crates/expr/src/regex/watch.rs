//! Ends a search of a long text when its time is up, or its thread is told to give up.
//!
//! The limit on backtracking does not bound the time, since one step can read all the rest of the text. The engine has no
//! hook for this, but it asks its input for the bytes before each such step. So the input looks at the clock, and unwinds.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fancy_regex::Input;

use super::RegexError;

/// Even a search that reads this much from each position is over in a moment.
const SHORT_TEXT_BYTES: usize = 8 << 10;
const BASE_SECONDS: u64 = 10;
const STEPS_BETWEEN_LOOKS: u32 = 64;

type ShouldStop = Arc<dyn Fn() -> bool + Send + Sync>;

thread_local! {
    static SHOULD_STOP: RefCell<Option<ShouldStop>> = const { RefCell::new(None) };
}

/// While it lives, searches on this thread end once `should_stop` says so.
pub struct Interruptible(Option<ShouldStop>);

impl Interruptible {
    pub fn by(should_stop: ShouldStop) -> Self {
        Self(SHOULD_STOP.replace(Some(should_stop)))
    }
}

impl Drop for Interruptible {
    fn drop(&mut self) {
        SHOULD_STOP.set(self.0.take());
    }
}

/// A text, with the time that all searches of one call may take in it.
pub struct Watched<'t> {
    pub text: &'t str,
    deadline: Option<Instant>,
    steps: Cell<u32>,
}

impl<'t> Watched<'t> {
    pub fn new(text: &'t str) -> Self {
        let deadline = (text.len() > SHORT_TEXT_BYTES).then(|| Instant::now() + Duration::from_secs(seconds_for(text)));
        Self { text, deadline, steps: Cell::new(0) }
    }

    pub fn is_long(&self) -> bool {
        self.deadline.is_some()
    }

    pub fn find(&self, engine: &fancy_regex::Regex, from: usize) -> Result<Option<Range<usize>>, RegexError> {
        let found = if self.is_long() {
            let outcome = catch_unwind(AssertUnwindSafe(|| engine.find_from_pos(self, from)));
            outcome.map_err(|cause| *cause.downcast::<RegexError>().unwrap_or_else(|other| resume_unwind(other)))?
        } else {
            engine.find_from_pos(self.text, from).map(|found| found.map(|found| found.range()))
        };
        found.map_err(|_| RegexError::Backtracking)
    }

    /// Counts a step.
    fn check(&self) -> Result<(), RegexError> {
        let Some(deadline) = self.deadline else { return Ok(()) };
        self.steps.set(self.steps.get().wrapping_add(1));
        if !self.steps.get().is_multiple_of(STEPS_BETWEEN_LOOKS) {
            return Ok(());
        }
        if SHOULD_STOP.with_borrow(|should_stop| should_stop.as_ref().is_some_and(|should_stop| should_stop())) {
            return Err(RegexError::Interrupted);
        }
        if Instant::now() > deadline { Err(RegexError::TooSlow { seconds: seconds_for(self.text) }) } else { Ok(()) }
    }
}

/// And one more for each megabyte.
fn seconds_for(text: &str) -> u64 {
    BASE_SECONDS + (text.len() as u64 >> 20)
}

impl Input for Watched<'_> {
    type Match<'m>
        = Range<usize>
    where
        Self: 'm;

    fn as_bytes(&self) -> &[u8] {
        if let Err(error) = self.check() {
            resume_unwind(Box::new(error));
        }
        self.text.as_bytes()
    }

    fn len(&self) -> usize {
        self.text.len()
    }

    fn is_char_boundary(&self, index: usize) -> bool {
        self.text.is_char_boundary(index)
    }

    fn is_ascii(&self) -> bool {
        self.text.is_ascii()
    }

    fn prev_codepoint_ix(&self, index: usize) -> usize {
        Input::prev_codepoint_ix(self.text, index)
    }

    fn make_match(&self, start: usize, end: usize) -> Range<usize> {
        start..end
    }

    fn advance_position(&self, index: usize) -> usize {
        Input::advance_position(self.text, index)
    }
}

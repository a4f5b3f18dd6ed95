//! The detail of a `REPLAY` event.

use std::fmt;

pub struct Replay<'a> {
    /// The first event of the step that it went back to.
    pub event: u64,
    /// Where the copy was put. Events of earlier versions do not say.
    pub queue: Option<&'a str>,
}

impl<'a> Replay<'a> {
    pub fn parse(detail: &'a str) -> Option<Self> {
        let rest = detail.strip_prefix("event ")?;
        let (event, queue) = rest.split_once(", to ").map_or((rest, None), |(event, queue)| (event, Some(queue)));
        Some(Self { event: event.parse().ok()?, queue })
    }
}

impl fmt::Display for Replay<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "event {}", self.event)?;
        self.queue.map_or(Ok(()), |queue| write!(f, ", to {queue}"))
    }
}

//! The provenance repository.
//!
//! Events are written once, in the frame of the commit that caused them, and are numbered in commit
//! order. Each checkpoint copies those of the logs that it retires into one compressed segment.

mod event;
mod history;
mod query;
mod segment;

pub(crate) use event::EventBlock;
pub use event::{Event, EventKind, RecordedEvent};
pub use history::{Cursor, History};
pub use query::Query;
pub(crate) use segment::{Segment, archive};

//! The provenance repository.
//!
//! Events are written once, in the frame of the commit that caused them, and are numbered in commit
//! order. Each checkpoint copies those of the logs that it retires into one compressed segment.

mod event;
mod history;
mod index;
mod kin;
mod query;
mod search;
mod segment;
mod summary;
mod view;

pub(crate) use event::EventBlock;
pub use event::{Event, EventKind, Parents, RecordedEvent, Step, StepInput};
pub use history::{Cursor, History};
use index::Index;
pub use kin::Kin;
pub use query::Query;
pub use search::Search;
pub(crate) use segment::{Segment, archive};
use summary::Summary;
pub(crate) use summary::filename_hash;

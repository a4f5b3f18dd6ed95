//! The FlowFile repository on disk: a checkpoint, and the logs written since.
//!
//! `N.checkpoint` holds the whole ledger as it was when `N.log` began, as ordinary commits.
//! Renaming a checkpoint into place is the one step that retires the older logs and makes the
//! provenance segment of the same generation count.

mod checkpoint;
mod finished;
mod opening;
mod record;
mod recover;
mod writer;

pub use checkpoint::Checkpointed;
pub use opening::Opening;
pub use record::{Counters, Op, Record, Scope};
pub use recover::{Generation, find_slabs, recover};
pub use writer::{LogWriter, Pending};

//! Live figures: sampled when the engine says that something changed, and pushed as deltas.

mod backlog_log;
mod history;
mod listed;
mod meter;
mod rates;
mod summary;

pub(crate) use backlog_log::BacklogLog;
pub(crate) use listed::status_with_listed;
pub use meter::Meter;

//! The scheduler that runs a flow. It is handed a registry, and names no processor.
//!
//! There is no thread or task for each processor. Whatever may give one something to do (a commit
//! next to it, a timer, a change in a folder, a signal) has [`node::Node::decide`] look at it once,
//! and a run goes to tokio's blocking pool only if there is work.

mod archive;
mod backlog;
mod board;
mod bulletins;
mod check;
mod cores;
mod drain;
mod engine;
mod error;
mod idle;
mod lineage;
mod node;
pub mod offline;
mod queues;
mod reconcile;
mod records;
mod replay;
mod run;
mod stage;
mod status;
mod timetable;
mod watch;

pub use archive::{Archive, EventPage};
pub use backlog::within_time;
pub use check::{Checked, check};
pub use engine::{Engine, EngineOptions};
pub use error::EngineError;
pub use idle::Outcome;
pub use leat_store::Cursor;
pub use replay::Replayed;
pub use timetable::Timetable;

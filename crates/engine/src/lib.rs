//! The scheduler that runs a flow. It is handed a registry, and names no processor.
//!
//! There is no thread or task for each processor. Whatever may give one something to do (a commit
//! next to it, a timer, a change in a folder, a signal) has [`node::Node::decide`] look at it once,
//! and a run gets a thread only if there is work: one of the few in `cores` if it only computes.

mod archive;
mod backlog;
mod balance;
mod board;
mod bulletins;
mod check;
mod content;
mod cores;
mod drain;
mod engine;
mod error;
mod idle;
mod lineage;
mod node;
pub mod offline;
mod ports;
mod queues;
mod reconcile;
mod records;
mod replay;
mod role;
mod run;
mod selection;
mod stage;
mod state;
mod status;
mod stopping;
mod timetable;
mod transfer;
mod watch;

pub use archive::{Archive, EventPage};
pub use backlog::within_time;
pub use balance::{Crew, Lane, Sorter};
pub use check::{Checked, check};
pub use engine::{Engine, EngineOptions};
pub use error::EngineError;
pub use idle::Outcome;
pub use leat_store::Cursor;
pub use reconcile::{Orphans, Pause, Terms};
pub use replay::ReplaySubject;
pub use role::{StateChange, StateKeeper, StateTables};
pub use selection::{Selection, Which};
pub use timetable::Timetable;
pub use transfer::{Answer, Manifest, Shipment};

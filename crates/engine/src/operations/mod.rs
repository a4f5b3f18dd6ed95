//! What a host can ask of an [`crate::Engine`]. These keep no state, and change the scheduler only by sending it events.

mod backlog;
mod balance;
mod content;
mod editing;
mod idle;
mod lifecycle;
mod queues;
mod replay;
mod role;
mod transfer;

pub use balance::{Balancer, Lane, Members};
pub use editing::Terms;
pub use idle::Outcome;
pub use queues::Which;
pub use replay::ReplaySubject;
pub use transfer::{Answer, Manifest, Shipment};

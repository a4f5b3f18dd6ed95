//! The side of the SDK that runs processors. The engine, the test runner and the crash simulation
//! all go through it, so there is one implementation of a transaction.

mod assemble;
mod crashes;
mod drive;
pub mod names;
mod wiring;

pub use assemble::{Assembled, Assembler, Declared, Services};
pub(crate) use crashes::CrashGuard;
pub use drive::{Committed, Report, panic_message};
pub(crate) use wiring::Route;
pub use wiring::{Conditions, Wiring, mask_secrets, millis};

pub use crate::spec::Traits;

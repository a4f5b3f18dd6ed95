//! The one router behind every host, with undo history and live events.

mod error;
mod wire;

pub use error::*;
pub use wire::*;

//! The one router behind every host, with undo history and live events.
//!
//! A window holds an [`App`]. The command line needs neither routes nor a user's settings, and
//! holds a [`Session`].

mod app;
mod audit;
mod error;
mod examples;
mod export;
mod import;
mod live;
mod location;
mod preview;
mod profile;
mod routes;
mod secrets;
mod session;
mod wire;

pub use app::App;
pub use audit::read_audit;
pub use error::{ApiError, ErrorCode, QueueLoad};
pub use import::Imported;
pub use live::{Meter, Subscription, now_ms};
pub use location::FlowLocation;
pub use preview::Previewer;
pub use profile::Profile;
pub use secrets::{Keychain, SystemKeychain};
pub use session::{Resolved, Session, Surroundings};
pub use wire::*;

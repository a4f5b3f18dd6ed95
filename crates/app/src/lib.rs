//! The one router behind every host, with undo history and live events.
//!
//! A window or a server holds an [`App`]. `leat run` needs neither routes nor a user's settings, and
//! holds a [`Session`].

mod app;
mod audit;
mod caller;
mod error;
pub mod examples;
mod export;
mod import;
mod knock;
mod live;
mod location;
mod ownership;
mod preview;
mod profile;
mod redact;
mod remote;
mod routes;
mod secrets;
mod session;
mod stream;
mod wire;

pub use app::App;
pub use audit::read_audit;
pub use caller::{Caller, Role};
pub use error::{ApiError, ErrorCode, QueueLoad, blocking};
pub use import::Imported;
pub use live::{Meter, Subscription, now_ms};
pub use location::FlowLocation;
pub use preview::Previewer;
pub use profile::Profile;
pub use remote::{Remote, accepted, read_reply};
pub use routes::{MAX_REQUEST_BYTES, describe_all_routes, page_size};
pub use secrets::{Keychain, SystemKeychain};
pub use session::{Peers, QueueTask, Resolved, Session, SharedChange, SharedFlow, Surroundings};
pub use stream::streamed;
pub use wire::*;

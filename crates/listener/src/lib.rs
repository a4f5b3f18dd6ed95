//! What the processors that listen on a port share.

mod inbox;
mod port;

pub use inbox::Inbox;
pub use port::{Peer, Port, Security, Stream};

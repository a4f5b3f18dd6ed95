//! TLS settings that the network components share.

mod explain;
mod identity;
mod pem;
mod provider;
mod settings;

use leat_sdk::Registry;

pub use explain::explain;
pub use identity::Identity;
pub use settings::{ClientAuth, Tls};

pub fn register(registry: &mut Registry) {
    registry.service::<provider::PemProvider>();
}

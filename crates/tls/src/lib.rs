//! TLS settings that the network components share.

use leat_sdk::Registry;

pub fn register(_registry: &mut Registry) {}

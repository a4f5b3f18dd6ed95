//! HTTP processors and listeners.

mod http;
mod identity;
mod inbox;
mod messages;
mod port;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    http::register(registry);
    messages::register(registry);
}

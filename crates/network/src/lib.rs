//! HTTP processors and listeners.

use leat_sdk::Registry;

pub fn register(_registry: &mut Registry) {}

//! The built-in processors with light dependencies, one folder a family.

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    let _ = registry;
}

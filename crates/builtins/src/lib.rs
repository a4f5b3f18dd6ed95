//! The registry of every component that ships with Leat.

use leat_sdk::Registry;

pub fn registry() -> Registry {
    let mut registry = Registry::default();
    leat_processors::register(&mut registry);
    leat_documents::register(&mut registry);
    registry
}

//! Attributes, routing, pacing, logging and the structure of a flow.

pub mod attributes;
pub mod generate;
pub mod observe;
pub mod pacing;
pub mod sink_group;
pub mod structure;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    attributes::register(registry);
    pacing::register(registry);
    structure::register(registry);
    observe::register(registry);
    generate::register(registry);
    sink_group::register(registry);
}

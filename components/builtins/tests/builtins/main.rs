//! Tests of what holds for every type of component.

mod catalog;
mod nifi;
mod page;
mod reference;
#[path = "../../../../tests/systems/mod.rs"]
mod systems;

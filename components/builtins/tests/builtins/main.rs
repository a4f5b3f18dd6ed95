//! Tests of what holds for every type of component.

mod catalog;
#[path = "../../../../tests/layout/mod.rs"]
mod layout;
mod nifi;
mod page;
mod reference;
#[path = "../../../../tests/systems/mod.rs"]
mod systems;

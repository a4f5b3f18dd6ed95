//! Tests of what holds for every type of component.

mod catalog;
mod page;
mod reference;
mod systems;

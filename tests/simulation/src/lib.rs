//! Runs random flows on a simulated disk, cuts the power at every write, and checks what is left
//! against a plain model.
//!
//! The store and the transactions are the real ones. One thread drives them, with a clock of its
//! own, so a seed always gives the same run.

mod check;
mod model;
mod steps;
mod world;

pub use world::{Summary, simulate};

//! Runs random flows on a simulated disk, cuts the power at every write, and checks what is left.
//!
//! One thread drives each run, with a clock of its own, so a seed always gives the same run.

pub mod engine;
pub mod store;
mod tiny_store;
mod verdict;

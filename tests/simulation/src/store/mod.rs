//! The store alone, under toy steps in random graphs, on a disk that also fails and fills up. What a power cut leaves must be
//! exactly what a plain model had at one commit.

mod check;
mod model;
mod steps;
mod world;

pub use world::{Summary, simulate};

//! The quick set of the crash simulation. `cargo xtask soak` runs the long one.

mod engine;
mod store;

//! Small helpers that several families of components use.

mod charset;
mod condition;
pub mod log_lines;
pub mod streams;
mod watched;

pub use charset::{Charset, InvalidBytes, TextDecoder};
pub use condition::holds;
pub use watched::{Watch, Watched};

//! Small helpers that several families of components use.

mod charset;
mod condition;
pub mod streams;

pub use charset::Charset;
pub use condition::holds;

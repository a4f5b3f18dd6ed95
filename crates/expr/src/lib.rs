//! NiFi's expression language, and the Java conventions under it that processors share: regular
//! expressions, date patterns, number formats and JsonPath.
//!
//! An [`Expression`] is compiled once and sees nothing but the [`Attributes`] it is given.

mod attributes;
mod check;
pub mod codec;
pub mod date;
mod error;
mod eval;
mod expression;
mod functions;
mod invalid_number;
pub mod json_path;
pub mod number;
mod parser;
pub mod regex;
mod tree;
mod value;

pub use attributes::{Attributes, HEADER_NAMES};
pub use error::{EvalError, ParseError};
pub use expression::Expression;
pub use functions::{FunctionDoc, functions};
pub use invalid_number::InvalidNumber;
pub use regex::{Captures, Interruptible, Regex, RegexError, Replacement};

/// How deep `${…}` may nest, and the filters of a JsonPath.
pub const MAX_NESTING: usize = 32;

/// The size of a result, and of each value on the way to it.
pub const MAX_RESULT_BYTES: usize = 64 << 20;

/// The function calls and selected values in one evaluation.
pub const MAX_STEPS: usize = 5_000_000;

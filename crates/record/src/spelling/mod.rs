//! Numbers and times as text formats spell them.

pub(crate) mod iso;
pub(crate) mod number;
pub mod written_date;

pub use number::{Decimals, NumberStyle};

//! The values that the flow document and the store both need, so that neither depends on the other.
//!
//! Crates above the flow take these names from `leat-flow`, which exports them all.

mod glob;
mod load;
mod secrets;
mod storage;
mod suggest;
mod units;

pub use glob::matches_glob;
pub use load::Load;
pub use secrets::{DOTS, MIN_SECRET_BYTES, Mask, Secrets, SensitiveNames};
pub use storage::StorageSettings;
pub use suggest::{did_you_mean, nearest};
pub use units::{DataSize, TimeSpan, UnitError};

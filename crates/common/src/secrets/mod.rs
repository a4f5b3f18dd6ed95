//! What must not be shown: the values of secret parameters and of sensitive attributes.
//!
//! A FlowFile keeps its real attributes. They are masked on their way to a person, so a step pays nothing
//! for it, a replay has the real value, and a new mark also covers the events that are already stored.

mod fields;
mod mask;
mod names;

pub use mask::{DOTS, MIN_SECRET_BYTES, Mask};
pub use names::SensitiveNames;

/// Holds the values of secrets, so it is neither serialised nor printed. The default knows the usual names.
#[derive(Clone, Default, PartialEq)]
pub struct Secrets {
    /// Of the secret parameters, in every spelling.
    pub values: Vec<String>,
    pub names: SensitiveNames,
}

impl Secrets {
    /// One that knows no FlowFile yet.
    pub fn mask(&self) -> Mask {
        Mask::new(self)
    }
}

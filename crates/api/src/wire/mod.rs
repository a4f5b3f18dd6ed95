//! Every request, reply and live event. `ui/src/generated` is made from these types.

mod data;
mod flow;
mod home;
mod live;
mod preview;
mod provenance;

pub use data::*;
pub use flow::*;
pub use home::*;
pub use live::*;
pub use preview::*;
pub use provenance::*;

//! Why the engine refused a request. Each message is ready to show.

use leat_flow::{Load, QueueRef};
use leat_store::StoreError;

pub type Result<T, E = EngineError> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum EngineError {
    #[error("{}", describe_orphans(.0))]
    WouldOrphan(Vec<(QueueRef, Load)>),
    /// The request names something that is not there, or cannot be understood.
    #[error("{0}")]
    BadRequest(String),
    #[error("`{0}` is still finishing its work. Wait for it, or terminate it, and try again.")]
    Busy(String),
    #[error("What this replay would do has changed since it was shown, so nothing was replayed. Ask for it again.")]
    ReplayChanged,
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("Leat could not start a thread: {0}")]
    Thread(String),
}

impl EngineError {
    pub(crate) fn no_processor(id: &str) -> Self {
        Self::BadRequest(format!("There is no processor `{id}`."))
    }
}

fn describe_orphans(orphans: &[(QueueRef, Load)]) -> String {
    let places: Vec<_> = orphans.iter().map(|(queue, load)| format!("{} in {queue}", load.flowfiles)).collect();
    format!("The change would leave FlowFiles with nowhere to go: {}. Move or drop them first.", places.join(", "))
}

//! Mistakes that the engine makes on request, so that the simulation can show that it would notice them. No program asks.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlantedFault {
    /// A processor with side effects is handed input that a power cut could still undo.
    InputNotSynced,
    AcknowledgedBeforeSync,
    /// The scheduler does not hear of commits, and so wakes nobody for them.
    LostWakeUp,
    /// A run takes and sends as if its outputs had no limit.
    RoomIgnored,
    InputReversed,
}

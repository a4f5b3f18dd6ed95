//! What each node tells the others of itself, which also shows that it is well.

use leat_flow::{FlowStatus, Load};
use serde::{Deserialize, Serialize};

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Heartbeat {
    pub status: FlowStatus,
    pub holds: Load,
    pub is_emptied: bool,
    pub is_in_touch: bool,
    pub revision: Option<i32>,
    pub problems: usize,
}

//! What a flow's queues and state are called in the store. These names are part of the disk format.

use leat_flow::QueueRef;
use leat_store::{QueueName, Scope};

/// All processors' scopes begin with it.
pub const PROCESSOR_STATE: &str = "processor/";

/// When each source last saw nothing left, by its id.
pub const CAUGHT_UP: &str = "caught-up";

/// The table of shared state in which signals wait for Wait, and the signal that tells of a change to it.
pub const SIGNALS: &str = "signals";

/// Is raised when a reference has lost its last FlowFile.
pub const REFERENCE_ENDED: &str = "reference ended";

pub fn connection(id: &str) -> QueueName {
    format!("connection/{}", escape(id)).into()
}

pub fn parked(processor: &str) -> QueueName {
    format!("parked/{}", escape(processor)).into()
}

/// Parked FlowFiles on their way back into the processor.
pub fn again(processor: &str) -> QueueName {
    format!("again/{}", escape(processor)).into()
}

/// The key of a hold follows it.
pub fn held_prefix(processor: &str) -> String {
    format!("held/{}/", escape(processor))
}

/// With the type, so that a processor of another type never finds state that it cannot read.
pub fn state(processor: &str, type_name: &str) -> Scope {
    format!("{}{type_name}", state_prefix(processor)).into()
}

/// All of one processor's scopes begin with it.
pub fn state_prefix(processor: &str) -> String {
    format!("{PROCESSOR_STATE}{}/", escape(processor))
}

/// A source's state is one of its own for each thing that it reads.
pub fn position(state: &Scope, reads: &[(String, String)]) -> Scope {
    if reads.is_empty() {
        return state.clone();
    }
    let text: String = reads.iter().map(|(label, value)| format!("{label} {} {value}\n", value.len())).collect();
    let digest = leat_expr::codec::hash("SHA-256", text.as_bytes()).expect("SHA-256 is a known algorithm");
    format!("{state}@{}", &digest[..32]).into()
}

/// The id of the processor whose scope that is.
pub fn state_owner(scope: &str) -> Option<String> {
    scope.strip_prefix(PROCESSOR_STATE)?.split('/').next().map(unescape)
}

pub fn member_state(group: &Scope, member: &str) -> Scope {
    format!("{group}/{}", escape(member)).into()
}

pub fn shared_state(table: &str) -> Scope {
    format!("shared/{table}").into()
}

/// In a cluster, FlowFiles that are bound for a queue on some node pass through these in turn. The
/// name of that queue follows, and after the last two the name of the node.
pub const UNSORTED: &str = "unsorted/";
pub const WAITING: &str = "waiting/";
pub const SENDING: &str = "sending/";
pub const IN_TRANSIT: [&str; 3] = [UNSORTED, WAITING, SENDING];

/// What users know a queue as.
pub fn owner(queue: &str) -> Option<QueueRef> {
    let mut parts = IN_TRANSIT.iter().find_map(|stage| queue.strip_prefix(stage)).unwrap_or(queue).split('/');
    let (kind, id) = (parts.next()?, unescape(parts.next()?));
    match kind {
        "connection" => Some(QueueRef::Connection(id)),
        "parked" => Some(QueueRef::Parked(id)),
        "held" | "again" => Some(QueueRef::Held(id)),
        _ => None,
    }
}

fn escape(id: &str) -> String {
    id.replace('%', "%25").replace('/', "%2F")
}

fn unescape(id: &str) -> String {
    id.replace("%2F", "/").replace("%25", "%")
}

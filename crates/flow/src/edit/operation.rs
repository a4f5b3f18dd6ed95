//! The changes that can be made to a flow.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::Position;

/// Where `id` is optional, a readable unique one is made if it is left out. `group` is the group
/// that holds the new node; left out, the top level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(tag = "op", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Edit {
    /// Also for ports and funnels.
    AddProcessor {
        #[serde(rename = "type")]
        type_name: String,
        #[ts(optional)]
        id: Option<String>,
        #[ts(optional)]
        group: Option<String>,
        #[ts(optional)]
        at: Option<Position>,
    },
    AddService {
        #[serde(rename = "type")]
        type_name: String,
        #[ts(optional)]
        id: Option<String>,
        /// The path of a property to set to the new service.
        #[ts(optional)]
        used_by: Option<Vec<String>>,
    },
    /// Adds a sink to a sink group.
    AddMember {
        processor: String,
        #[serde(rename = "type")]
        type_name: String,
        #[ts(optional)]
        id: Option<String>,
    },
    AddGroup {
        #[ts(optional)]
        id: Option<String>,
        #[ts(optional)]
        group: Option<String>,
        #[ts(optional)]
        at: Option<Position>,
    },
    AddNote {
        text: String,
        #[ts(optional)]
        id: Option<String>,
        #[ts(optional)]
        group: Option<String>,
        #[ts(optional)]
        at: Option<Position>,
    },
    /// Sets any key of the file, such as `["processors", "put", "properties", "directory"]`,
    /// `["parameters", "inbox"]` or `["storage", "min_free"]`. `null` unsets it.
    Set {
        path: Vec<String>,
        value: Value,
    },
    /// Removes any key: also a service, a member, a parameter or a parameter set.
    Unset {
        path: Vec<String>,
    },
    /// Renames the last key of a path in place. The wires of a dynamic property's relationship and
    /// the uses of a parameter follow it.
    RenameKey {
        path: Vec<String>,
        to: String,
    },
    Move {
        positions: IndexMap<String, Position>,
    },
    /// A group stands for all the processors in it.
    SetDisabled {
        nodes: Vec<String>,
        disabled: bool,
    },
    /// Takes `on` out of the source's `terminate`. An end that is a group gets a new port there.
    Connect {
        from: String,
        on: Vec<String>,
        to: String,
        #[ts(optional)]
        id: Option<String>,
    },
    /// Moves the ends of a wire, which keeps its queue.
    Repoint {
        connection: String,
        #[ts(optional)]
        from: Option<String>,
        #[ts(optional)]
        on: Option<Vec<String>>,
        #[ts(optional)]
        to: Option<String>,
    },
    /// The wire, with its queue, now ends at `node`, and a new one leads on from there. Without
    /// `on`, the new wire takes the node's main relationship.
    Splice {
        connection: String,
        node: String,
        #[ts(optional)]
        on: Option<Vec<String>>,
    },
    /// Removes nodes with their wires, and groups with all that is in them.
    Remove {
        nodes: Vec<String>,
        connections: Vec<String>,
        /// Leads the wires into each processor on to where its main output went.
        #[ts(optional)]
        reconnect: Option<bool>,
    },
    /// Copies nodes and the wires between them, a little aside.
    Duplicate {
        nodes: Vec<String>,
    },
    /// Adds flow-file text. Ids that are taken are replaced. `at` is the top left of what is added.
    Paste {
        text: String,
        #[ts(optional)]
        group: Option<String>,
        #[ts(optional)]
        at: Option<Position>,
    },
    /// Puts nodes into a new group, with a port for each wire that crosses its edge. Every queue
    /// keeps its id, its data and its destination.
    Group {
        nodes: Vec<String>,
        #[ts(optional)]
        id: Option<String>,
        #[ts(optional)]
        name: Option<String>,
    },
    Ungroup {
        group: String,
    },
}

/// The ids of what a list of edits added, in the order in which it was added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
pub struct Created {
    pub nodes: Vec<String>,
    pub connections: Vec<String>,
    pub services: Vec<String>,
    pub members: Vec<String>,
}

impl Edit {
    /// What follows "Undo" in a menu.
    pub fn label(&self) -> String {
        let key = |path: &[String]| path.last().map(|key| key.replace('_', " ")).unwrap_or_default();
        match self {
            Self::AddProcessor { type_name, .. }
            | Self::AddService { type_name, .. }
            | Self::AddMember { type_name, .. } => format!("Add {type_name}"),
            Self::AddGroup { .. } => "Add group".into(),
            Self::AddNote { .. } => "Add note".into(),
            Self::Set { path, .. } => format!("Change {}", key(path)),
            Self::Unset { path } => format!("Remove {}", key(path)),
            Self::RenameKey { path, .. } => format!("Rename {}", key(path)),
            Self::Move { .. } => "Move".into(),
            Self::SetDisabled { disabled: true, .. } => "Disable".into(),
            Self::SetDisabled { disabled: false, .. } => "Enable".into(),
            Self::Connect { .. } => "Connect".into(),
            Self::Repoint { .. } => "Change connection".into(),
            Self::Splice { .. } => "Insert into connection".into(),
            Self::Remove { .. } => "Delete".into(),
            Self::Duplicate { .. } => "Duplicate".into(),
            Self::Paste { .. } => "Paste".into(),
            Self::Group { .. } => "Group".into(),
            Self::Ungroup { .. } => "Ungroup".into(),
        }
    }
}

//! What an import tells its user.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
pub struct ImportReport {
    /// As NiFi counts them: with placeholders, and without ports and funnels.
    pub processors: u32,
    pub connections: u32,
    /// The ids of the processors and services that stand in for what Leat lacks.
    pub placeholders: Vec<String>,
    /// What needs doing comes first.
    pub notes: Vec<ImportNote>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
pub struct ImportNote {
    pub kind: ImportNoteKind,
    /// The keys that lead to the place in the flow file. Empty for the flow as a whole.
    pub path: Vec<String>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ImportNoteKind {
    Placeholder,
    /// A setting that cannot be honoured, which makes its component invalid.
    Unsupported,
    /// A secret to fill in.
    Secret,
    /// Something that the flow needs and the file does not hold.
    Missing,
    /// A program that the flow would run.
    Command,
    /// A host, port or folder that the flow would use.
    Address,
    /// It works otherwise than in NiFi.
    Changed,
    /// A setting that has no bearing on results.
    LeftOut,
}

impl ImportNoteKind {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Placeholder => "Placeholders to replace",
            Self::Unsupported => "Settings that cannot be honoured",
            Self::Secret => "Secrets to fill in",
            Self::Missing => "Not in the file",
            Self::Command => "Commands that it would run",
            Self::Address => "Addresses and folders that it would use",
            Self::Changed => "What works differently",
            Self::LeftOut => "Left out, with no bearing on results",
        }
    }
}

impl ImportReport {
    pub(crate) fn note(&mut self, kind: ImportNoteKind, path: &[&str], message: impl Into<String>) {
        let path = path.iter().map(|key| key.to_string()).collect();
        self.notes.push(ImportNote { kind, path, message: message.into() });
    }
}

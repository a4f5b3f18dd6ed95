//! What WebHDFS tells of a file or a folder.

use leat_file_store::tree::{self, Entry, Kind, present};
use leat_file_store::{Stat, format_permissions};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Listed {
    pub file_statuses: Statuses<Vec<Status>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Statuses<T> {
    pub file_status: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    #[serde(default)]
    path_suffix: String,
    #[serde(rename = "type")]
    kind: String,
    length: u64,
    modification_time: i64,
    owner: Option<String>,
    group: Option<String>,
    permission: Option<String>,
    replication: Option<u32>,
}

impl Status {
    /// `None` for a folder.
    pub fn stat(&self) -> Option<Stat> {
        let mode = self.permission.as_ref().and_then(|octal| u32::from_str_radix(octal, 8).ok());
        let attributes = present([
            ("hdfs.owner", self.owner.clone()),
            ("hdfs.group", self.group.clone()),
            ("hdfs.permissions", mode.map(format_permissions)),
            ("hdfs.replication", self.replication.map(|count| count.to_string())),
        ]);
        (self.kind == "FILE").then(|| tree::stat(self.length, self.modification_time, attributes))
    }

    /// `None` for what `hdfs dfs -put` or a job is still writing, and will rename when it is whole.
    pub fn into_entry(self) -> Option<Entry> {
        let kind = match self.stat() {
            Some(_) if self.path_suffix.ends_with("._COPYING_") => return None,
            Some(stat) => Kind::File(stat),
            None if self.path_suffix == "_temporary" => return None,
            None => Kind::Folder,
        };
        Some((self.path_suffix, kind))
    }
}

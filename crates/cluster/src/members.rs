//! Who belongs to the cluster, who is there, and who holds the two roles.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::zookeeper::{Result, ZooKeeper, unreadable};

// ZooKeeper keeps these from one version of Leat to the next.
pub const NODES: &str = "/roll/nodes";
pub const MEMBERS: &str = "/roll/members";
pub const PRIMARY: &str = "/roll/primary";

#[derive(Clone, Default, PartialEq)]
pub struct Members {
    pub nodes: BTreeMap<String, Node>,
    /// The oldest first.
    pub present: Vec<Member>,
    /// The session that was appointed last, and the number of its term.
    pub appointed: (i64, i32),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub address: String,
    pub is_emptying: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub address: String,
    /// Of its data folder.
    pub store: u64,
    pub key: String,
    pub proof: String,
    /// It is emptying, and its processors have stopped.
    pub is_resting: bool,
    #[serde(skip)]
    pub session: i64,
}

impl Members {
    pub async fn read(zookeeper: &ZooKeeper) -> Result<Self> {
        let (appointed, term) = zookeeper.client.get_data(PRIMARY).await?;
        let appointed = (String::from_utf8_lossy(&appointed).parse().unwrap_or(0), term.version);
        let mut members = Self { appointed, ..Self::default() };
        let mut present = zookeeper.children(MEMBERS).await?;
        present.sort_by_key(|(_, _, stat)| stat.czxid);
        for (_, data, stat) in present {
            members
                .present
                .push(Member { session: stat.ephemeral_owner, ..serde_json::from_slice(&data).map_err(unreadable)? });
        }
        for (name, data, _) in zookeeper.children(NODES).await? {
            members.nodes.insert(name, serde_json::from_slice(&data).map_err(unreadable)?);
        }
        Ok(members)
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.present.iter().find(|member| member.name == name)
    }

    pub fn coordinator(&self) -> Option<&Member> {
        self.present.first()
    }

    pub fn primary(&self) -> Option<&Member> {
        self.present.iter().find(|member| member.session == self.appointed.0 && !member.is_resting)
    }

    pub fn is_emptying(&self, name: &str) -> bool {
        self.nodes.get(name).is_none_or(|node| node.is_emptying)
    }

    /// The coordinator comes last, so that the loss of one node costs one role.
    pub fn next_primary(&self) -> Option<&Member> {
        let mut members = self.present.iter().skip(1).chain(self.coordinator());
        members.find(|member| !member.is_resting && !self.is_emptying(&member.name))
    }
}

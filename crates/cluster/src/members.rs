//! Who belongs to the cluster, who is there, and who holds the two roles.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::keeper::{Keeper, Result, unreadable};

pub const NODES: &str = "/roll/nodes";
pub const MEMBERS: &str = "/roll/members";
pub const PRIMARY: &str = "/roll/primary";

#[derive(Clone, Default, PartialEq)]
pub struct Roll {
    pub nodes: BTreeMap<String, Node>,
    /// The oldest first.
    pub members: Vec<Member>,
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

impl Roll {
    pub async fn read(keeper: &Keeper) -> Result<Self> {
        let (appointed, term) = keeper.0.get_data(PRIMARY).await?;
        let appointed = (String::from_utf8_lossy(&appointed).parse().unwrap_or(0), term.version);
        let (mut roll, mut members) = (Self { appointed, ..Self::default() }, keeper.children(MEMBERS).await?);
        members.sort_by_key(|(_, _, stat)| stat.czxid);
        for (_, data, stat) in members {
            roll.members
                .push(Member { session: stat.ephemeral_owner, ..serde_json::from_slice(&data).map_err(unreadable)? });
        }
        for (name, data, _) in keeper.children(NODES).await? {
            roll.nodes.insert(name, serde_json::from_slice(&data).map_err(unreadable)?);
        }
        Ok(roll)
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }

    pub fn coordinator(&self) -> Option<&Member> {
        self.members.first()
    }

    pub fn primary(&self) -> Option<&Member> {
        self.members.iter().find(|member| member.session == self.appointed.0 && !member.is_resting)
    }

    pub fn is_emptying(&self, name: &str) -> bool {
        self.nodes.get(name).is_none_or(|node| node.is_emptying)
    }

    /// The coordinator comes last, so that the loss of one node costs one role.
    pub fn next_primary(&self) -> Option<&Member> {
        let mut members = self.members.iter().skip(1).chain(self.coordinator());
        members.find(|member| !member.is_resting && !self.is_emptying(&member.name))
    }
}

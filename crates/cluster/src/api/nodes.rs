//! Each node's own API, by name.
//!
//! Tickets, event ids and content handles mean something on one node only, so the cluster's API has them as `NODE~ID`.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::{BoxFuture, join_all};
use leat_app::{ApiError, ErrorCode, FlowApi, Reply};
use leat_http::RemoteFlow;

use crate::membership::Membership;
use crate::peers::Peers;

pub struct Nodes {
    own_name: String,
    local: Arc<dyn FlowApi>,
    membership: Arc<Membership>,
    peers: Arc<Peers>,
}

impl Nodes {
    pub fn new(own_name: &str, local: Arc<dyn FlowApi>, membership: Arc<Membership>, peers: Arc<Peers>) -> Self {
        Self { own_name: own_name.into(), local, membership, peers }
    }

    pub fn own_name(&self) -> &str {
        &self.own_name
    }

    pub fn local(&self) -> &dyn FlowApi {
        &*self.local
    }

    pub fn get(&self, name: &str) -> Reply<Arc<dyn FlowApi>> {
        if name == self.own_name {
            return Ok(self.local.clone());
        }
        let peer = self.peers.get(name);
        let peer =
            peer.ok_or_else(|| ApiError::new(ErrorCode::NotFound, format!("The cluster has no node `{name}`.")))?;
        Ok(Arc::new(RemoteFlow::new(peer)))
    }

    /// This node, if no other is named.
    pub fn get_or_local(&self, name: Option<String>) -> Reply<Arc<dyn FlowApi>> {
        self.get(name.as_deref().unwrap_or(&self.own_name))
    }

    /// This one and those that answer, in the order of their names.
    pub fn answering(&self) -> Vec<String> {
        let mut names: Vec<_> = self.peers.answering().iter().map(|peer| peer.name().to_owned()).collect();
        names.push(self.own_name.clone());
        names.sort();
        names
    }

    /// With those that do not answer.
    pub fn count(&self) -> usize {
        self.peers.all().len() + 1
    }

    pub fn primary(&self) -> Option<String> {
        self.membership.members().primary().map(|member| member.name.clone())
    }

    /// The id of the data folder of each node that is there now.
    pub fn stores(&self) -> BTreeMap<String, u64> {
        self.membership.members().present.iter().map(|member| (member.name.clone(), member.store)).collect()
    }

    /// Asks those that answer, all at once. Each finishes, also if another fails.
    pub async fn ask_all<T>(
        &self,
        ask: impl for<'a> Fn(&'a dyn FlowApi) -> BoxFuture<'a, Reply<T>>,
    ) -> Reply<BTreeMap<String, T>> {
        let mut calls = Vec::new();
        for name in self.answering() {
            let ask = &ask;
            calls.push(async move {
                let reply = ask(&*self.get(&name)?).await?;
                Ok((name, reply))
            });
        }
        join_all(calls).await.into_iter().collect()
    }
}

/// Makes `NODE~ID` of an id.
pub fn qualify(node: &str, id: &mut String) {
    id.insert_str(0, &format!("{node}~"));
}

/// Takes the node off `NODE~ID`, and gives it.
pub fn take_node(id: &mut String) -> Option<String> {
    let (node, rest) = id.split_once('~')?;
    let node = node.to_owned();
    *id = rest.to_owned();
    Some(node)
}

/// Reads a list of `NODE~ID` with commas between them.
pub fn ids_by_node(list: &str) -> Vec<(String, Option<String>)> {
    let pairs = list.split(',').filter_map(|part| part.split_once('~'));
    pairs.map(|(node, id)| (node.into(), Some(id.into()))).collect()
}

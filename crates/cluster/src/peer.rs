//! Another node, as this one calls it.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, HeaderValue, Method};
use axum::response::Response;
use leat_app::{ApiError, Caller, ErrorCode, Remote, read_reply};
use leat_http::fingerprint;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use crate::Cluster;
use crate::heartbeat::Heartbeat;
use crate::roll::{Member, Roll};

pub const PROOF: &str = "leat-proof";
pub const CALLER: &str = "leat-caller";

/// Stands for one run of that node's process.
pub struct Peer {
    pub name: String,
    /// `None` for a node that has not been there since this one started.
    way: Option<(Member, Result<Remote, ApiError>)>,
    /// The last, with when it came.
    pub heard: Mutex<Option<(Arc<Heartbeat>, i64)>>,
    pub answers: watch::Sender<bool>,
}

impl Cluster {
    pub(crate) fn peers(&self) -> Vec<Arc<Peer>> {
        self.peers.lock().values().cloned().collect()
    }

    /// One that ZooKeeper has lost is still called, since it may only be cut off from there.
    pub(crate) fn meet(&self, roll: &Roll) {
        let mut peers = self.peers.lock();
        peers.retain(|name, _| roll.nodes.contains_key(name));
        for name in roll.nodes.keys().filter(|name| **name != self.settings.node) {
            let (member, known) = (roll.member(name), peers.get(name));
            let key_of = |peer: &Peer| peer.way.as_ref().map(|(member, _)| member.key.clone());
            if known.is_none_or(|known| member.is_some_and(|member| Some(&member.key) != key_of(known).as_ref())) {
                let remote =
                    |member: &Member| Remote::new(&member.address, &member.key, self.settings.authorities.as_deref());
                let way = member.map(|member| (member.clone(), remote(member)));
                let peer = Peer { name: name.clone(), way, heard: None.into(), answers: watch::Sender::new(false) };
                peers.insert(name.clone(), peer.into()).into_iter().for_each(|old| _ = old.answers.send_replace(false));
            }
        }
    }
}

impl Peer {
    /// `None` while it does not answer.
    pub fn heartbeat(&self) -> Option<Arc<Heartbeat>> {
        self.heard.lock().as_ref().filter(|_| *self.answers.borrow()).map(|(heartbeat, _)| heartbeat.clone())
    }

    pub fn unreachable(&self, why: &str) -> ApiError {
        ApiError::new(ErrorCode::Unreachable, format!("The node `{}` {why}.", self.name))
    }

    /// Gives up when the node's heartbeat does, however long the call itself may take.
    pub async fn send(
        &self,
        method: Method,
        path: &str,
        caller: Option<&Caller>,
        body: Body,
    ) -> Result<Response, ApiError> {
        let mut answers = self.answers.subscribe();
        tokio::select! {
            reply = self.send_regardless(method, path, caller, body) => reply,
            _ = answers.wait_for(|answers| !answers) => Err(self.unreachable("does not answer")),
        }
    }

    pub async fn send_regardless(
        &self,
        method: Method,
        path: &str,
        caller: Option<&Caller>,
        body: Body,
    ) -> Result<Response, ApiError> {
        let (member, remote) = self.way.as_ref().ok_or_else(|| self.unreachable("is missing"))?;
        let mut headers = HeaderMap::new();
        if let Some(caller) = caller.and_then(|caller| HeaderValue::try_from(serde_json::to_string(caller).ok()?).ok())
        {
            headers.insert(CALLER, caller);
        }
        let reply = remote.clone()?.send(method, &format!("/node{path}"), headers, body).await?;
        let proof = reply.headers().get(PROOF).and_then(|proof| proof.to_str().ok());
        let is_that_node = proof.map(fingerprint) == Some(fingerprint(&member.proof));
        if is_that_node {
            Ok(reply)
        } else {
            Err(self.unreachable(&format!("is not what answers at {}", member.address)))
        }
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
        patience: Duration,
    ) -> Result<T, ApiError> {
        let body = serde_json::to_vec(body).map_err(ApiError::failed)?.into();
        let call = async { read_reply(self.send_regardless(Method::POST, path, None, body).await?).await };
        tokio::time::timeout(patience, call).await.map_err(|_| self.unreachable("does not answer"))?
    }
}

//! Another node, as this one calls it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, HeaderValue, Method};
use axum::response::Response;
use leat_app::{ApiError, Caller, ErrorCode, Reply, now_ms};
use leat_http::{Client, Transport, fingerprint, read_reply};
use leat_sdk::async_trait;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use crate::heartbeat::Heartbeat;
use crate::members::Member;

pub const PROOF: &str = "leat-proof";
pub const CALLER: &str = "leat-caller";

/// Stands for one run of that node's process.
pub struct Peer {
    name: String,
    /// `None` for a node that has not been there since this one started.
    endpoint: Option<(Member, Reply<Client>)>,
    /// The last, with when it came.
    heard: Mutex<Option<(Arc<Heartbeat>, i64)>>,
    answers: watch::Sender<bool>,
}

impl Peer {
    pub fn new(name: &str, member: Option<&Member>, authorities: Option<&Path>) -> Self {
        let endpoint = member.map(|member| (member.clone(), Client::new(&member.address, &member.key, authorities)));
        Self { name: name.into(), endpoint, heard: None.into(), answers: watch::Sender::new(false) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it stands for this run of the node.
    pub fn is(&self, member: &Member) -> bool {
        self.endpoint.as_ref().is_some_and(|(own, _)| own.key == member.key)
    }

    pub fn answers(&self) -> bool {
        *self.answers.borrow()
    }

    /// `None` while it does not answer.
    pub fn heartbeat(&self) -> Option<Arc<Heartbeat>> {
        self.last_heard().filter(|_| self.answers()).map(|(heartbeat, _)| heartbeat)
    }

    pub fn last_heard(&self) -> Option<(Arc<Heartbeat>, i64)> {
        self.heard.lock().clone()
    }

    /// `None` if none came, which ends the calls that are under way. Says whether it has begun or ceased to answer.
    pub fn note_heartbeat(&self, heartbeat: Option<Heartbeat>) -> bool {
        let answers = heartbeat.is_some();
        if let Some(heartbeat) = heartbeat {
            *self.heard.lock() = Some((heartbeat.into(), now_ms()));
        }
        self.answers.send_if_modified(|known| std::mem::replace(known, answers) != answers)
    }

    /// It tries also while the node does not answer.
    pub async fn call<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
        timeout: Duration,
    ) -> Result<T, ApiError> {
        let body = serde_json::to_vec(body).map_err(ApiError::failed)?.into();
        let call = async { read_reply(self.send_regardless(Method::POST, path, body).await?).await };
        tokio::time::timeout(timeout, call).await.map_err(|_| self.unreachable("does not answer"))?
    }

    async fn send_regardless(&self, method: Method, path: &str, body: Body) -> Result<Response, ApiError> {
        let (member, client) = self.endpoint.as_ref().ok_or_else(|| self.unreachable("is missing"))?;
        let mut headers = HeaderMap::new();
        if let Some(caller) =
            Caller::current().and_then(|caller| HeaderValue::try_from(serde_json::to_string(&caller).ok()?).ok())
        {
            headers.insert(CALLER, caller);
        }
        let reply = client.clone()?.send_with(method, &format!("/node{path}"), headers, body).await?;
        let proof = reply.headers().get(PROOF).and_then(|proof| proof.to_str().ok());
        let is_that_node = proof.map(fingerprint) == Some(fingerprint(&member.proof));
        if is_that_node {
            Ok(reply)
        } else {
            Err(self.unreachable(&format!("is not what answers at {}", member.address)))
        }
    }

    fn unreachable(&self, why: &str) -> ApiError {
        ApiError::new(ErrorCode::Unreachable, format!("The node `{}` {why}.", self.name))
    }
}

#[async_trait]
impl Transport for Peer {
    fn address(&self) -> &str {
        self.endpoint.as_ref().map_or(&self.name, |(member, _)| &member.address)
    }

    /// Gives up when the node's heartbeat does, however long the call itself may take.
    async fn send(&self, method: Method, path: &str, body: Body) -> Result<Response, ApiError> {
        let mut answers = self.answers.subscribe();
        tokio::select! {
            reply = self.send_regardless(method, path, body) => reply,
            _ = answers.wait_for(|answers| !answers) => Err(self.unreachable("does not answer")),
        }
    }
}

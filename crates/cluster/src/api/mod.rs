//! The API of the whole cluster, made of calls to each node's own.
//!
//! Tickets, event ids and content handles mean something on one node only, so here they are `NODE~ID`.

mod family;
mod lineage;
mod provenance;
mod queues;
mod replay;

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{Method, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::future::join_all;
use indexmap::IndexMap;
use leat_app::{ApiError, AuditEntry, Caller, ErrorCode, MAX_REQUEST_BYTES, Peers, read_reply};
use leat_flow::BacklogReport;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tower::ServiceExt;

use crate::{Cluster, merge};

const DRAIN_PAUSE: Duration = Duration::from_millis(250);
/// Data that is between two nodes shows no progress.
const DRAIN_PATIENCE: Duration = Duration::from_secs(30);

type Reply = Result<Response, ApiError>;

/// A request, in a form that can be changed and made several times.
#[derive(Clone)]
struct Call {
    cluster: Arc<Cluster>,
    caller: Caller,
    path: String,
    query: IndexMap<String, String>,
    /// Set for a `POST`.
    body: Option<Value>,
}

impl Cluster {
    /// In place of the node's own API.
    pub fn api(self: &Arc<Self>) -> Router {
        let routes = Router::new()
            .route("/control", post(control))
            .route("/backlog", post(backlog))
            .route("/audit", get(audit))
            .route("/state", get(state))
            .route("/state/clear", post(everywhere))
            .route("/bulletins/clear", post(everywhere))
            .route("/secrets", post(everywhere).get(here))
            .merge(queues::routes())
            .merge(provenance::routes());
        Router::new().nest("/api/v1", routes).fallback_service(self.local.clone()).with_state(self.clone())
    }

    pub(crate) async fn drain_everywhere(&self, ids: &[String]) -> Result<(), ApiError> {
        let (engine, mut clean_rounds, mut moved_at) = (self.session.engine(), 0, Instant::now());
        // Twice, since data can reach a node that has just been found empty.
        while clean_rounds < 2 {
            let (peers, taken_before) = (self.peers(), self.taken_by_all().await);
            let theirs = join_all(peers.iter().map(|peer| peer.call::<()>("/drain", &ids, Duration::from_secs(3600))));
            let (own, theirs) = tokio::join!(engine.drain(ids), theirs);
            match theirs.into_iter().chain([own.map_err(ApiError::from)]).find_map(Result::err) {
                None => clean_rounds += 1,
                Some(error) if error.code == ErrorCode::Unreachable => return Err(error),
                Some(error) => {
                    clean_rounds = 0;
                    tokio::time::sleep(DRAIN_PAUSE).await;
                    if self.taken_by_all().await != taken_before {
                        moved_at = Instant::now();
                    } else if moved_at.elapsed() > DRAIN_PATIENCE {
                        return Err(error);
                    }
                }
            }
        }
        Ok(())
    }

    async fn taken_by_all(&self) -> u64 {
        self.refresh().await;
        self.session.status().processors.values().map(|own| own.totals.taken.flowfiles).sum()
    }
}

impl axum::extract::FromRequest<Arc<Cluster>> for Call {
    type Rejection = ApiError;

    async fn from_request(request: Request, cluster: &Arc<Cluster>) -> Result<Self, ApiError> {
        let (parts, body) = request.into_parts();
        let caller = parts.extensions.get::<Caller>().cloned();
        let caller = caller.ok_or_else(|| ApiError::new(ErrorCode::Unauthorized, "A token is needed."))?;
        let query = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes()).into_owned().collect();
        let bytes = to_bytes(body, MAX_REQUEST_BYTES).await.map_err(|_| ApiError::too_large())?;
        let body = (parts.method == Method::POST).then(|| serde_json::from_slice::<serde_json::Map<_, _>>(&bytes));
        let body = body.transpose().map_err(|error| ApiError::new(ErrorCode::BadRequest, error))?.map(Value::Object);
        Ok(Self { cluster: cluster.clone(), caller, path: parts.uri.path().into(), query, body })
    }
}

impl Call {
    /// This one and those that answer, by name.
    fn nodes(&self) -> Vec<String> {
        let others = self.cluster.peers().into_iter().filter(|peer| *peer.answers.borrow());
        let mut names: Vec<_> = others.map(|peer| peer.name.clone()).chain([self.cluster.own_name()]).collect();
        names.sort();
        names
    }

    fn field(&self, key: &str) -> Option<&str> {
        self.body.as_ref().map_or(self.query.get(key).map(String::as_str), |body| body[key].as_str())
    }

    fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        match (&mut self.body, value.into()) {
            (Some(body), value) => body[key] = value,
            (None, Value::Null) => _ = self.query.shift_remove(key),
            (None, Value::String(text)) => _ = self.query.insert(key.into(), text),
            (None, other) => _ = self.query.insert(key.into(), other.to_string()),
        }
        self
    }

    /// The node that these fields name, and the call as that node understands it.
    fn addressed(mut self, keys: &[&str]) -> (Option<String>, Self) {
        let mut node = None;
        for key in keys {
            if let Some((name, id)) =
                self.field(key).and_then(|marked| marked.split_once('~')).map(|(a, b)| (a.to_owned(), b.to_owned()))
            {
                (node, self) = (Some(name), self.with(key, id));
            }
        }
        (node, self)
    }

    async fn send(&self, node: &str) -> Reply {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query).finish();
        let (path, method) =
            (format!("/api/v1{}?{query}", self.path), if self.body.is_some() { Method::POST } else { Method::GET });
        let body = self.body.as_ref().map_or_else(Body::empty, |body| body.to_string().into());
        if node == self.cluster.settings.node {
            let request = Request::builder().method(method).uri(path).header(header::CONTENT_TYPE, "application/json");
            let request = request.extension(self.caller.clone()).body(body).map_err(ApiError::failed)?;
            let Ok(reply) = self.cluster.local.clone().oneshot(request).await;
            return Ok(reply);
        }
        let peer = self.cluster.peers.lock().get(node).cloned();
        let peer =
            peer.ok_or_else(|| ApiError::new(ErrorCode::NotFound, format!("The cluster has no node `{node}`.")))?;
        let mut reply = peer.send(method, &path, Some(&self.caller), body).await?;
        reply.headers_mut().remove(crate::peer::PROOF);
        Ok(reply)
    }

    async fn ask<T: DeserializeOwned>(&self, node: &str) -> Result<T, ApiError> {
        read_reply(self.send(node).await?).await
    }

    async fn ask_all<T: DeserializeOwned>(&self) -> Result<Vec<(String, T)>, ApiError> {
        let replies = self.nodes().into_iter().map(async |node| Ok((node.clone(), self.ask(&node).await?)));
        join_all(replies).await.into_iter().collect()
    }

    fn primary_if_shared(&self) -> Option<String> {
        let is_shared = self.cluster.session.engine().status().processors.get(self.field("id")?)?.shares_source;
        self.cluster.roll.borrow().primary().filter(|_| is_shared).map(|member| member.name.clone())
    }
}

fn mark(node: &str, id: &mut String) {
    id.insert_str(0, &format!("{node}~"));
}

async fn here(call: Call) -> Reply {
    call.send(&call.cluster.settings.node).await
}

/// Gives this node's answer.
async fn everywhere(State(cluster): State<Arc<Cluster>>, call: Call) -> Reply {
    let replies = call.ask_all::<Value>().await?;
    Ok(Json(replies.into_iter().find(|(node, _)| *node == cluster.settings.node).map(|(_, reply)| reply))
        .into_response())
}

/// A start or a stop reaches the others through ZooKeeper.
async fn control(cluster: State<Arc<Cluster>>, call: Call) -> Reply {
    match call.field("action") {
        Some("terminate" | "run-once") => everywhere(cluster, call).await,
        _ => here(call).await,
    }
}

async fn state(call: Call) -> Reply {
    call.send(&call.primary_if_shared().unwrap_or_else(|| call.cluster.own_name())).await
}

async fn backlog(call: Call) -> Reply {
    if let Some(primary) = call.primary_if_shared() {
        return call.send(&primary).await;
    }
    let replies = call.ask_all::<BacklogReport>().await?;
    let reports: Vec<_> = replies.iter().map(|(node, report)| (node.as_str(), report)).collect();
    let missing = (call.cluster.peers().len() + 1).saturating_sub(reports.len());
    Ok(Json(merge::backlog(&reports, missing)).into_response())
}

async fn audit(call: Call) -> Reply {
    let mut entries: Vec<AuditEntry> = call.ask_all::<Vec<_>>().await?.into_iter().flat_map(|(_, own)| own).collect();
    entries.sort_by_key(|entry| entry.time);
    Ok(Json(entries).into_response())
}

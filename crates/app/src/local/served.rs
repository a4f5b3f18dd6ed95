//! What a server adds: who is calling, live events as a stream, deploying, and the nodes of a cluster.

use std::sync::{Arc, LazyLock};

use axum::Json;
use axum::extract::State;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use schemars::SchemaGenerator;
use serde_json::{Value, json};

use super::Access::{Operate, Watch};
use super::table::Described;
use super::{Body, Open, Reply, Routes};
use crate::{
    ApiError, App, Caller, CompareRequest, Comparison, ErrorCode, FlowView, LiveEvent, NodeRequest, NodeView, Peers,
    ReplaceRequest, Seat,
};

pub(super) fn routes(routes: Routes) -> Routes {
    routes
        .get("/seat", Watch, seat, "Who is calling. `null` in a window that shows its own flow.")
        .get("/events", Watch, events, "Live events, as server-sent events.")
        .get("/openapi.json", Watch, openapi, "The OpenAPI document of a server's routes.")
        .post("/flow/compare", Operate, compare, "What would change if this text became the flow.")
        .post("/flow/replace", Operate, replace, "Makes this text the flow, as one edit.")
        .get("/nodes", Watch, nodes, "The nodes of the cluster.")
        .post("/nodes/change", Operate, change_node, "Empties, resumes or removes a node.")
}

async fn seat(State(app): State<App>) -> Json<Option<Seat>> {
    let node = app.current().and_then(|open| Some(open.session.peers()?.own_name()));
    Json(Caller::current().map(|caller| Seat { caller, node }))
}

struct Events(Response);

impl IntoResponse for Events {
    fn into_response(self) -> Response {
        self.0
    }
}

impl Described for Events {
    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        let schema = schemas.subschema_for::<LiveEvent>();
        operation["responses"]["200"]["content"] = json!({ "text/event-stream": { "schema": schema } });
    }
}

async fn events(State(app): State<App>) -> Events {
    let sees_all = Caller::sees_content();
    let stream = futures_util::stream::unfold((app.subscribe(), app), move |(mut events, app)| async move {
        let event = events.next().await;
        let event = if sees_all { event } else { crate::redact::event(event, app.registry().catalog()) };
        Some((Event::default().json_data(event), (events, app)))
    });
    Events(Sse::new(stream).keep_alive(KeepAlive::default()).into_response())
}

async fn openapi() -> Json<&'static Value> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(|| super::of_server().openapi());
    Json(&DOCUMENT)
}

async fn compare(Open(open): Open, Body(request): Body<CompareRequest>) -> Reply<Comparison> {
    open.session.compare(request.text).await.map(Json)
}

async fn replace(Open(open): Open, Body(request): Body<ReplaceRequest>) -> Reply<Arc<FlowView>> {
    open.session.replace(request).await.map(Json)
}

fn peers_of(Open(open): &Open) -> Result<Arc<dyn Peers>, ApiError> {
    open.session.peers().ok_or_else(|| ApiError::new(ErrorCode::Unsupported, "This flow does not run in a cluster."))
}

async fn nodes(open: Open) -> Reply<Vec<NodeView>> {
    Ok(Json(peers_of(&open)?.nodes()))
}

async fn change_node(open: Open, Body(NodeRequest { node, action }): Body<NodeRequest>) -> Reply<()> {
    peers_of(&open)?.change_node(&node, action).await?;
    open.0.session.audit(&format!("{action:?} node"), &node).await;
    Ok(Json(()))
}

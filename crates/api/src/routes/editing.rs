//! Changing the open flow.

use std::sync::Arc;

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use leat_model::{Change, Direction};

use super::{Body, Open, Reply};
use crate::error::blocking;
use crate::{
    App, CopyReply, CopyRequest, EditReply, EditRequest, FlowView, KeychainStatus, ParameterSetRequest,
    RevisionRequest, SecretRequest, secrets,
};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/catalog", get(catalog))
        .route("/flow/edits", post(edit))
        .route("/flow/undo", post(|open, body| step(Direction::Undo, open, body)))
        .route("/flow/redo", post(|open, body| step(Direction::Redo, open, body)))
        .route("/flow/copy", post(copy))
        .route("/flow/changes", get(changes))
        .route("/flow/restore", post(restore))
        .route("/flow/parameter-set", post(choose_parameter_set))
        .route("/secrets", get(keychain_status).post(store_secret))
}

async fn catalog(State(app): State<App>) -> Response {
    Json(app.registry().catalog()).into_response()
}

async fn edit(Open(open): Open, Body(request): Body<EditRequest>) -> Reply<EditReply> {
    open.session.edit(request).await.map(Json)
}

async fn step(direction: Direction, Open(open): Open, Body(request): Body<RevisionRequest>) -> Reply<Arc<FlowView>> {
    open.session.step(direction, request.revision).await.map(Json)
}

async fn copy(Open(open): Open, Body(request): Body<CopyRequest>) -> Reply<CopyReply> {
    Ok(Json(CopyReply { text: open.session.copy(request.nodes).await? }))
}

async fn changes(Open(open): Open) -> Reply<Vec<Change>> {
    let (location, view) = (open.session.location().clone(), open.session.view());
    blocking(move || Ok(leat_model::diff(location.read_committed()?.flow(), &view.flow))).await.map(Json)
}

async fn restore(Open(open): Open) -> Reply<Arc<FlowView>> {
    open.session.restore_file().await.map(Json)
}

async fn choose_parameter_set(
    State(app): State<App>,
    Open(open): Open,
    Body(request): Body<ParameterSetRequest>,
) -> Reply<Arc<FlowView>> {
    let view = open.session.choose_parameter_set(request.name.clone()).await?;
    app.remember(&open, |memory| memory.parameter_set = request.name).await?;
    Ok(Json(view))
}

async fn keychain_status(State(app): State<App>) -> Reply<KeychainStatus> {
    let cause = blocking(move || Ok(app.keychain().check().err())).await?;
    let unavailable = cause.map(|cause| secrets::advice(&cause, "LEAT_SECRET_<NAME>"));
    Ok(Json(KeychainStatus { unavailable }))
}

async fn store_secret(Open(open): Open, Body(request): Body<SecretRequest>) -> Reply<Arc<FlowView>> {
    open.session.store_secret(request).await.map(Json)
}

//! Changing the open flow.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use leat_flow::{Catalog, Change, Direction};

use super::Access::{Operate, Watch};
use super::{Body, Open, Reply, Routes};
use crate::error::blocking;
use crate::{
    App, ConsentRequest, CopyReply, CopyRequest, EditReply, EditRequest, FlowView, KeychainStatus, ParameterSetRequest,
    RevisionRequest, SecretRequest, secrets,
};

pub(super) fn routes(routes: Routes) -> Routes {
    routes
        .get("/catalog", Watch, catalog, "Every type of processor and service.")
        .post("/flow/edits", Operate, edit, "Applies edits to the running flow, and saves it before the reply.")
        .post("/flow/undo", Operate, undo, "Takes back the last edit, whoever made it.")
        .post("/flow/redo", Operate, redo, "Makes it again.")
        .post("/flow/copy", Operate, copy, "Text for the `paste` edit or a text editor.")
        .get("/flow/changes", Operate, changes, "What changed since the last git commit.")
        .post(
            "/flow/restore",
            Operate,
            restore,
            "Writes the running flow over a broken outside edit, which is kept as `.rejected`.",
        )
        .post("/flow/accept", Operate, accept, "Takes up an outside edit that is held back, with consent.")
        .post("/flow/parameter-set", Operate, choose_parameter_set, "Chooses a parameter set. It is not an undo step.")
        .get("/secrets", Watch, keychain_status, "Whether there is a keychain.")
        .post("/secrets", Operate, store_secret, "Stores a value in the keychain. No route gives one back.")
}

async fn catalog(State(app): State<App>) -> Json<Arc<Catalog>> {
    Json(app.registry().shared_catalog())
}

async fn edit(Open(open): Open, Body(request): Body<EditRequest>) -> Reply<EditReply> {
    open.session.edit(request).await.map(Json)
}

async fn undo(Open(open): Open, Body(request): Body<RevisionRequest>) -> Reply<Arc<FlowView>> {
    open.session.step(Direction::Undo, request).await.map(Json)
}

async fn redo(Open(open): Open, Body(request): Body<RevisionRequest>) -> Reply<Arc<FlowView>> {
    open.session.step(Direction::Redo, request).await.map(Json)
}

async fn copy(Open(open): Open, Body(request): Body<CopyRequest>) -> Reply<CopyReply> {
    Ok(Json(CopyReply { text: open.session.copy(request.nodes).await? }))
}

async fn changes(Open(open): Open) -> Reply<Vec<Change>> {
    let (location, view) = (open.session.location().clone(), open.session.view());
    blocking(move || Ok(leat_flow::diff(location.read_committed()?.flow(), &view.flow))).await.map(Json)
}

async fn restore(Open(open): Open) -> Reply<Arc<FlowView>> {
    open.session.restore_file().await.map(Json)
}

async fn accept(Open(open): Open, Body(request): Body<ConsentRequest>) -> Reply<Arc<FlowView>> {
    open.session.accept_file(request.consent).await.map(Json)
}

async fn choose_parameter_set(
    State(app): State<App>,
    Open(open): Open,
    Body(request): Body<ParameterSetRequest>,
) -> Reply<Arc<FlowView>> {
    let name = request.name.clone();
    let view = open.session.choose_parameter_set(request).await?;
    app.remember(&open, |memory| memory.parameter_set = name).await?;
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

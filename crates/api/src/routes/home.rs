//! Choosing a flow, and what is remembered for the user.

use std::path::Path;
use std::sync::Arc;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};

use super::{Body, Open, Reply};
use crate::error::blocking;
use crate::{App, FlowView, Home, IdRequest, NewFlowRequest, OpenRequest, ThemeRequest, Viewport, examples};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/home", get(home))
        .route("/theme", post(theme))
        .route("/flow", get(view))
        .route("/flow/new", post(create))
        .route("/flow/open", post(open))
        .route("/flow/open-example", post(open_example))
        .route("/flow/import", post(import))
        .route("/flow/import-report", get(import_report))
        .route("/flow/import-report/discard", post(discard_import_report))
        .route("/flow/close", post(close))
        .route("/flow/viewport", get(viewport).post(remember_viewport))
}

async fn home(State(app): State<App>) -> Reply<Home> {
    let profile = app.profile();
    blocking(move || {
        let settings = profile.read();
        Ok(Json(Home {
            recent: settings.recent(),
            examples: examples::list(),
            flows_folder: profile.flows_folder.display().to_string(),
            theme: settings.theme,
        }))
    })
    .await
}

async fn theme(State(app): State<App>, Body(request): Body<ThemeRequest>) -> Reply<()> {
    blocking(move || app.profile().update(|settings| settings.theme = request.theme)).await.map(Json)
}

async fn view(State(app): State<App>) -> Json<Option<Arc<FlowView>>> {
    Json(app.current().map(|open| open.session.view()))
}

async fn create(State(app): State<App>, Body(request): Body<NewFlowRequest>) -> Reply<Arc<FlowView>> {
    app.create(request).await.map(Json)
}

async fn open(State(app): State<App>, Body(request): Body<OpenRequest>) -> Reply<Arc<FlowView>> {
    app.open(Path::new(&request.path)).await.map(Json)
}

async fn open_example(State(app): State<App>, Body(request): Body<IdRequest>) -> Reply<Arc<FlowView>> {
    let folder = app.profile().flows_folder;
    let file = blocking(move || examples::copy(&request.id, &folder)).await?;
    app.open(&file).await.map(Json)
}

async fn import(State(app): State<App>, Body(request): Body<OpenRequest>) -> Reply<Arc<FlowView>> {
    app.import(request.path.into()).await.map(Json)
}

async fn import_report(Open(open): Open) -> Reply<Option<leat_nifi::ImportReport>> {
    blocking(move || crate::import::report(open.session.location())).await.map(Json)
}

async fn discard_import_report(Open(open): Open) -> Reply<()> {
    blocking(move || crate::import::discard_report(open.session.location())).await.map(Json)
}

async fn close(State(app): State<App>) -> Json<()> {
    app.close().await;
    Json(())
}

async fn viewport(State(app): State<App>, Open(open): Open) -> Reply<Option<Viewport>> {
    blocking(move || Ok(Json(app.profile().read().flow(&open.session.location().file).viewport.take()))).await
}

async fn remember_viewport(State(app): State<App>, Open(open): Open, Body(viewport): Body<Viewport>) -> Reply<()> {
    app.remember(&open, |memory| memory.viewport = Some(viewport)).await.map(Json)
}

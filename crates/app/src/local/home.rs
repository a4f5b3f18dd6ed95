//! Choosing a flow, and what is remembered for the user.

use std::path::Path;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;

use super::Access::{Operate, Watch, Window};
use super::{Body, Open, Reply, Routes};
use crate::error::blocking;
use crate::{App, FlowView, Home, IdRequest, NewFlowRequest, OpenRequest, ThemeRequest, Viewport, examples, redact};

pub(super) fn routes(routes: Routes) -> Routes {
    routes
        .get("/home", Window, home, "Recent flows, examples, the theme and the last server.")
        .post("/theme", Window, theme, "Remembers the theme.")
        .get("/flow", Watch, view, "The open flow, with its revision and problems.")
        .post("/flow/new", Window, create, "Makes a flow and opens it.")
        .post("/flow/open", Window, open, "Opens a flow, and resumes what this user left running.")
        .post(
            "/flow/open-example",
            Window,
            open_example,
            "Copies an example into the flows folder on first use, and opens it.",
        )
        .post("/flow/import", Window, import, "Makes a flow of one of NiFi's, and opens it.")
        .get("/flow/import-report", Watch, import_report, "What the import could not carry over.")
        .post("/flow/import-report/discard", Operate, discard_import_report, "Deletes that report.")
        .post("/flow/close", Window, close, "Closes the flow, after the work in hand.")
        .get("/flow/viewport", Window, viewport, "What this user last looked at.")
        .post("/flow/viewport", Window, remember_viewport, "Remembers that.")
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
            server: settings.server,
            is_watching: app.watched_server().is_some(),
        }))
    })
    .await
}

async fn theme(State(app): State<App>, Body(request): Body<ThemeRequest>) -> Reply<()> {
    blocking(move || app.profile().update(|settings| settings.theme = request.theme)).await.map(Json)
}

async fn view(State(app): State<App>) -> Json<Option<Arc<FlowView>>> {
    let view = app.current().map(|open| open.session.view());
    Json(view.map(|view| redact::for_caller(view, |view| redact::view(view, app.registry().catalog()))))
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

async fn import_report(Open(open): Open) -> Reply<Option<leat_nifi_import::ImportReport>> {
    let report = blocking(move || crate::import::report(open.session.location())).await?;
    Ok(Json(report.map(|report| redact::for_caller(report, redact::import_report))))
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

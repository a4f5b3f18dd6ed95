//! The routes that concern the user's own computer, which no server has.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::{Extension, Json};
use leat_app::{
    Comparison, ConnectRequest, ConnectorRequest, DeployRequest, Desktop, FlowApi, FlowView, Home, IdRequest, Identity,
    NewFlowRequest, OpenRequest, Reply, ServerChoice, ThemeRequest, Viewport, WatchRequest,
};

use super::bodies::Body;
use super::flow::RemoteFlow;
use super::table::Access::Window;
use super::table::Routes;
use crate::client::Client;
use crate::error::HttpError;

type JsonReply<T> = Result<Json<T>, HttpError>;

pub(super) fn routes(routes: Routes) -> Routes {
    routes
        .get("/home", Window, home, "Recent flows, examples, the theme and the last server.")
        .post("/theme", Window, theme, "Remembers the theme.")
        .post("/flow/new", Window, create, "Makes a flow and opens it.")
        .post("/flow/open", Window, open, "Opens a flow, and resumes what this user left running.")
        .post(
            "/flow/open-example",
            Window,
            open_example,
            "Copies an example into the flows folder on first use, and opens it.",
        )
        .post("/flow/import", Window, import, "Makes a flow of one of NiFi's, and opens it.")
        .post("/flow/close", Window, close, "Closes the flow, after the work in hand.")
        .get("/flow/viewport", Window, viewport, "What this user last looked at.")
        .post("/flow/viewport", Window, remember_viewport, "Remembers that.")
        .post("/connector/save", Window, save_connector, "Saves a group as a Connector.")
        .post("/server/connect", Window, connect, "Tries a server and its token, and remembers them.")
        .post("/server/watch", Window, watch, "Has the window show the server's flow, or its own again.")
        .post("/server/compare", Window, compare, "What deploying the open flow would change.")
        .post("/server/deploy", Window, deploy, "Makes the open flow the server's.")
}

async fn home(Extension(desktop): Extension<Desktop>) -> JsonReply<Home> {
    Ok(Json(desktop.home().await?))
}

async fn theme(Extension(desktop): Extension<Desktop>, Body(request): Body<ThemeRequest>) -> JsonReply<()> {
    Ok(Json(desktop.remember_theme(request.theme).await?))
}

async fn create(
    Extension(desktop): Extension<Desktop>,
    Body(request): Body<NewFlowRequest>,
) -> JsonReply<Arc<FlowView>> {
    Ok(Json(desktop.create(request).await?))
}

async fn open(Extension(desktop): Extension<Desktop>, Body(request): Body<OpenRequest>) -> JsonReply<Arc<FlowView>> {
    Ok(Json(desktop.app().open(Path::new(&request.path)).await?))
}

async fn open_example(
    Extension(desktop): Extension<Desktop>,
    Body(request): Body<IdRequest>,
) -> JsonReply<Arc<FlowView>> {
    Ok(Json(desktop.open_example(request.id).await?))
}

async fn import(Extension(desktop): Extension<Desktop>, Body(request): Body<OpenRequest>) -> JsonReply<Arc<FlowView>> {
    Ok(Json(desktop.import(request.path.into()).await?))
}

async fn close(Extension(desktop): Extension<Desktop>) -> JsonReply<()> {
    desktop.app().close().await;
    Ok(Json(()))
}

async fn viewport(Extension(desktop): Extension<Desktop>) -> JsonReply<Option<Viewport>> {
    Ok(Json(desktop.viewport().await?))
}

async fn remember_viewport(Extension(desktop): Extension<Desktop>, Body(request): Body<Viewport>) -> JsonReply<()> {
    Ok(Json(desktop.remember_viewport(request).await?))
}

async fn save_connector(
    Extension(desktop): Extension<Desktop>,
    Body(request): Body<ConnectorRequest>,
) -> JsonReply<PathBuf> {
    Ok(Json(desktop.save_connector(request.group).await?))
}

async fn connect(Extension(desktop): Extension<Desktop>, Body(request): Body<ConnectRequest>) -> JsonReply<Identity> {
    Ok(Json(desktop.connect(request, remote_flow).await?))
}

async fn watch(Extension(desktop): Extension<Desktop>, Body(request): Body<WatchRequest>) -> JsonReply<()> {
    Ok(Json(desktop.watch_server(request.watch)?))
}

async fn compare(Extension(desktop): Extension<Desktop>) -> JsonReply<Comparison> {
    Ok(Json(desktop.compare_with_server().await?))
}

async fn deploy(Extension(desktop): Extension<Desktop>, Body(request): Body<DeployRequest>) -> JsonReply<()> {
    Ok(Json(desktop.deploy(request).await?))
}

fn remote_flow(server: &ServerChoice, token: &str) -> Reply<Arc<dyn FlowApi>> {
    let client = Client::new(&server.address, token, server.authorities.as_deref().map(Path::new))?;
    Ok(Arc::new(RemoteFlow::new(Arc::new(client))))
}

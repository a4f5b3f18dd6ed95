//! The Connectors that can be added, and the wizard's calls.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use indexmap::IndexMap;
use leat_flow::Document;
use leat_store::{RealDisk, replace_file};

use super::Access::{Operate, Watch, Window};
use super::{Body, Open, Reply, Routes};
use crate::error::blocking;
use crate::{ApiError, App, ConnectorFile, ConnectorRequest, Count, ErrorCode, FlowView, PurgeRequest, StepVerdict};

const SUFFIX: &str = ".connector.toml";
const SHIPPED: [&str; 4] = [
    include_str!("../../../../connectors/kafka-to-s3.connector.toml"),
    include_str!("../../../../connectors/sftp-to-folder.connector.toml"),
    include_str!("../../../../connectors/folder-to-s3.connector.toml"),
    include_str!("../../../../connectors/table-to-parquet.connector.toml"),
];

pub(super) fn routes(routes: Routes) -> Routes {
    routes
        .get("/connectors", Watch, list, "The Connectors that can be added, with the `paste` edit.")
        .post("/connector/save", Window, save, "Saves a group as a Connector.")
        .post("/connector/check", Operate, check, "What is wrong with the working copy, by parameter.")
        .post("/connector/choices", Operate, choices, "The topics, buckets or tables to choose from.")
        .post("/connector/verify", Operate, verify, "Tries one step against the real system.")
        .post("/connector/apply", Operate, apply, "Puts the working copy in force.")
        .post("/connector/drain", Operate, drain, "Lets all that a group has queued go through, and stops it.")
        .post("/connector/purge", Operate, purge, "Stops a group, and drops a selection or all that it holds.")
}

fn library(app: &App) -> PathBuf {
    app.profile().flows_folder.join("connectors")
}

fn describe(text: String) -> Option<ConnectorFile> {
    let document = Document::parse(&text)
        .inspect_err(|error| tracing::warn!("A Connector cannot be read: {}", error.message))
        .ok()?;
    let (id, connector) = document.flow().connectors().next()?;
    let name = document.flow().groups[id].name.as_ref().unwrap_or(id).clone();
    Some(ConnectorFile { name, description: connector.description.clone(), text })
}

async fn list(State(app): State<App>) -> Reply<Vec<ConnectorFile>> {
    // A saved Connector has its settings as they were typed, and a read-only token cannot add one.
    if !crate::Caller::sees_content() {
        return Ok(Json(Vec::new()));
    }
    blocking(move || {
        let mut own: Vec<_> =
            fs::read_dir(library(&app)).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        own.sort();
        let own = own
            .iter()
            .filter(|path| path.to_string_lossy().ends_with(SUFFIX))
            .filter_map(|path| fs::read_to_string(path).ok());
        Ok(Json(SHIPPED.map(String::from).into_iter().chain(own).filter_map(describe).collect()))
    })
    .await
}

/// Gives the path of the new file.
async fn save(State(app): State<App>, Open(open): Open, Body(request): Body<ConnectorRequest>) -> Reply<PathBuf> {
    let text = open.session.connector_text(&request.group).await?;
    let path = library(&app).join(request.group.replace(|c: char| !c.is_alphanumeric(), "-") + SUFFIX);
    if path.exists() {
        return Err(ApiError::new(
            ErrorCode::BadRequest,
            format!("{} exists already. Rename or remove it first.", path.display()),
        ));
    }
    blocking(move || {
        let saved = fs::create_dir_all(library(&app)).and_then(|()| replace_file(&RealDisk, &path, text.as_bytes()));
        saved.map_err(|error| ApiError::io("save", &path, error)).map(|()| Json(path))
    })
    .await
}

async fn check(Open(open): Open, Body(request): Body<ConnectorRequest>) -> Reply<IndexMap<String, String>> {
    open.session.check_connector(&request).await.map(Json)
}

async fn choices(Open(open): Open, Body(request): Body<ConnectorRequest>) -> Reply<Vec<String>> {
    open.session.connector_choices(&request).await.map(Json)
}

async fn verify(Open(open): Open, Body(request): Body<ConnectorRequest>) -> Reply<StepVerdict> {
    open.session.verify_step(&request).await.map(Json)
}

async fn apply(
    State(app): State<App>,
    Open(open): Open,
    Body(request): Body<ConnectorRequest>,
) -> Reply<Arc<FlowView>> {
    let outcome = open.session.apply_connector(&request).await;
    app.remember_running(&open).await;
    outcome.map(Json)
}

async fn drain(State(app): State<App>, Open(open): Open, Body(request): Body<ConnectorRequest>) -> Reply<()> {
    let outcome = open.session.drain(&request.group).await;
    app.remember_running(&open).await;
    outcome.map(Json)
}

async fn purge(State(app): State<App>, Open(open): Open, Body(request): Body<PurgeRequest>) -> Reply<Count> {
    let outcome = open.session.purge(request).await;
    app.remember_running(&open).await;
    Ok(Json(Count { count: outcome? }))
}

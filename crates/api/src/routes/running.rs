//! Starting, stopping and watching.

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use leat_model::{BacklogReport, StorageStatus};

use super::{Body, Open, Params, Reply, page_size};
use crate::session::no_such;
use crate::{
    ApiError, App, ControlRequest, ErrorCode, Figures, History, HistoryQuery, IdRequest, StatePage, StateQuery,
    VerifyReply, now_ms,
};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/control", post(control))
        .route("/verify", post(verify))
        .route("/backlog", post(backlog))
        .route("/bulletins/clear", post(clear_bulletins))
        .route("/figures", get(figures))
        .route("/history", get(history))
        .route("/history/backlog", get(backlog_history))
        .route("/storage", get(storage))
        .route("/state", get(state))
        .route("/state/clear", post(clear_state))
}

async fn control(State(app): State<App>, Open(open): Open, Body(request): Body<ControlRequest>) -> Reply<()> {
    open.session.control(request.action, request.nodes.as_deref()).await?;
    app.remember_running(&open).await;
    Ok(Json(()))
}

async fn verify(Open(open): Open, Body(request): Body<IdRequest>) -> Json<VerifyReply> {
    let outcome = open.session.engine().verify(&request.id).await;
    let ok = outcome.is_ok();
    let (Ok(message) | Err(message)) = outcome;
    Json(VerifyReply { ok, message, offer: open.session.engine().offer(&request.id).filter(|_| !ok) })
}

async fn backlog(Open(open): Open, Body(request): Body<IdRequest>) -> Json<BacklogReport> {
    Json(open.session.engine().backlog(&request.id).await)
}

async fn clear_bulletins(Open(open): Open, Body(request): Body<IdRequest>) -> Json<()> {
    open.session.engine().clear_bulletins(&request.id);
    Json(())
}

async fn figures(Open(open): Open) -> Json<Figures> {
    Json(open.feed.meter().figures().clone())
}

async fn history(Open(open): Open, Params(query): Params<HistoryQuery>) -> Reply<History> {
    let (meter, now) = (open.feed.meter(), now_ms());
    let history = match (query.processor, query.connection) {
        (Some(id), None) => meter.processor_history(&id, now).ok_or_else(|| no_such("processor", &id)),
        (None, Some(id)) => meter.connection_history(&id, now).ok_or_else(|| no_such("connection", &id)),
        _ => Err(ApiError::new(ErrorCode::BadRequest, "Name either a processor or a connection.")),
    };
    history.map(Json)
}

async fn backlog_history(Open(open): Open, Params(query): Params<IdRequest>) -> Json<Vec<Option<u64>>> {
    Json(open.feed.backlogs.lock().levels(&query.id, now_ms()))
}

async fn storage(Open(open): Open) -> Json<StorageStatus> {
    Json(open.session.engine().status().storage)
}

async fn state(Open(open): Open, Params(query): Params<StateQuery>) -> Reply<StatePage> {
    let StateQuery { id, offset, limit } = query;
    let read = move |engine: &leat_engine::Engine| Ok(engine.state(&id, offset.unwrap_or(0), page_size(limit)));
    let (total, entries) = open.session.with_engine(read).await?;
    Ok(Json(StatePage { total, entries }))
}

async fn clear_state(Open(open): Open, Body(request): Body<IdRequest>) -> Reply<()> {
    Ok(Json(open.session.engine().clear_state(&request.id).await?))
}

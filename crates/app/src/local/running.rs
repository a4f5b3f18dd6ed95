//! Starting, stopping and watching.

use axum::Json;
use axum::extract::State;
use leat_flow::{BacklogReport, StorageStatus};

use super::Access::{Operate, Watch};
use super::{Body, Open, Params, Reply, Routes, page_size};
use crate::session::no_such;
use crate::{
    ApiError, App, ControlRequest, ErrorCode, Figures, History, HistoryQuery, IdRequest, StatePage, StateQuery,
    VerifyReply, now_ms, redact,
};

pub(super) fn routes(routes: Routes) -> Routes {
    routes
        .post("/control", Operate, control, "Starts, stops, terminates or runs once. It returns at once.")
        .post("/verify", Operate, verify, "Tries a component's real folder or connection.")
        .post("/backlog", Watch, backlog, "Asks a source now. 409 for a component that reports no backlog.")
        .post("/bulletins/clear", Operate, clear_bulletins, "Clears a processor's bulletins.")
        .get("/figures", Watch, figures, "The live figures, in full.")
        .get("/history", Watch, history, "The last 15 minutes of a processor or a connection.")
        .get("/history/backlog", Watch, backlog_history, "A backlog for each minute of the last day.")
        .get("/storage", Watch, storage, "What the data folder holds.")
        .get("/state", Operate, state, "A processor's state.")
        .post("/state/clear", Operate, clear_state, "Clears it.")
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

async fn backlog(Open(open): Open, Body(request): Body<IdRequest>) -> Reply<BacklogReport> {
    let id = &request.id;
    match open.session.engine().backlog(id).await {
        _ if !open.session.view().flow.processors.contains_key(id) => Err(no_such("processor", id)),
        BacklogReport::Unsupported => Err(ApiError::new(ErrorCode::Unsupported, format!("`{id}` reports no backlog."))),
        report => Ok(Json(redact::for_caller(report, redact::backlog))),
    }
}

async fn clear_bulletins(Open(open): Open, Body(request): Body<IdRequest>) -> Json<()> {
    open.session.engine().clear_bulletins(&request.id);
    Json(())
}

async fn figures(Open(open): Open) -> Json<Figures> {
    let figures = open.feed.meter().figures().clone();
    Json(redact::for_caller(figures, redact::figures))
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
    Json(redact::for_caller(open.session.status().storage, redact::storage))
}

async fn state(Open(open): Open, Params(query): Params<StateQuery>) -> Reply<StatePage> {
    let StateQuery { id, offset, limit } = query;
    let read = move |engine: &leat_engine::Engine| Ok(engine.state(&id, offset.unwrap_or(0), page_size(limit)));
    let (total, mut entries) = open.session.with_engine(read).await?;
    open.session.engine().secrets().mask().attributes(entries.iter_mut().map(|(key, value)| (&*key, value)));
    Ok(Json(StatePage { total, entries }))
}

async fn clear_state(Open(open): Open, Body(request): Body<IdRequest>) -> Reply<()> {
    Ok(Json(open.session.engine().clear_state(&request.id).await?))
}

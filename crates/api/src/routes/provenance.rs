//! Searching, exporting and replaying what happened.

use std::io::Write;

use axum::Json;
use leat_engine::{Cursor, Engine};
use leat_model::Lineage;

use super::Access::{Operate, Watch};
use super::{Body, Bytes, Open, Params, Reply, Routes, page_size};
use crate::error::blocking;
use crate::{
    ApiError, AuditEntry, ErrorCode, ExportQuery, LineageQuery, ProvenancePage, ProvenanceQuery, ReplayReply,
    ReplayRequest, read_audit,
};

const AUDIT_ENTRIES_SHOWN: usize = 1000;

pub(super) fn routes(routes: Routes) -> Routes {
    routes
        .get("/provenance", Operate, search, "A page of events, newest first.")
        .get("/provenance/lineage", Operate, lineage, "A FlowFile's ancestors and descendants.")
        .post("/provenance/replay", Operate, replay, "Replays one event, or all results of a search.")
        .get("/provenance/export", Operate, export, "All results of a search, as JSON Lines or CSV.")
        .get("/audit", Watch, audit, "The last 1,000 things that people did.")
}

fn event_id(text: &str) -> Result<u64, ApiError> {
    text.parse().map_err(|_| ApiError::new(ErrorCode::BadRequest, format!("`{text}` is not the id of an event.")))
}

async fn search(Open(open): Open, Params(query): Params<ProvenanceQuery>) -> Reply<ProvenancePage> {
    let before = query.before.as_deref().map(event_id).transpose()?;
    let (text, limit) = (query.query.unwrap_or_default(), page_size(query.limit));
    let page = open.session.with_engine(move |engine| Ok(engine.archive().page(&text, before, limit)?)).await?;
    Ok(Json(ProvenancePage { events: page.events, next: page.next.map(|id| id.to_string()) }))
}

async fn lineage(Open(open): Open, Params(query): Params<LineageQuery>) -> Reply<Lineage> {
    open.session.with_engine(move |engine| Ok(engine.archive().lineage(&query.flowfile)?)).await.map(Json)
}

async fn replay(Open(open): Open, Body(request): Body<ReplayRequest>) -> Reply<ReplayReply> {
    let detail = match &request {
        ReplayRequest::Event(id) => format!("event {id}"),
        ReplayRequest::Query(query) => format!("the results of `{query}`"),
    };
    let replay = move |engine: &Engine| match request {
        ReplayRequest::Event(id) => {
            engine.replay_event(event_id(&id)?)?;
            Ok(ReplayReply { count: 1, skipped: 0, reason: None })
        }
        ReplayRequest::Query(query) => {
            let done = engine.replay_matches(&query)?;
            Ok(ReplayReply { count: done.count, skipped: done.skipped, reason: done.reason })
        }
    };
    let reply = open.session.with_engine(replay).await?;
    open.session.audit("Replay", &detail).await;
    Ok(Json(reply))
}

async fn export(
    Open(open): Open,
    Params(ExportQuery { query, format, heading }): Params<ExportQuery>,
) -> Result<Bytes, ApiError> {
    let engine = open.session.engine().clone();
    let write = move |mut out: &mut dyn Write| {
        let mut written = if heading == Some(false) { Ok(()) } else { format.begin(&mut out) };
        engine.archive().each(&query, &mut Cursor::default(), |event| {
            written = format.write(&event, &mut out);
            written.is_ok()
        })?;
        written.map_err(ApiError::failed)
    };
    crate::streamed(write).await.map(Bytes)
}

async fn audit(Open(open): Open) -> Reply<Vec<AuditEntry>> {
    let data = open.session.location().data.clone();
    blocking(move || read_audit(&data, AUDIT_ENTRIES_SHOWN).map_err(ApiError::failed)).await.map(Json)
}

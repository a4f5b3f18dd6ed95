//! Searching, exporting and replaying what happened.

use std::io::{BufWriter, Write};

use axum::routing::{get, post};
use axum::{Json, Router};
use leat_engine::{Cursor, Engine};
use leat_model::Lineage;

use super::data::write_whole;
use super::{Body, Open, Params, Reply, page_size};
use crate::error::blocking;
use crate::{
    ApiError, App, AuditEntry, Count, ErrorCode, ExportRequest, LineageQuery, ProvenancePage, ProvenanceQuery,
    ReplayReply, ReplayRequest, read_audit,
};

const AUDIT_ENTRIES_SHOWN: usize = 1000;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/provenance", get(search))
        .route("/provenance/lineage", get(lineage))
        .route("/provenance/replay", post(replay))
        .route("/provenance/export", post(export))
        .route("/audit", get(audit))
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

async fn export(Open(open): Open, Body(request): Body<ExportRequest>) -> Reply<Count> {
    let path = open.session.location().folder.join(&request.path);
    let export = move |engine: &Engine| {
        write_whole(&path, |file| {
            let (mut out, mut count) = (BufWriter::new(file), 0);
            let mut written = request.format.begin(&mut out);
            engine.archive().each(&request.query, &mut Cursor::default(), |event| {
                count += 1;
                written = request.format.write(&event, &mut out);
                written.is_ok()
            })?;
            written.and_then(|()| out.flush()).map_err(|error| ApiError::io("save", &path, error))?;
            Ok(Count { count })
        })
    };
    open.session.with_engine(export).await.map(Json)
}

async fn audit(Open(open): Open) -> Reply<Vec<AuditEntry>> {
    let data = open.session.location().data.clone();
    blocking(move || read_audit(&data, AUDIT_ENTRIES_SHOWN).map_err(ApiError::failed)).await.map(Json)
}

//! Searching, exporting and replaying what happened.

use std::io::Write;

use axum::Json;
use leat_engine::{Cursor, Engine, ReplaySubject};
use leat_flow::{FamilyShare, Lineage, Relatives, ReplayPlan};

use super::Access::{Operate, Watch};
use super::{Body, Bytes, Open, Params, Reply, Routes, page_size};
use crate::error::blocking;
use crate::{
    ApiError, AuditEntry, ErrorCode, ExportQuery, FamilyRequest, LineageQuery, ProvenancePage, ProvenanceQuery,
    RelativesQuery, ReplayReply, ReplayRequest, read_audit, redact,
};

const AUDIT_ENTRIES_SHOWN: usize = 1000;

pub(super) fn routes(routes: Routes) -> Routes {
    routes
        .get("/provenance", Operate, search, "A page of events, newest first.")
        .get(
            "/provenance/lineage",
            Operate,
            lineage,
            "A FlowFile's ancestors and descendants, and a summary of them all.",
        )
        .get("/provenance/relatives", Operate, relatives, "A page of its parents or its children.")
        .post("/provenance/family", Operate, family, "One node's share of that summary. The nodes ask one another.")
        .post("/provenance/replay/plan", Operate, plan_replay, "What a replay would do.")
        .post("/provenance/replay", Operate, replay, "Replays one event, or each piece of data that a search finds.")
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

async fn relatives(Open(open): Open, Params(query): Params<RelativesQuery>) -> Reply<Relatives> {
    let list = move |engine: &Engine| {
        let except: Vec<_> = query.except.iter().flat_map(|uuids| uuids.split(',')).collect();
        let start = query.offset.unwrap_or(0);
        let page = start..start.saturating_add(page_size(query.limit) as u64);
        Ok(engine.archive().relatives(&query.flowfile, query.side, &except, page)?)
    };
    open.session.with_engine(list).await.map(Json)
}

async fn family(Open(open): Open, Body(request): Body<FamilyRequest>) -> Reply<FamilyShare> {
    let sum_up = move |engine: &Engine| Ok(engine.archive().family_share(&request.flowfile, request.cluster)?);
    open.session.with_engine(sum_up).await.map(Json)
}

fn subject_of(request: &ReplayRequest) -> Result<ReplaySubject, ApiError> {
    match (&request.event, &request.query) {
        (Some(id), None) => event_id(id).map(ReplaySubject::Event),
        (None, Some(query)) => Ok(ReplaySubject::Query(query.clone())),
        _ => Err(ApiError::new(ErrorCode::BadRequest, "Name either an event or a query.")),
    }
}

async fn plan_replay(Open(open): Open, Body(request): Body<ReplayRequest>) -> Reply<ReplayPlan> {
    let subject = subject_of(&request)?;
    let plan = move |engine: &Engine| Ok(engine.plan_replay(&subject, request.shown.as_deref(), &request.cluster)?);
    open.session.with_engine(plan).await.map(Json)
}

async fn replay(Open(open): Open, Body(request): Body<ReplayRequest>) -> Reply<ReplayReply> {
    let subject = subject_of(&request)?;
    let source = request.event.as_ref().map_or("a search".into(), |id| format!("event {id}"));
    let replay = move |engine: &Engine| Ok(engine.replay(&subject, request.shown.as_deref(), &request.cluster)?);
    let ReplayPlan { count, starts, skipped, reason, .. } = open.session.with_engine(replay).await?;
    if count > 0 {
        let starts = starts.into_keys().collect::<Vec<_>>().join(", ");
        open.session.audit("Replay", &format!("{count} from {source}, to {starts}")).await;
    }
    Ok(Json(ReplayReply { count, skipped, reason }))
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
    let entries = blocking(move || read_audit(&data, AUDIT_ENTRIES_SHOWN).map_err(ApiError::failed)).await?;
    Ok(Json(redact::for_caller(entries, redact::audit)))
}

//! Searching, exporting and replaying what happened.

use std::io::Write;

use leat_engine::{Cursor, Engine, ReplaySubject};
use leat_flow::{FamilyShare, Relatives, ReplayPlan};

use crate::{
    ApiError, AuditEntry, ByteStream, ErrorCode, ExportQuery, FamilyRequest, ProvenancePage, ProvenanceQuery,
    RelativesQuery, ReplayReply, ReplayRequest, Reply, Session, blocking, page_size, read_audit, redact, streamed,
};

const AUDIT_ENTRIES_SHOWN: usize = 1000;

fn event_id(text: &str) -> Result<u64, ApiError> {
    text.parse().map_err(|_| ApiError::new(ErrorCode::BadRequest, format!("`{text}` is not the id of an event.")))
}

pub async fn search(session: &Session, query: ProvenanceQuery) -> Reply<ProvenancePage> {
    let before = query.before.as_deref().map(event_id).transpose()?;
    let text = query.query.unwrap_or_default();
    let limit = page_size(query.limit);
    let page = session.with_engine(move |engine| Ok(engine.archive().page(&text, before, limit)?)).await?;
    Ok(ProvenancePage { events: page.events, next: page.next.map(|id| id.to_string()) })
}

pub async fn relatives(session: &Session, query: RelativesQuery) -> Reply<Relatives> {
    let list = move |engine: &Engine| {
        let except: Vec<_> = query.except.iter().flat_map(|uuids| uuids.split(',')).collect();
        let start = query.offset.unwrap_or(0);
        let page = start..start.saturating_add(page_size(query.limit) as u64);
        Ok(engine.archive().relatives(&query.flowfile, query.side, &except, page)?)
    };
    session.with_engine(list).await
}

pub async fn family(session: &Session, request: FamilyRequest) -> Reply<FamilyShare> {
    let sum_up = move |engine: &Engine| Ok(engine.archive().family_share(&request.flowfile, request.cluster)?);
    session.with_engine(sum_up).await
}

fn subject_of(request: &ReplayRequest) -> Result<ReplaySubject, ApiError> {
    match (&request.event, &request.query) {
        (Some(id), None) => event_id(id).map(ReplaySubject::Event),
        (None, Some(query)) => Ok(ReplaySubject::Query(query.clone())),
        _ => Err(ApiError::new(ErrorCode::BadRequest, "Name either an event or a query.")),
    }
}

pub async fn plan_replay(session: &Session, request: ReplayRequest) -> Reply<ReplayPlan> {
    let subject = subject_of(&request)?;
    let plan = move |engine: &Engine| Ok(engine.plan_replay(&subject, request.shown.as_deref(), &request.cluster)?);
    session.with_engine(plan).await
}

pub async fn replay(session: &Session, request: ReplayRequest) -> Reply<ReplayReply> {
    let subject = subject_of(&request)?;
    let source = request.event.as_ref().map_or("a search".into(), |id| format!("event {id}"));
    let replay = move |engine: &Engine| Ok(engine.replay(&subject, request.shown.as_deref(), &request.cluster)?);
    let ReplayPlan { count, starts, skipped, reason, .. } = session.with_engine(replay).await?;
    if count > 0 {
        let starts = starts.into_keys().collect::<Vec<_>>().join(", ");
        session.audit().record("Replay", &format!("{count} from {source}, to {starts}")).await;
    }
    Ok(ReplayReply { count, skipped, reason })
}

pub async fn export(session: &Session, ExportQuery { query, format, heading }: ExportQuery) -> Reply<ByteStream> {
    let engine = session.engine().clone();
    let write = move |mut out: &mut dyn Write| {
        let mut written = if heading == Some(false) { Ok(()) } else { format.begin(&mut out) };
        engine.archive().each(&query, &mut Cursor::default(), |event| {
            written = format.write(&event, &mut out);
            written.is_ok()
        })?;
        written.map_err(ApiError::failed)
    };
    streamed(write).await
}

pub async fn audit(session: &Session) -> Reply<Vec<AuditEntry>> {
    let data = session.location().data.clone();
    let entries = blocking(move || read_audit(&data, AUDIT_ENTRIES_SHOWN).map_err(ApiError::failed)).await?;
    Ok(redact::for_caller(entries, redact::audit))
}

//! Queues, content and provenance.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use leat_engine::{Engine, EngineError};
use leat_model::QueueListing;

use super::{Body, Open, Params, Reply, page_size};
use crate::{
    ApiError, App, ContentQuery, Count, DropRequest, ErrorCode, ListQueueRequest, MoveQueueRequest, ProvenancePage,
    ProvenanceQuery, RetryRequest, SaveContentRequest,
};

const USUAL_CONTENT_BYTES: u64 = 64 << 10;
const MAX_CONTENT_BYTES: u64 = 16 << 20;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/queue/list", post(list))
        .route("/queue/drop", post(drop_queued))
        .route("/queue/retry", post(retry))
        .route("/queue/move", post(move_queued))
        .route("/content", get(content))
        .route("/content/save", post(save_content))
        .route("/provenance", get(provenance))
}

async fn list(Open(open): Open, Body(request): Body<ListQueueRequest>) -> Reply<QueueListing> {
    let ListQueueRequest { queue, offset, limit } = request;
    let list = move |engine: &Engine| Ok(engine.list_queue(&queue, offset.unwrap_or(0), page_size(limit))?);
    open.session.with_engine(list).await.map(Json)
}

/// Taking data out of a queue may clear the way for an outside edit, or clear up a stray.
async fn take_out(
    Open(open): Open,
    call: impl FnOnce(&Engine) -> Result<u64, EngineError> + Send + 'static,
) -> Reply<Count> {
    let count = open.session.with_engine(|engine| Ok(call(engine)?)).await?;
    open.session.retry_outside_edit().await;
    Ok(Json(Count { count }))
}

async fn drop_queued(open: Open, Body(request): Body<DropRequest>) -> Reply<Count> {
    take_out(open, move |engine| engine.drop_queued(&request.queue, request.ticket.as_deref())).await
}

async fn retry(open: Open, Body(request): Body<RetryRequest>) -> Reply<Count> {
    take_out(open, move |engine| engine.retry_parked(&request.processor, request.ticket.as_deref())).await
}

async fn move_queued(open: Open, Body(request): Body<MoveQueueRequest>) -> Reply<Count> {
    take_out(open, move |engine| engine.move_queued(&request.queue, &request.to)).await
}

async fn content(Open(open): Open, Params(query): Params<ContentQuery>) -> Result<Response, ApiError> {
    let length = query.length.unwrap_or(USUAL_CONTENT_BYTES);
    if length > MAX_CONTENT_BYTES {
        let message = format!("Ask for {} MB of content at most at a time.", MAX_CONTENT_BYTES >> 20);
        return Err(ApiError::new(ErrorCode::BadRequest, message));
    }
    let read = move |engine: &Engine| {
        let mut bytes = Vec::new();
        let content = engine.content(&query.handle, query.offset.unwrap_or(0))?;
        content.take(length).read_to_end(&mut bytes).map_err(ApiError::failed)?;
        Ok(bytes)
    };
    // A web view must never take a user's content for a page.
    let headers = [(header::CONTENT_TYPE, "application/octet-stream"), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    Ok((headers, open.session.with_engine(read).await?).into_response())
}

async fn save_content(Open(open): Open, Body(request): Body<SaveContentRequest>) -> Reply<Count> {
    let path = open.session.location().folder.join(request.path);
    let save = move |engine: &Engine| {
        let content = engine.content(&request.handle, 0)?;
        write_whole(content, &path).map_err(|error| ApiError::io("save", &path, error))
    };
    Ok(Json(Count { count: open.session.with_engine(save).await? }))
}

/// A file that was there stays intact if the copy breaks off.
fn write_whole(mut content: impl Read, path: &Path) -> io::Result<u64> {
    let folder = path.parent().unwrap_or(path);
    // Created here and not by the library, which would make it private to this user.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    let count = io::copy(&mut content, &mut draft)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(count)
}

async fn provenance(Open(open): Open, Params(query): Params<ProvenanceQuery>) -> Reply<ProvenancePage> {
    let not_a_page = |_| ApiError::new(ErrorCode::BadRequest, "`before` must be the `next` of a page.");
    let before = query.before.map(|id| id.parse()).transpose().map_err(not_a_page)?;
    let (text, limit) = (query.query.unwrap_or_default(), page_size(query.limit));
    // One more than is wanted tells whether there is another page.
    let search = move |engine: &Engine| Ok(engine.provenance(&text, before, limit + 1)?);
    let mut events = open.session.with_engine(search).await?;
    let next = (events.len() > limit).then(|| events[limit - 1].id.clone());
    events.truncate(limit);
    Ok(Json(ProvenancePage { events, next }))
}

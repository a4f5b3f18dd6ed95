//! Queues and content.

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
    ApiError, App, ContentQuery, Count, DropRequest, ErrorCode, ListQueueRequest, MoveQueueRequest, RetryRequest,
    SaveContentRequest,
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
}

async fn list(Open(open): Open, Body(request): Body<ListQueueRequest>) -> Reply<QueueListing> {
    let ListQueueRequest { queue, offset, limit } = request;
    let list = move |engine: &Engine| Ok(engine.list_queue(&queue, offset.unwrap_or(0), page_size(limit))?);
    open.session.with_engine(list).await.map(Json)
}

/// Taking data out of a queue may clear the way for an outside edit, or clear up a stray.
async fn take_out(
    Open(open): Open,
    action: &str,
    detail: String,
    call: impl FnOnce(&Engine) -> Result<u64, EngineError> + Send + 'static,
) -> Reply<Count> {
    let count = open.session.with_engine(|engine| Ok(call(engine)?)).await?;
    open.session.audit(action, &format!("{count} from {detail}")).await;
    open.session.retry_outside_edit().await;
    Ok(Json(Count { count }))
}

async fn drop_queued(open: Open, Body(request): Body<DropRequest>) -> Reply<Count> {
    take_out(open, "Drop", request.queue.to_string(), move |engine| {
        engine.drop_queued(&request.queue, request.ticket.as_deref())
    })
    .await
}

async fn retry(open: Open, Body(request): Body<RetryRequest>) -> Reply<Count> {
    take_out(open, "Retry", request.processor.clone(), move |engine| {
        engine.retry_parked(&request.processor, request.ticket.as_deref())
    })
    .await
}

async fn move_queued(open: Open, Body(request): Body<MoveQueueRequest>) -> Reply<Count> {
    take_out(open, "Move", request.queue.to_string(), move |engine| engine.move_queued(&request.queue, &request.to))
        .await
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
        let mut content = engine.content(&request.handle, 0)?;
        let unsaved = |error| ApiError::io("save", &path, error);
        let count = write_whole(&path, |file| io::copy(&mut content, file).map_err(unsaved))?;
        engine.note_download(&request.flowfile, &request.handle, &path.to_string_lossy())?;
        Ok(Count { count })
    };
    open.session.with_engine(save).await.map(Json)
}

/// A file that was there stays intact if the writing breaks off.
pub(super) fn write_whole<T>(path: &Path, write: impl FnOnce(&mut File) -> Result<T, ApiError>) -> Result<T, ApiError> {
    let (folder, unsaved) = (path.parent().unwrap_or(path), |error| ApiError::io("save", path, error));
    // Created here and not by the library, which would make it private to this user.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path)).map_err(unsaved)?;
    let result = write(draft.as_file_mut())?;
    draft.as_file().sync_all().map_err(unsaved)?;
    draft.persist(path).map_err(|error| unsaved(error.error))?;
    Ok(result)
}

//! Queues and content.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use axum::Json;
use axum::extract::State;
use axum::http::Request;
use futures_util::StreamExt;
use leat_engine::{Engine, EngineError};
use leat_flow::QueueListing;
use tower::ServiceExt;

use super::Access::{Operate, Window};
use super::{BASE, Body, Bytes, Open, Params, Reply, Routes, page_size};
use crate::{
    ApiError, App, Caller, ContentQuery, Count, DownloadQuery, DropRequest, ErrorCode, ListQueueRequest,
    MoveQueueRequest, RetryRequest, SaveRequest, SelectRequest, Selected, accepted, blocking, streamed,
};

const USUAL_CONTENT_BYTES: u64 = 64 << 10;
const MAX_CONTENT_BYTES: u64 = 16 << 20;

pub(super) fn routes(routes: Routes) -> Routes {
    routes
        .post("/queue/list", Operate, list, "What is in a connection, or parked at or held by a processor.")
        .post("/queue/select", Operate, select, "Counts what a queue or a group holds now, and names that selection.")
        .post("/queue/drop", Operate, drop_queued, "Drops one FlowFile, a selection, or all.")
        .post("/queue/retry", Operate, retry, "Hands parked FlowFiles to their processor again.")
        .post("/queue/move", Operate, move_queued, "Moves a queue's FlowFiles to a connection.")
        .get("/content", Operate, content, "A stretch of content, with its secrets masked.")
        .get("/content/download", Operate, download, "The whole of it, as it is. Provenance notes who took it.")
        .post("/save", Window, save, "Writes what a `GET` route gives to a file, and says how many bytes.")
}

async fn list(Open(open): Open, Body(request): Body<ListQueueRequest>) -> Reply<QueueListing> {
    let ListQueueRequest { queue, offset, limit } = request;
    let list = move |engine: &Engine| Ok(engine.list_queue(&queue, offset.unwrap_or(0), page_size(limit))?);
    open.session.with_engine(list).await.map(Json)
}

async fn select(Open(open): Open, Body(request): Body<SelectRequest>) -> Reply<Selected> {
    open.session.select(request).await.map(Json)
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

async fn drop_queued(open: Open, Body(DropRequest { queue, ticket, selection }): Body<DropRequest>) -> Reply<Count> {
    let which = open.0.session.which(ticket, selection)?;
    take_out(open, "Drop", queue.to_string(), move |engine| engine.drop_queued(&queue, which)).await
}

async fn retry(open: Open, Body(RetryRequest { processor, ticket, selection }): Body<RetryRequest>) -> Reply<Count> {
    let which = open.0.session.which(ticket, selection)?;
    take_out(open, "Retry", processor.clone(), move |engine| engine.retry_parked(&processor, which)).await
}

async fn move_queued(open: Open, Body(request): Body<MoveQueueRequest>) -> Reply<Count> {
    let MoveQueueRequest { queue, to, selection } = request;
    let which = open.0.session.which(None, selection)?;
    take_out(open, "Move", queue.to_string(), move |engine| engine.move_queued(&queue, which, &to)).await
}

async fn content(Open(open): Open, Params(query): Params<ContentQuery>) -> Result<Bytes, ApiError> {
    let length = query.length.unwrap_or(USUAL_CONTENT_BYTES);
    if length > MAX_CONTENT_BYTES {
        let message = format!("Ask for {} MB of content at most at a time.", MAX_CONTENT_BYTES >> 20);
        return Err(ApiError::new(ErrorCode::BadRequest, message));
    }
    let read = move |engine: &Engine| Ok(engine.masked_content(&query.handle, query.offset.unwrap_or(0), length)?);
    Ok(Bytes(open.session.with_engine(read).await?.into()))
}

async fn download(Open(open): Open, Params(query): Params<DownloadQuery>) -> Result<Bytes, ApiError> {
    let engine = open.session.engine().clone();
    let taker = Caller::current().map_or("saved by the user".into(), |caller| format!("saved by {}", caller.name));
    let write = move |out: &mut dyn Write| {
        let mut content = engine.content(&query.handle, 0)?;
        engine.note_download(&query.flowfile, &query.handle, &taker)?;
        io::copy(&mut content, out).map(drop).map_err(ApiError::failed)
    };
    streamed(write).await.map(Bytes)
}

/// A file that was there stays intact if the writing breaks off.
async fn save(State(app): State<App>, Body(SaveRequest { route, path }): Body<SaveRequest>) -> Reply<Count> {
    let request = Request::get(format!("{BASE}/{route}")).body(axum::body::Body::empty());
    let Ok(reply) = app.router().oneshot(request.map_err(|error| ApiError::new(ErrorCode::BadRequest, error))?).await;
    let (mut pieces, runtime) = (accepted(reply).await?.into_data_stream(), tokio::runtime::Handle::current());
    blocking(move || {
        let path = Path::new(&path);
        let unsaved = |error| ApiError::io("save", path, error);
        // Created here and not by the library, which would make it private to this user.
        let draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |path| File::create_new(path));
        let (mut draft, mut count) = (draft.map_err(unsaved)?, 0);
        while let Some(piece) = runtime.block_on(pieces.next()).transpose().map_err(ApiError::failed)? {
            draft.write_all(&piece).map_err(unsaved)?;
            count += piece.len() as u64;
        }
        draft.as_file().sync_all().map_err(unsaved)?;
        draft.persist(path).map_err(|error| unsaved(error.error))?;
        Ok(Json(Count { count }))
    })
    .await
}

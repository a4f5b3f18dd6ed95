//! The routes that only other nodes may call.

use std::io::{self, BufReader, Read};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes};
use axum::extract::{Query, Request, State};
use axum::http::HeaderValue;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::post;
use axum::{Json, Router};
use futures_util::StreamExt;
use leat_app::{ApiError, Caller, ErrorCode, blocking};
use leat_engine::{Answer, Manifest};
use leat_http::{bearer_of, fingerprint};
use tokio::runtime::Handle;

use crate::Cluster;
use crate::heartbeat::Heartbeat;
use crate::peer::{CALLER, PROOF};

const WAIT_FOR_ROOM: Duration = Duration::from_secs(1);
const SILENCE: Duration = Duration::from_secs(60);

type Node = State<Arc<Cluster>>;

impl Cluster {
    pub fn door(self: &Arc<Self>) -> Router {
        let routes = Router::new()
            .route("/heartbeat", post(heartbeat))
            .route("/offer", post(offer))
            .route("/transfer", post(transfer))
            .route("/drain", post(drain))
            .route("/queue-task", post(crate::queue_tasks::perform))
            .route_service("/api/{*route}", self.local.clone());
        Router::new().nest("/node", routes.layer(from_fn_with_state(self.clone(), guard))).with_state(self.clone())
    }
}

async fn guard(State(cluster): Node, mut request: Request, next: Next) -> Result<Response, ApiError> {
    if bearer_of(request.headers()).map(fingerprint) != Some(fingerprint(&cluster.key)) {
        return Err(ApiError::new(ErrorCode::Unauthorized, "Only the nodes of this cluster may call this."));
    }
    let caller =
        request.headers().get(CALLER).and_then(|caller| serde_json::from_slice::<Caller>(caller.as_bytes()).ok());
    caller.into_iter().for_each(|caller| _ = request.extensions_mut().insert(caller));
    let mut response = next.run(request).await;
    response.headers_mut().insert(PROOF, HeaderValue::try_from(&cluster.proof).map_err(ApiError::failed)?);
    Ok(response)
}

async fn heartbeat(State(cluster): Node) -> Json<Heartbeat> {
    Json(cluster.own_heartbeat())
}

async fn offer(State(cluster): Node, Json(manifest): Json<Manifest>) -> Result<Json<Answer>, ApiError> {
    let (engine, deadline) = (cluster.session.engine(), tokio::time::Instant::now() + WAIT_FOR_ROOM);
    loop {
        let (progress, asked, manifest) = (engine.progress(), engine.clone(), manifest.clone());
        let answer = blocking(move || Ok(asked.answer(&manifest)?)).await?;
        if answer != Answer::Later || tokio::time::timeout_at(deadline, progress).await.is_err() {
            return Ok(Json(answer));
        }
    }
}

async fn transfer(
    State(cluster): Node,
    Query(manifest): Query<Manifest>,
    body: Body,
) -> Result<Json<Answer>, ApiError> {
    let mut stream = BufReader::new(Arriving(body.into_data_stream(), Bytes::new()));
    blocking(move || Ok(cluster.session.engine().take_in(&manifest, &mut stream)?)).await.map(Json)
}

async fn drain(State(cluster): Node, Json(ids): Json<Vec<String>>) -> Result<Json<()>, ApiError> {
    cluster.session.catch_up().await?;
    Ok(Json(cluster.session.engine().drain(&ids).await?))
}

/// A body for blocking code to read, and what is left of its last piece.
struct Arriving(BodyDataStream, Bytes);

impl Read for Arriving {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.1.is_empty() {
            let next = Handle::current().block_on(tokio::time::timeout(SILENCE, self.0.next()))?;
            let Some(piece) = next.transpose().map_err(io::Error::other)? else { return Ok(0) };
            self.1 = piece;
        }
        (&*self.1.split_to(self.1.len().min(buffer.len()))).read(buffer)
    }
}

//! A flow over HTTP: the routes over any [`leat_app::FlowApi`], the client that is one, and the server with its tokens.

mod client;
mod error;
mod guard;
mod listen;
mod metrics;
mod page;
mod routes;
mod tokens;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::get;
use leat_app::{ErrorCode, FlowApi, Session};

pub use client::{Client, Transport, read_reply};
pub use error::HttpError;
pub use guard::bearer_of;
pub use listen::{ListenOptions, Listener};
pub use routes::{RemoteFlow, describe_all_routes, server_routes, window_routes};
pub use tokens::{Tokens, fingerprint, new_secret, write_private};

/// `api` is behind the tokens. `nodes` is for the other nodes of a cluster, and has its own guard.
pub fn router(
    listener: &Listener,
    tokens: Tokens,
    session: Arc<Session>,
    api: Arc<dyn FlowApi>,
    nodes: Router,
) -> Router {
    let closed = Router::new()
        .route("/metrics", get(metrics::show))
        .route_service("/api/{*route}", server_routes(api))
        .layer(from_fn_with_state(tokens, guard::check_token));
    let open = Router::new().route("/healthz", get(health)).fallback(page::show);
    (closed.merge(open).with_state(session).merge(nodes))
        .layer(from_fn_with_state(listener.names.clone(), guard::check_origin))
        .layer(map_response(guard::add_headers))
}

/// Says no more than that, since it needs no token.
async fn health(State(session): State<Arc<Session>>) -> Result<&'static str, HttpError> {
    let has_failed = leat_app::blocking(move || Ok(session.engine().check_storage()?)).await.is_err();
    if has_failed { Err(HttpError::new(ErrorCode::Failed, "The data folder cannot be written.")) } else { Ok("ok\n") }
}

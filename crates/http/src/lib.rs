//! The designer and the API over HTTP, behind tokens.

mod guard;
mod listen;
mod metrics;
mod page;
mod tokens;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::get;
use leat_app::{ApiError, Session};

pub use guard::bearer_of;
pub use listen::{Listener, Reach};
pub use tokens::{Tokens, fingerprint, new_secret, write_private};

/// `api` is behind the tokens. `nodes` is for the other nodes of a cluster, and has its own guard.
pub fn router(listener: &Listener, tokens: Tokens, session: Arc<Session>, api: Router, nodes: Router) -> Router {
    let closed = Router::new()
        .route("/metrics", get(metrics::show))
        .route_service("/api/{*route}", api)
        .layer(from_fn_with_state(tokens, guard::check_token));
    let open = Router::new().route("/healthz", get(health)).fallback(page::show);
    (closed.merge(open).with_state(session).merge(nodes))
        .layer(from_fn_with_state(listener.names.clone(), guard::check_origin))
        .layer(map_response(guard::add_headers))
}

/// Says no more than that, since it needs no token.
async fn health(State(session): State<Arc<Session>>) -> Result<&'static str, ApiError> {
    let has_failed = leat_app::blocking(move || Ok(session.engine().check_storage()?)).await.is_err();
    if has_failed { Err(ApiError::failed("The data folder cannot be written.")) } else { Ok("ok\n") }
}

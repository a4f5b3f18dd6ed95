//! The routes, as docs/api.md lists them. A handler unpacks a request and calls one thing.

mod connectors;
mod data;
mod editing;
mod expressions;
mod home;
mod preview;
mod provenance;
mod running;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, FromRequest, FromRequestParts, Query, Request};
use axum::http::request::Parts;
use axum::http::{Method, Uri};
use axum::{Json, Router};
use leat_model::MAX_FLOW_BYTES;
use serde::de::DeserializeOwned;

use crate::app::OpenFlow;
use crate::{ApiError, App, ErrorCode};

type Reply<T> = Result<Json<T>, ApiError>;

pub(crate) fn router(app: App) -> Router {
    let routes = Router::new()
        .merge(home::routes())
        .merge(editing::routes())
        .merge(expressions::routes())
        .merge(running::routes())
        .merge(connectors::routes())
        .merge(preview::routes())
        .merge(provenance::routes())
        .merge(data::routes());
    Router::new()
        .nest("/api/v1", routes)
        .fallback(no_route)
        .method_not_allowed_fallback(no_route)
        // Room for a whole flow, or a few samples, escaped as JSON.
        .layer(DefaultBodyLimit::max(2 * MAX_FLOW_BYTES.max(5 * leat_sdk::MAX_SAMPLE.0 as usize)))
        .with_state(app)
}

async fn no_route(method: Method, uri: Uri) -> ApiError {
    ApiError::new(ErrorCode::NotFound, format!("There is no route {method} {}.", uri.path()))
}

/// How many items a page holds.
fn page_size(limit: Option<usize>) -> usize {
    limit.unwrap_or(100).clamp(1, 1000)
}

/// A JSON body. Unlike axum's own extractors, these refuse with an [`ApiError`].
struct Body<T>(T);

impl<T: DeserializeOwned> FromRequest<App> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self, ApiError> {
        match Json::from_request(request, app).await {
            Ok(Json(body)) => Ok(Self(body)),
            Err(rejection) => Err(ApiError::new(ErrorCode::BadRequest, rejection.body_text())),
        }
    }
}

/// A query string.
struct Params<T>(T);

impl<T: DeserializeOwned> FromRequestParts<App> for Params<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self, ApiError> {
        match Query::try_from_uri(&parts.uri) {
            Ok(Query(params)) => Ok(Self(params)),
            Err(rejection) => Err(ApiError::new(ErrorCode::BadRequest, rejection.body_text())),
        }
    }
}

/// The flow that is open.
struct Open(Arc<OpenFlow>);

impl FromRequestParts<App> for Open {
    type Rejection = ApiError;

    async fn from_request_parts(_: &mut Parts, app: &App) -> Result<Self, ApiError> {
        app.open_flow().map(Self)
    }
}

//! The routes. A handler unpacks a request and calls one thing.

mod connecting;
mod connectors;
mod data;
mod editing;
mod expressions;
mod folders;
mod home;
mod preview;
mod provenance;
mod running;
mod served;
mod table;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, FromRequest, FromRequestParts, Query, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::MethodRouter;
use axum::{Json, Router};
use serde::de::DeserializeOwned;
pub(crate) use table::BASE;
use table::{Access, Bytes, Route, Routes};

use crate::app::OpenFlow;
use crate::{ApiError, App, Caller, ErrorCode, Role};

/// Room for a whole flow, or a few samples, escaped as JSON.
pub const MAX_REQUEST_BYTES: usize = 40 << 20;

type Reply<T> = Result<Json<T>, ApiError>;

fn all() -> Routes {
    let groups = [
        home::routes,
        editing::routes,
        expressions::routes,
        folders::routes,
        running::routes,
        data::routes,
        provenance::routes,
        preview::routes,
        connectors::routes,
        served::routes,
        connecting::routes,
    ];
    groups.into_iter().fold(Routes::default(), |routes, group| group(routes))
}

fn of_server() -> Routes {
    Routes(all().0.into_iter().filter(|route| route.access != Access::Window).collect())
}

/// An OpenAPI document that has the window's own routes too.
pub fn describe_all_routes() -> serde_json::Value {
    all().openapi()
}

pub(crate) fn for_window(app: App) -> Router {
    assemble(all(), app.clone(), |Route { access, handler, .. }| match access {
        Access::Window => handler,
        _ => handler.route_layer(from_fn_with_state(app.clone(), relay)),
    })
}

pub(crate) fn for_server(app: App) -> Router {
    assemble(of_server(), app, |route| route.handler.route_layer(from_fn_with_state(route.access, admit)))
}

fn assemble(routes: Routes, app: App, wrap: impl Fn(Route) -> MethodRouter<App>) -> Router {
    let add = |router: Router<App>, route: Route| router.route(&format!("{BASE}{}", route.path), wrap(route));
    let router = routes.0.into_iter().fold(Router::new(), add);
    let router = router.fallback(no_route).method_not_allowed_fallback(no_route);
    router.layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES)).with_state(app)
}

/// While a window watches a server, that one answers.
async fn relay(State(app): State<App>, request: Request, next: Next) -> Result<Response, ApiError> {
    let Some(server) = app.watched_server() else { return Ok(next.run(request).await) };
    let (Parts { method, uri, .. }, body) = request.into_parts();
    let reply =
        server.send(method, uri.path_and_query().map_or("", |path| path.as_str()), HeaderMap::new(), body).await?;
    // Whatever the server calls its answer, it is never taken for a page.
    let status = reply.status();
    Ok(axum::response::IntoResponse::into_response((status, Bytes(reply.into_body()))))
}

async fn admit(State(access): State<Access>, request: Request, next: Next) -> Result<Response, ApiError> {
    let caller = request.extensions().get::<Caller>().cloned();
    let caller = caller.ok_or_else(|| ApiError::new(ErrorCode::Unauthorized, "A token is needed."))?;
    if access != Access::Watch && caller.role != Role::Operator {
        let message = format!("The token `{}` is read-only: it changes nothing and sees no data.", caller.name);
        return Err(ApiError::new(ErrorCode::Forbidden, message));
    }
    // In a task of its own, so that a client that goes away cannot cut a change in half.
    tokio::spawn(caller.doing(next.run(request))).await.map_err(ApiError::failed)
}

async fn no_route(method: Method, uri: Uri) -> ApiError {
    ApiError::new(ErrorCode::NotFound, format!("There is no route {method} {}.", uri.path()))
}

/// How many items a page holds.
pub fn page_size(limit: Option<usize>) -> usize {
    limit.unwrap_or(100).clamp(1, 1000)
}

/// A JSON body. Unlike axum's own extractors, these refuse with an [`ApiError`].
pub(crate) struct Body<T>(T);

impl<T: DeserializeOwned> FromRequest<App> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self, ApiError> {
        match Json::from_request(request, app).await {
            Ok(Json(body)) => Ok(Self(body)),
            Err(rejection) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => Err(ApiError::too_large()),
            Err(rejection) => Err(ApiError::new(ErrorCode::BadRequest, rejection.body_text())),
        }
    }
}

/// A query string.
pub(crate) struct Params<T>(T);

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
pub(crate) struct Open(Arc<OpenFlow>);

impl FromRequestParts<App> for Open {
    type Rejection = ApiError;

    async fn from_request_parts(_: &mut Parts, app: &App) -> Result<Self, ApiError> {
        app.open_flow().map(Self)
    }
}

//! The routes. A handler unpacks a request and calls one method.

mod bodies;
mod flow;
mod table;
mod window;

use std::sync::{Arc, LazyLock};

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{Method, Uri};
use axum::middleware::{Next, from_fn_with_state, map_request_with_state};
use axum::response::Response;
use axum::routing::MethodRouter;
use axum::{Extension, Json, Router};
use bodies::{Body, Bytes, FromResponse};
pub use flow::RemoteFlow;
use leat_app::{
    ApiError, Caller, Count, Desktop, ErrorCode, FlowApi, MAX_REQUEST_BYTES, Role, SaveRequest, save_stream,
};
use serde_json::Value;
use table::{Access, BASE, Route, Routes};
use tower::ServiceExt;

use crate::error::HttpError;

fn of_server() -> Routes {
    flow::routes(Routes::default()).get(
        "/openapi.json",
        Access::Watch,
        openapi,
        "The OpenAPI document of a server's routes.",
    )
}

fn of_window() -> Routes {
    window::routes(of_server()).post(
        "/save",
        Access::Window,
        save,
        "Writes what a `GET` route gives to a file, and says how many bytes.",
    )
}

/// An OpenAPI document that has the window's own routes too.
pub fn describe_all_routes() -> Value {
    of_window().openapi()
}

pub fn window_routes(desktop: Desktop) -> Router {
    assemble(of_window(), |route| route.handler).layer(map_request_with_state(desktop, add_desktop))
}

/// Each request must have a [`Caller`] among its extensions.
pub fn server_routes(flow: Arc<dyn FlowApi>) -> Router {
    let guarded = |route: Route| route.handler.route_layer(from_fn_with_state(route.access, authorize));
    assemble(of_server(), guarded).layer(Extension(flow))
}

fn assemble(routes: Routes, wrap: impl Fn(Route) -> MethodRouter) -> Router {
    let mut router = Router::new();
    for route in routes.0 {
        router = router.route(&format!("{BASE}{}", route.path), wrap(route));
    }
    router.fallback(no_route).method_not_allowed_fallback(no_route).layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
}

/// Which flow a window shows can change from one request to the next.
async fn add_desktop(State(desktop): State<Desktop>, mut request: Request) -> Request {
    request.extensions_mut().insert(desktop.flow());
    request.extensions_mut().insert(desktop);
    request
}

async fn authorize(State(access): State<Access>, request: Request, next: Next) -> Result<Response, HttpError> {
    let caller = request.extensions().get::<Caller>().cloned();
    let caller = caller.ok_or_else(|| HttpError::new(ErrorCode::Unauthorized, "A token is needed."))?;
    if access != Access::Watch && caller.role != Role::Operator {
        let message = format!("The token `{}` is read-only: it changes nothing and sees no data.", caller.name);
        return Err(HttpError::new(ErrorCode::Forbidden, message));
    }
    // In a task of its own, so that a client that goes away cannot cut a change in half.
    Ok(tokio::spawn(caller.scope(next.run(request))).await.map_err(ApiError::failed)?)
}

async fn no_route(method: Method, uri: Uri) -> HttpError {
    HttpError::new(ErrorCode::NotFound, format!("There is no route {method} {}.", uri.path()))
}

async fn openapi() -> Json<&'static Value> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(|| of_server().openapi());
    Json(&DOCUMENT)
}

async fn save(
    Extension(desktop): Extension<Desktop>,
    Body(request): Body<SaveRequest>,
) -> Result<Json<Count>, HttpError> {
    let get = Request::get(format!("{BASE}/{}", request.route)).body(axum::body::Body::empty());
    let get = get.map_err(|error| HttpError::new(ErrorCode::BadRequest, error))?;
    let Ok(response) = window_routes(desktop).oneshot(get).await;
    let Bytes(pieces) = Bytes::from_response(response, BASE).await?;
    Ok(Json(Count { count: save_stream(pieces, request.path.into()).await? }))
}

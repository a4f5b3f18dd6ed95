//! Carries the API between the page and the router, in-process: no port is opened.

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{HeaderValue, Method, Request, Response, StatusCode, header};
use leat_app::Desktop;
use leat_platform::PAGE_ORIGIN;
use tauri::async_runtime::{JoinHandle, Mutex, spawn};
use tauri::ipc::{Channel, InvokeResponseBody};
use tauri::{State, Url};
use tower::ServiceExt;

pub fn is_own_page(url: &Url) -> bool {
    let rest = url.as_str().strip_prefix(PAGE_ORIGIN);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A URI scheme cannot stream, so the reply is whole. The router bounds its size.
pub async fn answer(router: Router, request: Request<Vec<u8>>) -> Response<Vec<u8>> {
    let mut response = if request.method() == Method::OPTIONS {
        Response::default()
    } else {
        let Ok(response) = router.oneshot(request.map(Body::from)).await;
        let (mut head, body) = response.into_parts();
        let body = to_bytes(body, usize::MAX).await.map(Vec::from).unwrap_or_else(|error| {
            head.status = StatusCode::INTERNAL_SERVER_ERROR;
            error.to_string().into_bytes()
        });
        Response::from_parts(head, body)
    };
    // To the web view, the page and the `leat` scheme are different origins.
    for (name, value) in [
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, PAGE_ORIGIN),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, "content-type"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// The task that feeds the page.
#[derive(Default)]
pub struct Forwarder(Mutex<Option<JoinHandle<()>>>);

/// Replaces the subscription before it, whose page is gone after a reload.
#[tauri::command]
pub async fn subscribe(
    desktop: State<'_, Desktop>,
    forwarder: State<'_, Forwarder>,
    channel: Channel<InvokeResponseBody>,
) -> tauri::Result<()> {
    let desktop = Desktop::clone(&desktop);
    let task =
        spawn(async move { desktop.follow(|event| channel.send(InvokeResponseBody::Json(event)).is_ok()).await });
    if let Some(earlier) = forwarder.0.lock().await.replace(task) {
        earlier.abort();
    }
    Ok(())
}

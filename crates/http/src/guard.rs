//! What a request must show before it is answered.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use leat_app::{ApiError, ErrorCode, MAX_REQUEST_BYTES};

use crate::error::HttpError;
use crate::listen::Names;
use crate::tokens::Tokens;

/// How soon a page that gets no events learns that its token was revoked.
const RECHECK_PAUSE: Duration = Duration::from_secs(2);

fn text_of(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub fn bearer_of(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = text_of(headers, header::AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// Keeps out other sites' pages, also those whose name has been pointed at this address.
pub async fn check_origin(
    State(names): State<Arc<Names>>,
    request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    let host = text_of(request.headers(), header::HOST).unwrap_or_default();
    if !host.parse::<Authority>().is_ok_and(|authority| names.has(authority.host())) {
        let message = "This server does not go by that name. If it should, start it with `--host NAME`.";
        return Err(HttpError::new(ErrorCode::Forbidden, message));
    }
    let is_own = |origin: &str| origin.split_once("://").is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(host));
    if !text_of(request.headers(), header::ORIGIN).is_none_or(is_own) {
        return Err(HttpError::new(ErrorCode::Forbidden, "A page from another origin may not call this server."));
    }
    Ok(next.run(request).await)
}

pub async fn check_token(State(tokens): State<Tokens>, mut request: Request, next: Next) -> Response {
    let token = bearer_of(request.headers()).unwrap_or_default().to_owned();
    let Some(caller) = tokens.caller(&token) else {
        let message = "This server needs a token that it knows, as `Authorization: Bearer TOKEN`.";
        return ([(header::WWW_AUTHENTICATE, "Bearer")], HttpError::new(ErrorCode::Unauthorized, message))
            .into_response();
    };
    let length = text_of(request.headers(), header::CONTENT_LENGTH).and_then(|length| length.parse::<u64>().ok());
    if length > Some(MAX_REQUEST_BYTES as u64) {
        return HttpError(ApiError::too_large()).into_response();
    }
    request.extensions_mut().insert(caller);
    let response = next.run(request).await;
    if text_of(response.headers(), header::CONTENT_TYPE) != Some("text/event-stream") {
        return response;
    }
    let revoked = until_revoked(tokens.clone(), token.clone());
    let is_still_known = move |_: &_| std::future::ready(tokens.caller(&token).is_some());
    response.map(|events| Body::from_stream(events.into_data_stream().take_while(is_still_known).take_until(revoked)))
}

async fn until_revoked(tokens: Tokens, token: String) {
    while tokens.caller(&token).is_some() {
        tokio::time::sleep(RECHECK_PAUSE).await;
    }
}

pub async fn add_headers(mut response: Response) -> Response {
    let always = [
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in always {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

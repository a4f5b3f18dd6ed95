//! Another Leat's API, over HTTP.

use std::path::Path;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::http::{HeaderMap, Method, header};
use axum::response::Response;
use futures_util::StreamExt;
use leat_tls::{Tls, explain};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::{Host, Url};

use crate::routes::BASE;
use crate::{ApiError, ErrorCode, LiveEvent};

const CONNECT_TIME: Duration = Duration::from_secs(5);
/// A server closes an idle connection after ten seconds, and a request must not run into that.
const IDLE_TIME: Duration = Duration::from_secs(5);
/// Three of the server's keep-alive comments.
const SILENCE: Duration = Duration::from_secs(45);
const RECONNECT_PAUSE: Duration = Duration::from_secs(1);
const MAX_REPLY_BYTES: usize = 256 << 20;

#[derive(Clone)]
pub struct Remote {
    address: String,
    token: String,
    client: reqwest::Client,
}

impl Remote {
    /// `authorities` is a PEM file to trust in place of the system's.
    pub fn new(address: &str, token: &str, authorities: Option<&Path>) -> Result<Self, ApiError> {
        let refuse = |why: &str| ApiError::new(ErrorCode::BadRequest, why);
        let url = Url::parse(address.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| refuse("Give an address such as https://flows.example:8470."))?;
        let is_loopback = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        if url.scheme() == "http" && !is_loopback {
            return Err(refuse("Another computer needs an https:// address, or the token could be read on its way."));
        }
        let tls = Tls { authorities: authorities.map(Into::into), ..Tls::default() }.client();
        let builder = reqwest::Client::builder().tls_backend_preconfigured(tls.map_err(|why| refuse(&why))?);
        let builder = builder.no_proxy().redirect(reqwest::redirect::Policy::none()).connect_timeout(CONNECT_TIME);
        let client = builder.pool_idle_timeout(IDLE_TIME).build().map_err(ApiError::failed)?;
        Ok(Self { address: url.origin().ascii_serialization(), token: token.into(), client })
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    pub(crate) fn is_at(&self, address: &str) -> bool {
        Url::parse(address.trim()).is_ok_and(|url| url.origin().ascii_serialization() == self.address)
    }

    pub(crate) fn token(&self) -> &str {
        &self.token
    }

    /// `path` is from the root, with its query. Only a failure on the way is an error.
    pub async fn send(&self, method: Method, path: &str, headers: HeaderMap, body: Body) -> Result<Response, ApiError> {
        let mut request = self.client.request(method.clone(), format!("{}{path}", self.address)).headers(headers);
        if method == Method::POST {
            let body = reqwest::Body::wrap_stream(body.into_data_stream());
            request = request.header(header::CONTENT_TYPE, "application/json").body(body);
        }
        let response = request.bearer_auth(&self.token).send().await.map_err(|error| {
            let message = format!("{} cannot be reached: {}", self.address, explain(&error.without_url()));
            ApiError::new(ErrorCode::Unreachable, message)
        })?;
        Ok(Response::<reqwest::Body>::from(response).map(Body::new))
    }

    /// A `POST` if there is a body.
    pub(crate) async fn call<T: DeserializeOwned>(&self, route: &str, body: Option<Value>) -> Result<T, ApiError> {
        let method = if body.is_some() { Method::POST } else { Method::GET };
        let body = body.map_or_else(Body::empty, |body| body.to_string().into());
        read_reply(self.send(method, &format!("{BASE}/{route}"), HeaderMap::new(), body).await?).await
    }

    /// Hands on each live event for as long as `deliver` takes them, and connects again after a break.
    pub(crate) async fn follow(&self, mut deliver: impl FnMut(String) -> bool) {
        while let Err(ApiError { message: cause, .. }) = self.follow_once(&mut deliver).await {
            if !deliver(LiveEvent::Lost { cause }.to_json()) {
                return;
            }
            tokio::time::sleep(RECONNECT_PAUSE).await;
        }
    }

    async fn follow_once(&self, deliver: &mut impl FnMut(String) -> bool) -> Result<(), ApiError> {
        let response = self.send(Method::GET, &format!("{BASE}/events"), HeaderMap::new(), Body::empty()).await?;
        let (mut pieces, mut line) = (accepted(response).await?.into_data_stream(), Vec::new());
        while let Ok(Some(Ok(piece))) = tokio::time::timeout(SILENCE, pieces.next()).await {
            for part in piece.split_inclusive(|byte| *byte == b'\n') {
                line.extend(part);
                if line.ends_with(b"\n")
                    && let Some(data) = std::mem::take(&mut line).strip_prefix(b"data:")
                    && !deliver(String::from_utf8_lossy(data).into())
                {
                    return Ok(());
                }
            }
        }
        Err(ApiError::new(ErrorCode::Unreachable, format!("The connection to {} broke off.", self.address)))
    }
}

/// The body of a reply that is no refusal.
pub async fn accepted(response: Response) -> Result<Body, ApiError> {
    let status = response.status();
    if status.is_success() {
        return Ok(response.into_body());
    }
    let bytes = to_bytes(response.into_body(), MAX_REPLY_BYTES).await.unwrap_or_default();
    Err(serde_json::from_slice(&bytes).unwrap_or_else(|_| not_leat(status)))
}

pub async fn read_reply<T: DeserializeOwned>(response: Response) -> Result<T, ApiError> {
    let bytes = to_bytes(accepted(response).await?, MAX_REPLY_BYTES).await;
    serde_json::from_slice(&bytes.map_err(|error| ApiError::new(ErrorCode::Unreachable, error))?).map_err(not_leat)
}

fn not_leat(cause: impl std::fmt::Display) -> ApiError {
    ApiError::new(ErrorCode::Unreachable, format!("The answer is not that of a Leat server: {cause}."))
}

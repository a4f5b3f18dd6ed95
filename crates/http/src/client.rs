//! Sending requests to another Leat.

use std::path::Path;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::http::{HeaderMap, Method, header};
use axum::response::Response;
use leat_app::{ApiError, ErrorCode, Reply};
use leat_sdk::async_trait;
use leat_tls::{Tls, explain};
use serde::de::DeserializeOwned;
use url::{Host, Url};

const CONNECT_TIME: Duration = Duration::from_secs(5);
/// A server closes an idle connection after ten seconds, and a request must not run into that.
const IDLE_TIME: Duration = Duration::from_secs(5);
const MAX_REPLY_BYTES: usize = 256 << 20;

/// The way to another Leat: a server with a token, or a node with the cluster's key.
#[async_trait]
pub trait Transport: Send + Sync {
    fn address(&self) -> &str;

    /// `path` is from the root, with its query. Only a failure on the way is an error.
    async fn send(&self, method: Method, path: &str, body: Body) -> Reply<Response>;
}

#[derive(Clone)]
pub struct Client {
    address: String,
    token: String,
    client: reqwest::Client,
}

impl Client {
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

    /// As [`Transport::send`], with further headers.
    pub async fn send_with(
        &self,
        method: Method,
        path: &str,
        headers: HeaderMap,
        body: Body,
    ) -> Result<Response, ApiError> {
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
}

#[async_trait]
impl Transport for Client {
    fn address(&self) -> &str {
        &self.address
    }

    async fn send(&self, method: Method, path: &str, body: Body) -> Reply<Response> {
        self.send_with(method, path, HeaderMap::new(), body).await
    }
}

/// The body of a reply that is no refusal.
pub(crate) async fn accepted(response: Response) -> Result<Body, ApiError> {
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

pub(crate) fn not_leat(cause: impl std::fmt::Display) -> ApiError {
    ApiError::new(ErrorCode::Unreachable, format!("The answer is not that of a Leat server: {cause}."))
}

use std::time::Duration;

use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::IntoResponse;
use leat_sdk::{
    Category, Component, ConfigError, Example, Next, Pattern, Processor, Result, Setup, Shape, Source, Spec,
    Transaction, async_trait,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::server::{Server, ServerSettings};

const PATIENCE: Duration = Duration::from_secs(30);

/// Makes a FlowFile of the body of each POST or PUT request.
///
/// The answer is 200 only once the data is safe on disk. Under back pressure, or when the disk is short
/// of room, it is 503, and the client should try again. `BASE/healthcheck` answers a GET with 200.
#[derive(Deserialize, JsonSchema)]
pub struct ListenHttp {
    /// The path at which it listens, without its first slash.
    #[schemars(extend("default" = "contentListener"))]
    base_path: String,
    #[serde(flatten)]
    server: ServerSettings,
    /// Headers with a name that this matches in full, in lower case, become attributes. Those that hold
    /// credentials never do.
    #[schemars(title = "Headers to receive as attributes", extend("advanced" = true))]
    http_headers_to_receive_as_attributes_regex: Option<Pattern>,
    /// The status of a successful answer.
    #[schemars(extend("default" = 200, "advanced" = true))]
    return_code: u16,
}

struct Listener {
    server: Server,
    headers: Option<Pattern>,
    status: StatusCode,
}

impl Component for ListenHttp {
    fn spec() -> Spec {
        let settings = "properties.listening_port = 8081\nproperties.base_path = \"orders\"";
        Spec::new("ListenHTTP", Category::Source, Shape::Source)
            .verifiable()
            .relationship("success", "One FlowFile for each request.")
            .writes("mime.type", "The request's `Content-Type`.")
            .writes("restlistener.remote.source.host", "The client's address.")
            .writes("restlistener.request.uri", "The path.")
            .example(Example::new("Take orders at http://127.0.0.1:8081/orders", settings).needs_server())
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let status = StatusCode::from_u16(self.return_code).ok().filter(StatusCode::is_success);
        let status = status.ok_or_else(|| ConfigError::property("return_code", "Choose a status from 200 to 299."))?;
        let base = self.base_path.trim().trim_matches('/').to_owned();
        let screen = move |head: &Parts| {
            let rest = head.uri.path().trim_matches('/').strip_prefix(&base);
            match (rest.map(|rest| rest.trim_start_matches('/')), &head.method) {
                (Some(""), &Method::POST | &Method::PUT) => None,
                (Some("healthcheck"), &Method::GET) => Some("OK".into_response()),
                (Some(""), _) => Some((StatusCode::METHOD_NOT_ALLOWED, [("allow", "POST, PUT")]).into_response()),
                _ => Some(StatusCode::NOT_FOUND.into_response()),
            }
        };
        let server = Server::new(self.server, PATIENCE, Box::new(screen), setup)?;
        Ok(Processor::source(Listener { server, headers: self.http_headers_to_receive_as_attributes_regex, status }))
    }
}

#[async_trait]
impl Source for Listener {
    async fn produce(&self, tx: &mut Transaction) -> Result<Next> {
        for mut arrival in self.server.arrivals(tx).await? {
            let mut flowfile = self.server.receive(&mut arrival, tx)?;
            for (name, value) in arrival.head.headers.iter().filter(|(name, _)| !super::is_credential(name.as_str())) {
                if self.headers.as_ref().map_or(Ok(false), |wanted| wanted.matches(name.as_str()))? {
                    flowfile.set(name.as_str(), String::from_utf8_lossy(value.as_bytes()));
                }
            }
            flowfile.set("restlistener.remote.source.host", arrival.peer.ip().to_string());
            flowfile.set("restlistener.request.uri", arrival.head.uri.path());
            tx.send(flowfile, "success")?;
            let (reply, status) = (arrival.reply, self.status);
            tx.after_sync(async move {
                // A client that has gone will send it again.
                let _ = reply.send(status.into_response());
                Ok(())
            });
        }
        Ok(if self.server.has_more() { Next::Now } else { Next::Idle })
    }

    async fn stopped(&self) {
        self.server.close().await;
    }
}

use std::sync::Arc;

use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use leat_sdk::{
    Category, Component, ConfigError, Example, FlowFile, Next, Pattern, Processor, Result, ServiceRef, Setup, Shape,
    Source, Spec, Transaction, async_trait,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::context_map::{EXAMPLE, IDENTIFIER, Waiting};
use super::server::{Server, ServerSettings};

/// Makes a FlowFile of each HTTP request, and keeps the client waiting for HandleHttpResponse.
///
/// Under back pressure the answer is 503. Headers that hold credentials do not become attributes. A
/// multipart body stays whole.
#[derive(Deserialize, JsonSchema)]
pub struct HandleHttpRequest {
    /// Where clients wait. HandleHttpResponse must use the same.
    #[schemars(title = "HTTP context map")]
    http_context_map: ServiceRef<Waiting>,
    #[serde(flatten)]
    server: ServerSettings,
    /// Only paths that this matches in full. Any other is answered with 404.
    allowed_paths: Option<Pattern>,
    /// Any other method is answered with 405.
    #[schemars(extend("default" = ["GET", "POST", "PUT", "DELETE"]))]
    allowed_methods: Vec<String>,
}

struct Handler {
    server: Server,
    waiting: Arc<Waiting>,
}

impl Component for HandleHttpRequest {
    fn spec() -> Spec {
        Spec::new("HandleHttpRequest", Category::Source, Shape::Source)
            .verifiable()
            .relationship("success", "One FlowFile for each request, with its body.")
            .writes(IDENTIFIER, "By which HandleHttpResponse finds the client.")
            .writes("http.method", "Such as `GET`.")
            .writes("http.request.uri", "The path.")
            .writes("http.query.string", "All after the question mark.")
            .writes("http.query.param.NAME", "Each parameter of that.")
            .writes("http.headers.NAME", "Each header, with its name in lower case.")
            .writes("http.remote.addr", "The client's address.")
            .writes("mime.type", "The request's `Content-Type`.")
            .example(
                Example::new("Serve a small API", &format!("properties.listening_port = 8081\n{EXAMPLE}"))
                    .needs_server(),
            )
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let (waiting, paths, methods) =
            (setup.service(&self.http_context_map)?, self.allowed_paths, self.allowed_methods);
        let screen = move |head: &Parts| {
            let is_known = paths.as_ref().is_none_or(|paths| paths.matches(head.uri.path()).unwrap_or(false));
            let is_allowed = methods.iter().any(|method| method.eq_ignore_ascii_case(head.method.as_str()));
            let refusal = if is_known { StatusCode::METHOD_NOT_ALLOWED } else { StatusCode::NOT_FOUND };
            (!is_known || !is_allowed).then(|| refusal.into_response())
        };
        let server = Server::new(self.server, waiting.expiration.0, Box::new(screen), setup)?;
        Ok(Processor::source(Handler { server, waiting }))
    }
}

#[async_trait]
impl Source for Handler {
    async fn produce(&self, tx: &mut Transaction) -> Result<Next> {
        for mut arrival in self.server.arrivals(tx).await? {
            let mut flowfile = self.server.receive(&mut arrival, tx)?;
            describe(&arrival.head, &mut flowfile);
            flowfile.set("http.remote.addr", arrival.peer.ip().to_string());
            // Random, since a FlowFile's own number is used again if its commit is lost.
            let identifier = uuid::Uuid::new_v4().to_string();
            flowfile.set(IDENTIFIER, &identifier);
            self.waiting.add(identifier, arrival.reply);
            tx.send(flowfile, "success")?;
        }
        Ok(if self.server.has_more() { Next::Now } else { Next::Idle })
    }

    async fn stopped(&self) {
        self.server.close().await;
    }
}

fn describe(head: &Parts, flowfile: &mut FlowFile) {
    let query = head.uri.query().unwrap_or_default();
    flowfile.set("http.method", head.method.as_str());
    flowfile.set("http.request.uri", head.uri.path());
    flowfile.set("http.query.string", query);
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        flowfile.set(&format!("http.query.param.{name}"), value);
    }
    for (name, value) in head.headers.iter().filter(|(name, _)| !super::is_credential(name.as_str())) {
        flowfile.set(&format!("http.headers.{name}"), String::from_utf8_lossy(value.as_bytes()));
    }
}

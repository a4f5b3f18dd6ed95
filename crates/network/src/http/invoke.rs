use std::io::{Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use leat_sdk::{
    BatchProcessor, Category, Component, ConfigError, Content, DataSize, Error, Example, Expr, FlowFile, Next, Pattern,
    Processor, PropertyKind, Result, ServiceRef, Setup, Shape, Spec, TimeSpan, Transaction, Verify, async_trait,
};
use leat_tls::Tls;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{self, HeaderMap, HeaderName};
use reqwest::{Method, Response, Url};
use schemars::JsonSchema;
use serde::Deserialize;

use super::client::{Client, Headers, Request, header_value, host_of};

const ESCAPED_IN_VALUES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const TIME_SLICE: Duration = Duration::from_millis(500);

/// Sends an HTTP request for each FlowFile, or on a schedule if nothing leads to it.
///
/// A value in the URL's path or query is escaped, so it stays one piece of text. An expression that ends
/// in `urlEncode()`, or that gives the start of the URL, is left as it is.
///
/// While the server is away, or answers 401, 408, 429 or 5xx, FlowFiles wait and are tried again; one that
/// fails while others pass is parked at the retry limit. To handle those answers yourself, connect `Retry`.
/// After a redirect to another host, no header or password is sent there.
#[derive(Deserialize, JsonSchema)]
pub struct InvokeHttp {
    /// The address.
    #[schemars(title = "HTTP URL", extend("sensitive" = true))]
    http_url: Expr,
    /// Such as `GET` or `POST`. With POST, PUT and PATCH, the content is the body.
    #[schemars(title = "HTTP method", extend("default" = "GET"))]
    http_method: Expr,
    /// The body's media type.
    #[schemars(extend("default" = "${mime.type}"))]
    request_content_type: Expr,
    /// For basic authentication.
    #[schemars(extend("advanced" = true))]
    request_username: Option<String>,
    /// For basic authentication.
    #[schemars(extend("sensitive" = true, "advanced" = true))]
    request_password: Option<String>,
    /// Whether POST, PUT and PATCH send the content.
    #[schemars(extend("default" = true, "advanced" = true))]
    request_body_enabled: bool,
    /// Attributes with a name that this matches in full are sent as headers.
    #[schemars(extend("advanced" = true))]
    request_header_attributes_pattern: Option<Pattern>,
    /// An attribute of the original that gets the answer's body, in place of a new FlowFile.
    #[schemars(extend("advanced" = true))]
    response_body_attribute_name: Option<String>,
    /// A body in an attribute is cut off after this many bytes.
    #[schemars(extend("default" = 256, "advanced" = true))]
    response_body_attribute_size: u64,
    /// The `filename` of the answer. It sees the `invokehttp` attributes. If unset, that of the request.
    #[schemars(extend("advanced" = true))]
    response_filename: Option<Expr>,
    /// Whether cookies are kept, in memory, and sent back to the host that set them.
    #[schemars(extend("default" = "disabled", "advanced" = true))]
    response_cookie_strategy: Cookies,
    /// Whether an answer other than 2xx goes to `Response` too.
    #[schemars(extend("default" = false, "advanced" = true))]
    response_generation_required: bool,
    /// Whether redirects are followed. One that would lose the body, or leave TLS, never is.
    #[schemars(extend("default" = true, "advanced" = true))]
    response_redirects_enabled: bool,
    /// A larger answer is a failure.
    #[schemars(extend("default" = "10 GB", "advanced" = true))]
    maximum_response_size: DataSize,
    /// How long it may take to connect.
    #[schemars(extend("default" = "5 sec", "advanced" = true))]
    connection_timeout: TimeSpan,
    /// How long the server may stay silent.
    #[schemars(extend("default" = "15 sec", "advanced" = true))]
    socket_read_timeout: TimeSpan,
    /// A private certificate authority, or a client certificate.
    #[schemars(title = "SSL context service", extend("advanced" = true))]
    ssl_context_service: Option<ServiceRef<Tls>>,
    /// An HTTP proxy, such as `http://proxy:3128`. The environment's is not used.
    #[schemars(extend("sensitive" = true, "advanced" = true))]
    proxy_url: Option<String>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Cookies {
    Disabled,
    AcceptAll,
}

struct Invoker {
    config: InvokeHttp,
    headers: Headers,
    client: Client,
}

struct Calls {
    invoker: Arc<Invoker>,
    has_input: bool,
}

struct Answer {
    url: Url,
    response: Response,
    body: Content,
}

impl Component for InvokeHttp {
    fn spec() -> Spec {
        let settings = r#"properties.http_url = "https://shop.internal/orders/${order}"
            properties.http_method = "PUT"
            dynamic.Accept = "application/json""#;
        Spec::new("InvokeHTTP", Category::Transform, Shape::Batch)
            .verifiable()
            .delivers()
            .dynamic("Header", "Is sent with the request, unless it comes to nothing.", PropertyKind::Text, true)
            .sensitive_dynamic()
            .relationship("Response", "The body of a 2xx answer, with its headers as attributes.")
            .ends("Original", "The FlowFile that was sent, after a 2xx answer.")
            .parks("Retry", "If connected: the FlowFile, after 401, 408, 429 or 5xx.")
            .parks("No Retry", "The FlowFile, after any other answer.")
            .parks("Failure", "FlowFiles of which no request can be made.")
            .writes("invokehttp.status.code", "The answer's status.")
            .writes("invokehttp.status.message", "Its usual name.")
            .writes("invokehttp.request.url", "The address, without its query.")
            .writes("invokehttp.response.body", "The start of an answer other than 2xx.")
            .example(Example::new("Send each order", settings).needs_server())
    }

    fn build(mut self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        if let Some(url) = self.http_url.as_literal() {
            parse_url(url).map_err(|error| ConfigError::property("http_url", error))?;
        }
        self.response_body_attribute_name.take_if(|name| name.is_empty());
        if self.response_body_attribute_name.is_some() {
            setup.remove_relationship("Response");
            // It now carries the result, and so must not end by omission.
            setup.remove_relationship("Original");
            setup.add_relationship("Original", "The FlowFile, with the answer in an attribute.")?;
        }
        let proxy = self.proxy_url.as_ref().filter(|url| !url.is_empty()).map(reqwest::Proxy::all).transpose();
        let client = Client {
            tls: Tls::of(setup, &self.ssl_context_service)?,
            proxy: proxy
                .map_err(|_| ConfigError::property("proxy_url", "Give an address such as `http://proxy:3128`."))?,
            connect_timeout: self.connection_timeout.0,
            silence: self.socket_read_timeout.0,
            follows_redirects: self.response_redirects_enabled,
            keeps_cookies: self.response_cookie_strategy == Cookies::AcceptAll,
            built: Default::default(),
        };
        let invoker = Arc::new(Invoker { headers: Headers::dynamic(setup)?, config: self, client });
        setup.verify_with(invoker.clone());
        Ok(Processor::batch(Calls { invoker, has_input: setup.has_input(TimeSpan::from_secs(60)) }))
    }
}

#[async_trait]
impl BatchProcessor for Calls {
    async fn process(&self, batch: Vec<FlowFile>, tx: &mut Transaction) -> Result<Next> {
        if batch.is_empty() && !self.has_input {
            let nothing = tx.create();
            let answer = self.invoker.request(&nothing, tx).await?;
            return self.invoker.route(nothing, answer, false, tx).map(|()| Next::Idle);
        }
        let (started, mut is_first, mut is_cut_short) = (Instant::now(), true, false);
        for flowfile in batch {
            is_cut_short |= tx.is_stopping() || started.elapsed() > TIME_SLICE;
            if is_cut_short {
                tx.put_back(flowfile);
                continue;
            }
            match self.invoker.request(&flowfile, tx).await {
                Ok(answer) => self.invoker.route(flowfile, answer, true, tx)?,
                Err(Error::Data(reason)) => tx.fail_to(flowfile, "Failure", reason)?,
                Err(fault) if is_first => return Err(fault),
                // A fault would have those before it sent again. The next call meets it.
                Err(_) => {
                    is_cut_short = true;
                    tx.put_back(flowfile);
                }
            }
            is_first = false;
        }
        Ok(Next::Idle)
    }

    fn batch_size(&self) -> u64 {
        50
    }

    async fn stopped(&self) {
        self.invoker.client.built.lock().take();
    }
}

impl Invoker {
    async fn request(&self, flowfile: &FlowFile, tx: &mut Transaction) -> Result<Answer> {
        let (config, url) = (&self.config, self.url(flowfile)?);
        let method = config.http_method.evaluate(flowfile)?.trim().to_uppercase();
        let method: Method = method.parse().map_err(|_| Error::data(format!("`{method}` is not an HTTP method.")))?;
        let has_body = config.request_body_enabled && matches!(method, Method::POST | Method::PUT | Method::PATCH);
        let (headers, open) = (self.headers(flowfile, has_body)?, tx.opener(flowfile));
        let request = Request { method, url: url.clone(), headers, body: has_body.then_some(&open) };
        let (mut response, mut writer) = (self.client.send(request).await?, tx.writer());
        if is_passing(response.status().as_u16()) && !tx.is_connected("Retry") {
            return Err(Error::fault(format!("{} answered {}.", host_of(&url), response.status())));
        }
        while let Some(piece) = self.client.next_piece(&mut response).await? {
            writer.write_all(&piece)?;
            if writer.size() > config.maximum_response_size.0 {
                return Err(Error::data(format!("The answer is larger than {}.", config.maximum_response_size)));
            }
        }
        Ok(Answer { url, response, body: writer.finish()? })
    }

    fn url(&self, flowfile: &FlowFile) -> Result<Url> {
        let template = &self.config.http_url;
        let text = template.evaluate_in_place(flowfile, |before, function, value| {
            let is_in_address = before.split_once("://").is_none_or(|(_, rest)| !rest.contains(['/', '?']));
            match value {
                _ if before.is_empty() || function == "urlEncode" => Ok(value.into()),
                "." | ".." if !is_in_address && !before.contains('?') => {
                    Err(Error::Data(format!("`{value}` would change the URL's path.")))
                }
                _ if is_in_address && value.contains(['/', '@', '?', '#', '\\']) => {
                    Err(Error::Data(format!("`{value}` cannot be part of a host.")))
                }
                _ if is_in_address => Ok(value.into()),
                _ => Ok(utf8_percent_encode(value, ESCAPED_IN_VALUES).to_string()),
            }
        });
        parse_url(&text?)
    }

    fn headers(&self, flowfile: &FlowFile, has_body: bool) -> Result<HeaderMap> {
        let (config, mut headers) = (&self.config, HeaderMap::new());
        for (name, value) in flowfile.attributes() {
            let is_wanted =
                config.request_header_attributes_pattern.as_ref().map_or(Ok(false), |names| names.matches(&name))?;
            match HeaderName::try_from(&name) {
                // These describe an earlier message.
                Ok(header::CONTENT_LENGTH | header::TRANSFER_ENCODING | header::HOST) | Err(_) => {}
                Ok(header) if is_wanted => drop(headers.insert(header, header_value(&name, &value)?)),
                Ok(_) => {}
            }
        }
        if has_body {
            let kind = Some(config.request_content_type.evaluate(flowfile)?).filter(|kind| !kind.is_empty());
            headers.insert(
                header::CONTENT_TYPE,
                header_value("Content-Type", kind.as_deref().unwrap_or("application/octet-stream"))?,
            );
        }
        headers.extend(self.login()?);
        headers.extend(self.headers.evaluate(flowfile)?);
        Ok(headers)
    }

    fn login(&self) -> Result<Option<(HeaderName, header::HeaderValue)>> {
        let InvokeHttp { request_username, request_password, .. } = &self.config;
        let Some(user) = request_username.as_ref().filter(|user| !user.is_empty()) else { return Ok(None) };
        let login = BASE64_STANDARD.encode(format!("{user}:{}", request_password.as_deref().unwrap_or_default()));
        Ok(Some((header::AUTHORIZATION, header_value("Authorization", &format!("Basic {login}"))?)))
    }

    fn route(&self, mut flowfile: FlowFile, answer: Answer, is_input: bool, tx: &mut Transaction) -> Result<()> {
        let (config, Answer { url, response, body }) = (&self.config, answer);
        let (status, address) =
            (response.status(), tx.mask_secrets(&format!("{}{}", url.origin().ascii_serialization(), url.path())));
        flowfile.set("invokehttp.status.code", status.as_str());
        flowfile.set("invokehttp.status.message", status.canonical_reason().unwrap_or_default());
        flowfile.set("invokehttp.request.url", &address);
        let attribute = config.response_body_attribute_name.as_deref();
        // As a member of a sink group, it has nowhere to send an answer.
        if attribute.is_none() && !tx.is_member() && (status.is_success() || config.response_generation_required) {
            let mut result = if is_input { tx.fork(&flowfile, Content::Empty) } else { tx.receive(&address) };
            for (name, value) in flowfile.attributes().iter().filter(|(name, _)| name.starts_with("invokehttp.")) {
                result.set(name, value);
            }
            // A server must not rename the file.
            let is_kept = |name: &str| !super::is_credential(name) && !matches!(name, "filename" | "path");
            for (name, value) in response.headers().iter().filter(|(name, _)| is_kept(name.as_str())) {
                let value = tx.mask_secrets(&String::from_utf8_lossy(value.as_bytes()));
                result.set(if name == header::CONTENT_TYPE { "mime.type" } else { name.as_str() }, value);
            }
            if let Some(name) = &config.response_filename {
                result.set("filename", name.evaluate(&flowfile)?);
            }
            result.set_content(body.clone());
            tx.send(result, "Response")?;
        }
        if attribute.is_some() || !status.is_success() {
            let mut start = Vec::new();
            tx.read_content(&body).take(config.response_body_attribute_size).read_to_end(&mut start)?;
            flowfile.set(
                attribute.unwrap_or("invokehttp.response.body"),
                tx.mask_secrets(&String::from_utf8_lossy(&start)),
            );
        }
        if !status.is_success() {
            let relationship = if is_passing(status.as_u16()) { "Retry" } else { "No Retry" };
            flowfile.penalize();
            return tx.fail_to(flowfile, relationship, format!("{address} answered {status}."));
        }
        flowfile.sent_to(address);
        if is_input || attribute.is_some() { tx.send(flowfile, "Original") } else { Ok(()) }
    }
}

/// Whether the same request may well succeed later. Wrong credentials concern every FlowFile.
fn is_passing(status: u16) -> bool {
    matches!(status, 401 | 408 | 429 | 500..)
}

fn parse_url(text: &str) -> Result<Url> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Error::data("The URL is not an address such as `https://host/path`."))
}

#[async_trait]
impl Verify for Invoker {
    /// With HEAD, which changes nothing.
    async fn verify(&self) -> Result<String, String> {
        let url =
            parse_url(self.config.http_url.literal_prefix()).map_err(|_| "The address depends on the FlowFile.")?;
        let (host, mut headers) = (host_of(&url), self.headers.evaluate(&()).unwrap_or_default());
        headers.extend(self.login().map_err(|error| error.to_string())?);
        let response = self.client.send(Request { method: Method::HEAD, url, headers, body: None }).await;
        match response.map_err(|error| error.to_string())?.status() {
            status if matches!(status.as_u16(), 401 | 403) => Err(format!("{host} refuses the credentials: {status}.")),
            status => Ok(format!("{host} answers a HEAD request with {status}.")),
        }
    }
}

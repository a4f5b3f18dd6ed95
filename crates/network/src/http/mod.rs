//! HTTP, as a client and as a server.

mod client;
mod context_map;
mod handle_request;
mod handle_response;
mod invoke;
mod listen;
mod report;
mod server;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry
        .processor::<invoke::InvokeHttp>()
        .processor::<listen::ListenHttp>()
        .processor::<handle_request::HandleHttpRequest>()
        .processor::<handle_response::HandleHttpResponse>()
        .processor::<report::ReportToHttp>()
        .service::<context_map::StandardHttpContextMap>();
}

/// Whether a header holds credentials, which must reach neither attributes nor provenance.
fn is_credential(name: &str) -> bool {
    ["authorization", "cookie", "token", "secret", "password", "api-key", "apikey"]
        .iter()
        .any(|word| name.contains(word))
}

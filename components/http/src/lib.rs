//! HTTP, as a client and as a server.

mod client;
mod content_encoding;
mod context_map;
mod handle_request;
mod handle_response;
mod headers;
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

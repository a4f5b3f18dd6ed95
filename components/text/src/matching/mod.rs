//! Processors that search, rewrite and route text.

mod extract_text;
mod lines;
mod replace_text;
mod route_on_content;
mod route_text;
mod search;
mod substitution;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry
        .processor::<replace_text::ReplaceText>()
        .processor::<extract_text::ExtractText>()
        .processor::<route_on_content::RouteOnContent>()
        .processor::<route_text::RouteText>();
}

//! The built-in processors with light dependencies, one folder a family.

mod archive;
mod attributes;
mod content;
mod control;
pub mod files;
mod flowfile_stream;
mod generate;
mod merge;
mod observe;
mod rolling;
mod sink_group;
mod split_text;
mod streams;
mod structure;
mod tail;
mod text;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    attributes::register(registry);
    control::register(registry);
    files::register(registry);
    structure::register(registry);
    text::register(registry);
    tail::register(registry);
    rolling::register(registry);
    observe::register(registry);
    content::register(registry);
    archive::register(registry);
    registry.processor::<generate::GenerateFlowFile>();
    registry.processor::<merge::MergeContent>();
    registry.processor::<sink_group::SinkGroup>();
    registry.processor::<split_text::SplitText>();
}

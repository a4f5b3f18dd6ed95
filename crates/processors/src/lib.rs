//! The built-in processors with light dependencies, one folder a family.

mod attributes;
mod files;
mod generate;
mod merge;
mod split_text;
mod streams;
mod structure;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    attributes::register(registry);
    files::register(registry);
    structure::register(registry);
    registry.processor::<generate::GenerateFlowFile>();
    registry.processor::<merge::MergeContent>();
    registry.processor::<split_text::SplitText>();
}

//! Searching, rewriting, splitting and encoding content as text or as plain bytes.

pub mod content;
pub mod matching;
pub mod split_text;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    matching::register(registry);
    content::register(registry);
    split_text::register(registry);
}

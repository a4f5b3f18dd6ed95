//! Local files, logs, rolling files, archives and merged files.

pub mod archive;
mod flowfile_stream;
pub mod folders;
pub mod merge;
pub mod rolling;
pub mod tail;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    folders::register(registry);
    tail::register(registry);
    rolling::register(registry);
    archive::register(registry);
    merge::register(registry);
}

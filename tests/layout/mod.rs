//! Holds the rules of the layout: which crate may use which, and what the core may not know.

mod core_sources;
mod dependencies;
mod plain_code;

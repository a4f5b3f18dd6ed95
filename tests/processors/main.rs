//! Tests of leat-processors, one module a topic.

mod archive;
mod content;
mod control;
mod files;
mod merge;
mod mounts;
mod observe;
mod raw_names;
mod references;
mod rolling;
mod rules;
mod sink_group;
mod support;
mod tail;
mod text;

//! Tests of leat-processors, one module a topic.

mod archive;
mod content;
mod observe;
mod rolling;
mod support;
mod tail;
mod text;

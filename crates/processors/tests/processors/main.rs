//! Tests of leat-processors, one module a topic.

mod support;

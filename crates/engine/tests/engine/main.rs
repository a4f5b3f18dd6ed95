//! Tests of leat-engine.

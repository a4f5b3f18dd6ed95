//! Tests of leat-builtins.

//! Tests of leat-script.

//! Tests of leat-store.

//! Tests of leat-sdk.

//! Processors for SQL databases.

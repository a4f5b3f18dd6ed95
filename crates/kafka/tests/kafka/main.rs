//! Kafka processors.

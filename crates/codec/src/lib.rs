//! What the record formats are built from, and the two that other families need too: lookups read CSV, and queries
//! of a database write Avro.
//!
//! A format implements a `Decoder` or an `Encoder`, around which `service` puts what all formats share. The services
//! that a user picks are in the component `formats`.

pub mod avro;
pub mod binary;
pub mod cells;
pub mod csv;
pub mod marks;
pub mod service;
pub mod table;
pub mod text;

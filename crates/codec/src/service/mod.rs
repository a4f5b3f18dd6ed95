//! What the reader and writer services of all formats share: given schemas, and common settings.

mod reader;
mod registry;
mod schema;
mod settings;
mod writer;

pub use reader::{Decoder, reader};
pub use registry::AvroSchemaRegistry;
pub(crate) use schema::strategies;
pub use schema::{Access, GivenSchema, SchemaSettings, SchemaSource};
pub use settings::{
    DateSettings, Nulls, SchemaWriteStrategy, WriterStrategy, WrittenSchema, character_set, example, unescape,
};
pub use writer::{Encoder, Needs, writer};

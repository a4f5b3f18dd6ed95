//! What the reader and writer services of all formats share: given schemas, and common settings.

mod column_types;
mod reader;
mod schema;
mod settings;
mod writer;

pub use column_types::ColumnSettings;
pub use reader::{BatchDecoder, Decoder, reader};
pub use schema::{Access, GivenSchema, SchemaSettings, SchemaSource};
pub use settings::{
    DateSettings, Nulls, NumberSettings, SchemaWriteStrategy, WriterStrategy, WrittenSchema, character_set, unescape,
};
pub use writer::{ByteSink, Encoder, row_sink, writer};

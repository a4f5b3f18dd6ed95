//! Tells whether content is bare records. A header reads as records too, so what is in doubt is refused.

use std::io::Seek;

use leat_expr::Attributes;
use leat_record::{Error, Input, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::datums::{self, Header, SINGLE_OBJECT_BYTES, SINGLE_OBJECT_MARKER, confluent_id, fingerprint};

/// Registries count from 1, or in Confluent's cloud from 100,001. Bare records seldom begin like those.
const USUAL_IDS: std::ops::Range<u32> = 1..1 << 17;
/// Bare records often begin with one zero, so that alone is no sign.
const POSSIBLE_IDS: std::ops::Range<u32> = 0..1 << 24;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Framing {
    /// Nothing, or a single-object header that names the given schema. Content that seems to have another header
    /// is refused, and so is a Kafka or MQTT message with bytes left after its record.
    Auto,
    /// Nothing, whatever the content looks like. A message may hold several records.
    None,
    /// The five bytes of Confluent's Schema Registry. The registry is not asked: give the writer's schema.
    Confluent,
    /// The ten bytes of Avro's single-object encoding, which must name the given schema.
    SingleObject,
}

/// Whether the content is one message as a broker gave it, and not what a later step has made of messages.
pub fn is_one_message(attributes: &dyn Attributes) -> bool {
    let has = |name| attributes.get(name).is_some();
    let is_from_broker = attributes.get("kafka.count").map_or_else(|| has("mqtt.topic"), |count| count == "1");
    is_from_broker && !has("record.count") && !has("merge.count")
}

pub fn left_over() -> Error {
    Error::data(
        "the message has bytes left after its record; give the schema that it was written with, or set `framing`: \
         to `none` if it holds several records, or to the kind of header that it has",
    )
}

/// For content that is no Avro file, when no schema is given.
pub fn needs_schema(start: &[u8]) -> Error {
    Error::data(match confluent_id(start).filter(|id| USUAL_IDS.contains(id)) {
        Some(id) => format!(
            "this is not an Avro file, and begins like Confluent's framing for schema {id}; \
             give that schema, and set `framing` to `confluent`"
        ),
        None if start.starts_with(&SINGLE_OBJECT_MARKER) => {
            "this is not an Avro file, and begins like Avro's single-object encoding; give its schema".into()
        }
        None => "this is not an Avro file; if it is bare Avro records, give their schema".into(),
    })
}

/// `start` is the first bytes of `input`, which is left at its beginning.
pub fn detect(
    start: &[u8],
    input: &mut Box<dyn Input>,
    schema: &apache_avro::Schema,
    attributes: &dyn Attributes,
) -> Result<Header> {
    let expected = attributes.get("record.count").and_then(|count| count.parse().ok());
    if start.len() >= SINGLE_OBJECT_BYTES && start.starts_with(&SINGLE_OBJECT_MARKER) {
        let own = fingerprint(schema)?;
        if start[SINGLE_OBJECT_MARKER.len()..SINGLE_OBJECT_BYTES] == own {
            return Ok(Header::SingleObject(own));
        }
        if count(input, Header::None, schema)? != Some(expected.unwrap_or(1)) {
            return Err(Error::data(
                "this begins like Avro's single-object encoding of another schema; give the schema that it was \
                 written with, or set `framing` to `none` if it is bare records",
            ));
        }
    }
    if let Some(id) = confluent_id(start).filter(|id| POSSIBLE_IDS.contains(id)) {
        let bare = count(input, Header::None, schema)?;
        let is_as_announced = expected.is_some() && bare == expected;
        let seems_framed = USUAL_IDS.contains(&id) && bare != Some(1);
        if !is_as_announced && (seems_framed || count(input, Header::Confluent(None), schema)?.is_some()) {
            return Err(Error::data(format!(
                "this begins like Confluent's framing for schema {id}; set `framing` to `confluent` if it is, \
                 or to `none` if it is bare records"
            )));
        }
    }
    Ok(Header::None)
}

/// How many records the content is, if all of it can be read in this way.
fn count(input: &mut Box<dyn Input>, header: Header, schema: &apache_avro::Schema) -> Result<Option<u64>> {
    let mut count = 0;
    let outcome = loop {
        match datums::read(input, header, schema) {
            Ok(Some(_)) => count += 1,
            Ok(None) => break Some(count),
            Err(_) => break None,
        }
    };
    input.rewind()?;
    Ok(outcome)
}

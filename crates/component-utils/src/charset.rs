//! Between bytes and text, with nothing ever replaced.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use leat_sdk::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Charset(#[schemars(with = "String")] &'static Encoding);

impl TryFrom<String> for Charset {
    type Error = String;

    fn try_from(label: String) -> Result<Self, String> {
        if label.trim().eq_ignore_ascii_case("UTF-16") {
            return Err("`UTF-16` leaves the byte order open. Write UTF-16LE or UTF-16BE.".into());
        }
        let known = Encoding::for_label_no_replacement(label.as_bytes());
        known
            .map(Self)
            .ok_or_else(|| format!("`{label}` is not supported. Write a name such as UTF-8 or windows-1252."))
    }
}

impl Charset {
    pub fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>> {
        self.0.decode_without_bom_handling_and_without_replacement(bytes).ok_or_else(|| {
            Error::data(format!("The text is not valid {}. Set the character set to the one it is in.", self.0.name()))
        })
    }

    pub fn encode(self, text: &str) -> Result<Cow<'_, [u8]>> {
        // encoding_rs reads UTF-16 but does not write it.
        if self.unit_bytes() == 2 {
            let unit = if self.0 == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Ok(text.encode_utf16().flat_map(unit).collect());
        }
        match self.0.encode(text) {
            (bytes, _, false) => Ok(bytes),
            _ => Err(Error::data(format!("The new text has a character that {} lacks.", self.0.name()))),
        }
    }

    /// The length of the byte order mark with which these bytes begin, if it is this set's own.
    pub fn mark_len(self, start: &[u8]) -> usize {
        Encoding::for_bom(start).filter(|(marked, _)| *marked == self.0).map_or(0, |(_, length)| length)
    }

    pub fn unit_bytes(self) -> usize {
        if self.0 == UTF_16LE || self.0 == UTF_16BE { 2 } else { 1 }
    }

    /// The value of a code unit, if it fits in a byte.
    pub fn narrow(self, unit: &[u8]) -> Option<u8> {
        match *unit {
            [byte] => Some(byte),
            [byte, 0] if self.0 == UTF_16LE => Some(byte),
            [0, byte] if self.0 == UTF_16BE => Some(byte),
            _ => None,
        }
    }
}

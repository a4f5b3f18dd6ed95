use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_16BE, UTF_16LE};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum InvalidBytes {
    /// The FlowFile fails.
    Fail,
    /// As in NiFi: they become U+FFFD, and are lost.
    Replace,
}

impl InvalidBytes {
    /// Appends the text of `bytes`. Gives false if it stopped at invalid ones. Unless `is_last`, the
    /// decoder keeps the start of a character that is not yet whole.
    #[must_use]
    pub fn decode(self, decoder: &mut Decoder, bytes: &[u8], is_last: bool, out: &mut String) -> bool {
        out.reserve(decoder.max_utf8_buffer_length(bytes.len()).expect("a length that fits in memory"));
        match self {
            Self::Fail => {
                decoder.decode_to_string_without_replacement(bytes, out, is_last).0 == DecoderResult::InputEmpty
            }
            Self::Replace => {
                let _ = decoder.decode_to_string(bytes, out, is_last);
                true
            }
        }
    }
}

/// Appends `text` in a character set, unless that lacks one of its characters.
pub fn encode(text: &str, encoding: &'static Encoding, out: &mut Vec<u8>) -> Result<()> {
    // encoding_rs reads UTF-16 but does not write it.
    if encoding == UTF_16LE || encoding == UTF_16BE {
        let unit = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        out.extend(text.encode_utf16().flat_map(unit));
        return Ok(());
    }
    let (bytes, _, lossy) = encoding.encode(text);
    if lossy {
        let lacking = text.matches(|c: char| encoding.encode(&c.to_string()).2).next().unwrap_or_default();
        return Err(Error::data(format!("the character set {} has no {lacking:?}; use UTF-8", encoding.name())));
    }
    out.extend_from_slice(&bytes);
    Ok(())
}

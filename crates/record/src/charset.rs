use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use crate::{Error, Result};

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

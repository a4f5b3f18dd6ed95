//! Compressed content and archives.

mod codec;
mod compress_content;
mod entries;
mod expansion;
mod lzw;
mod members;
mod unpack_content;

use leat_sdk::{Error, FlowFile, Registry, Result};

pub(crate) use codec::Codec;

pub fn register(registry: &mut Registry) {
    registry.processor::<compress_content::CompressContent>().processor::<unpack_content::UnpackContent>();
}

/// In lower case and without parameters. `setting` is the one that could say the format instead.
fn mime_type(flowfile: &FlowFile, setting: &str) -> Result<String> {
    let missing = || Error::data(format!("There is no `mime.type`. Set the {setting}, or put IdentifyMimeType first."));
    let value = flowfile.attribute("mime.type").ok_or_else(missing)?;
    Ok(value.split(';').next().unwrap_or_default().trim().to_ascii_lowercase())
}

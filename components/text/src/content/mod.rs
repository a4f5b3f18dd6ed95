//! Processors that treat content as plain bytes.

mod encode_content;
mod hash_content;
mod identify_mime_type;
mod modify_bytes;
mod split_content;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry
        .processor::<encode_content::EncodeContent>()
        .processor::<hash_content::CryptographicHashContent>()
        .processor::<identify_mime_type::IdentifyMimeType>()
        .processor::<modify_bytes::ModifyBytes>()
        .processor::<split_content::SplitContent>();
}

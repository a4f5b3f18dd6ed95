//! File names that are not UTF-8, as text that can be turned back into the same bytes.
//!
//! A byte that is not UTF-8 stands as one character of the private-use range U+EF80 to U+EFFF. Attributes, state and
//! the paths of a [`crate::FileStore`] hold that text. Only a call to the file system gets the bytes.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;

const FIRST_STAND_IN: u32 = 0xEF00;

pub fn as_text(name: &OsStr) -> Cow<'_, str> {
    if let Some(text) = name.to_str().filter(|text| !has_stand_ins(text)) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in name.as_encoded_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            match byte_of(character) {
                // Spelt out, or it would come back as another name.
                Some(_) => text.extend(character.encode_utf8(&mut [0; 4]).bytes().filter_map(stand_in)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().copied().filter_map(stand_in));
    }
    text.into()
}

pub fn on_disk(path: &Path) -> Cow<'_, Path> {
    let Some(text) = path.to_str().filter(|text| has_stand_ins(text)) else { return path.into() };
    let mut bytes = Vec::new();
    for character in text.chars() {
        match byte_of(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    leat_platform::path_from_bytes(bytes).map_or(path.into(), Cow::Owned)
}

fn has_stand_ins(text: &str) -> bool {
    !text.is_ascii() && text.chars().any(|character| byte_of(character).is_some())
}

fn stand_in(byte: u8) -> Option<char> {
    char::from_u32(FIRST_STAND_IN + u32::from(byte))
}

/// Never an ASCII byte, so no stand-in can become a slash or a dot.
fn byte_of(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(FIRST_STAND_IN)?).ok().filter(|byte| !byte.is_ascii())
}

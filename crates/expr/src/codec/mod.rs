//! Hashes, escapes and encodings of text.

mod entities;
mod escape;

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode_byte, utf8_percent_encode};
use sha2::Digest;
use uuid::Uuid;

use crate::error::excerpt;
pub use escape::{Markup, escape_csv, escape_json, unescape_csv, unescape_json};

pub(crate) type Hasher = fn(&[u8]) -> String;

fn hex_digest<D: Digest>(bytes: &[u8]) -> String {
    hex::encode(D::digest(bytes))
}

const HASHERS: &[(&str, Hasher)] = &[
    ("MD5", hex_digest::<md5::Md5>),
    ("SHA", hex_digest::<sha1::Sha1>),
    ("SHA-1", hex_digest::<sha1::Sha1>),
    ("SHA-224", hex_digest::<sha2::Sha224>),
    ("SHA-256", hex_digest::<sha2::Sha256>),
    ("SHA-384", hex_digest::<sha2::Sha384>),
    ("SHA-512", hex_digest::<sha2::Sha512>),
    ("SHA-512/224", hex_digest::<sha2::Sha512_224>),
    ("SHA-512/256", hex_digest::<sha2::Sha512_256>),
];

pub(crate) fn hasher(algorithm: &str) -> Result<Hasher, String> {
    let is_named =
        |name: &str| name.eq_ignore_ascii_case(algorithm) || name.replace('-', "").eq_ignore_ascii_case(algorithm);
    let found = HASHERS.iter().find(|(name, _)| is_named(name));
    found.map(|&(_, hasher)| hasher).ok_or_else(|| {
        let names: Vec<_> = HASHERS.iter().map(|&(name, _)| name).collect();
        format!("{} is not a supported hash; choose from {}", excerpt(algorithm), names.join(", "))
    })
}

/// The digest in hexadecimal, by Java's name for the algorithm.
pub fn hash(algorithm: &str, bytes: &[u8]) -> Result<String, String> {
    Ok(hasher(algorithm)?(bytes))
}

fn namespace_or_nil(namespace: Option<&str>) -> Result<Uuid, String> {
    namespace.map_or(Ok(Uuid::nil()), |text| {
        Uuid::parse_str(text).map_err(|_| format!("the namespace {} is not a UUID", excerpt(text)))
    })
}

pub fn uuid3(name: &str, namespace: Option<&str>) -> Result<String, String> {
    Ok(Uuid::new_v3(&namespace_or_nil(namespace)?, name.as_bytes()).to_string())
}

pub fn uuid5(name: &str, namespace: Option<&str>) -> Result<String, String> {
    Ok(Uuid::new_v5(&namespace_or_nil(namespace)?, name.as_bytes()).to_string())
}

/// As an HTML form does, with `+` for a space.
pub fn url_encode(text: &str) -> String {
    const FORM: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'*').remove(b'_').remove(b' ');
    utf8_percent_encode(text, FORM).to_string().replace(' ', "+")
}

pub fn url_decode(text: &str) -> Result<String, String> {
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(is_escape) {
        return Err(format!("{} has a % without two hexadecimal digits", excerpt(text)));
    }
    utf8(percent_decode_str(&text.replace('+', " ")).collect())
}

/// For bytes that name no character set, and must become text: each that is not UTF-8 is written as `%FC`.
pub fn escape_invalid_utf8(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().copied().map(percent_encode_byte));
    }
    text.into()
}

pub(crate) fn utf8(bytes: Vec<u8>) -> Result<String, String> {
    String::from_utf8(bytes).map_err(|_| "the decoded bytes are not UTF-8 text".into())
}

//! Character sets: between bytes and text, with nothing replaced unless a setting says so.

mod code_page;
mod decoder;
mod lines;

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use leat_sdk::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use code_page::CodePage;
pub use decoder::{InvalidBytes, TextDecoder};

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Charset(#[schemars(with = "String")] Kind);

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// One of the WHATWG Encoding Standard.
    Web(&'static Encoding),
    /// Read as windows-1252, which files that claim to be ISO-8859-1 or ASCII often are, but written strictly.
    Subset {
        name: &'static str,
        highest: char,
    },
    CodePage(&'static CodePage),
    Utf32 {
        is_big_endian: bool,
    },
}

impl TryFrom<String> for Charset {
    type Error = String;

    fn try_from(label: String) -> Result<Self, String> {
        if let Some(name) = ["UTF-16", "UTF-32"].iter().find(|name| label.trim().eq_ignore_ascii_case(name)) {
            return Err(format!("`{name}` leaves the byte order open. Write {name}LE or {name}BE."));
        }
        Self::for_label(&label)
            .ok_or_else(|| format!("`{label}` is not supported. Write a name such as UTF-8, windows-1252 or IBM850."))
    }
}

impl Charset {
    pub const UTF_8: Self = Self(Kind::Web(encoding_rs::UTF_8));

    /// Takes the names of the web, of Java and of iconv. With no byte order, UTF-16 and UTF-32 are little-endian.
    pub fn for_label(label: &str) -> Option<Self> {
        let label = label.trim().to_ascii_lowercase();
        Some(Self(match label.as_str() {
            "us-ascii" | "ascii" => Kind::Subset { name: "US-ASCII", highest: '\x7F' },
            "iso-8859-1" | "iso8859-1" | "iso_8859-1" | "iso8859_1" | "latin1" | "latin-1" => {
                Kind::Subset { name: "ISO-8859-1", highest: '\u{FF}' }
            }
            "utf-32" | "utf-32le" => Kind::Utf32 { is_big_endian: false },
            "utf-32be" => Kind::Utf32 { is_big_endian: true },
            "cp932" => Kind::Web(encoding_rs::SHIFT_JIS),
            "cp936" | "ms936" => Kind::Web(encoding_rs::GBK),
            "cp949" | "ms949" => Kind::Web(encoding_rs::EUC_KR),
            "cp950" | "ms950" => Kind::Web(encoding_rs::BIG5),
            "macroman" | "x-macroman" => Kind::Web(encoding_rs::MACINTOSH),
            _ => match Encoding::for_label_no_replacement(label.as_bytes()) {
                Some(encoding) => Kind::Web(encoding),
                None => Kind::CodePage(CodePage::for_label(&label)?),
            },
        }))
    }

    /// The set whose byte order mark these bytes begin with, and the mark's length.
    pub fn for_mark(start: &[u8]) -> Option<(Self, usize)> {
        match start {
            [0xFF, 0xFE, 0, 0, ..] => Some((Self(Kind::Utf32 { is_big_endian: false }), 4)),
            [0, 0, 0xFE, 0xFF, ..] => Some((Self(Kind::Utf32 { is_big_endian: true }), 4)),
            _ => Encoding::for_bom(start).map(|(encoding, length)| (Self(Kind::Web(encoding)), length)),
        }
    }

    /// The set of a text that begins with these bytes, and the length of its mark. A mark overrides this set.
    pub fn or_marked(self, start: &[u8]) -> (Self, usize) {
        Self::for_mark(start).unwrap_or((self, 0))
    }

    /// The length of the byte order mark with which these bytes begin, if it is this set's own.
    pub fn mark_len(self, start: &[u8]) -> usize {
        Self::for_mark(start).filter(|(marked, _)| *marked == self).map_or(0, |(_, length)| length)
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Kind::Web(encoding) => encoding.name(),
            Kind::Subset { name, .. } => name,
            Kind::CodePage(page) => &page.name,
            Kind::Utf32 { is_big_endian: false } => "UTF-32LE",
            Kind::Utf32 { is_big_endian: true } => "UTF-32BE",
        }
    }

    /// The set that can write back whatever this one reads.
    pub fn widened(self) -> Self {
        self.web().map_or(self, |encoding| Self(Kind::Web(encoding)))
    }

    fn web(self) -> Option<&'static Encoding> {
        match self.0 {
            Kind::Web(encoding) => Some(encoding),
            Kind::Subset { .. } => Some(WINDOWS_1252),
            Kind::CodePage(_) | Kind::Utf32 { .. } => None,
        }
    }

    /// A byte order mark counts as a character here.
    pub fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>> {
        let text = match self.web() {
            Some(encoding) => encoding.decode_without_bom_handling_and_without_replacement(bytes),
            None => self.characters(bytes).map(|character| character.ok()).collect(),
        };
        text.ok_or_else(|| {
            Error::data(format!("The text is not valid {}. Set the character set to the one it is in.", self.name()))
        })
    }

    /// For a set in which each character is one unit. An error holds the bytes that are no character.
    fn characters(self, bytes: &[u8]) -> impl Iterator<Item = Result<char, &[u8]>> {
        bytes.chunks(self.unit_bytes()).map(move |unit| self.character(unit).ok_or(unit))
    }

    /// What one code unit stands for by itself. Of a byte in one of the web's sets, only ASCII is known.
    fn character(self, unit: &[u8]) -> Option<char> {
        let code = match (self.0, unit) {
            (Kind::CodePage(page), &[byte]) => return page.character(byte),
            (Kind::Utf32 { is_big_endian: true }, _) => u32::from_be_bytes(unit.try_into().ok()?),
            (Kind::Utf32 { is_big_endian: false }, _) => u32::from_le_bytes(unit.try_into().ok()?),
            (Kind::Web(encoding), _) if encoding == UTF_16BE => u16::from_be_bytes(unit.try_into().ok()?).into(),
            (Kind::Web(encoding), _) if encoding == UTF_16LE => u16::from_le_bytes(unit.try_into().ok()?).into(),
            (_, &[byte]) if byte.is_ascii() => byte.into(),
            _ => return None,
        };
        char::from_u32(code)
    }

    /// Refuses a character that the set lacks.
    pub fn encode(self, text: &str) -> Result<Cow<'_, [u8]>> {
        self.try_encode(text).ok_or_else(|| {
            let is_lacking = |character: char| self.try_encode(character.encode_utf8(&mut [0; 4])).is_none();
            let lacking = text.matches(is_lacking).next().unwrap_or_default();
            Error::data(format!("the character set {} has no {lacking:?}; use UTF-8", self.name()))
        })
    }

    fn try_encode(self, text: &str) -> Option<Cow<'_, [u8]>> {
        match self.0 {
            // encoding_rs reads UTF-16 but does not write it.
            Kind::Web(encoding) if self.unit_bytes() == 2 => {
                let unit = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
                Some(text.encode_utf16().flat_map(unit).collect())
            }
            Kind::Web(encoding) => {
                let (bytes, _, is_lossy) = encoding.encode(text);
                (!is_lossy).then_some(bytes)
            }
            Kind::Subset { highest, .. } => {
                text.chars().map(|character| (character <= highest).then_some(character as u8)).collect()
            }
            Kind::CodePage(page) => text.chars().map(|character| page.byte(character)).collect(),
            Kind::Utf32 { is_big_endian } => {
                let unit = if is_big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
                Some(text.chars().map(u32::from).flat_map(unit).collect())
            }
        }
    }

    /// The size of a code unit: 2 in UTF-16, 4 in UTF-32, and otherwise 1.
    #[inline]
    pub fn unit_bytes(self) -> usize {
        match self.0 {
            Kind::Web(encoding) if encoding == UTF_16LE || encoding == UTF_16BE => 2,
            Kind::Utf32 { .. } => 4,
            _ => 1,
        }
    }

    /// The ASCII character that a code unit stands for, if any.
    pub fn ascii(self, unit: &[u8]) -> Option<u8> {
        self.character(unit).filter(char::is_ascii).map(|character| character as u8)
    }
}

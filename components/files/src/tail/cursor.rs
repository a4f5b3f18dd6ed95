//! How far a file has been read, and the bytes by which that file is known.

use std::io;

use data_encoding::BASE64;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::log_file::LogFile;

pub const WINDOW_BYTES: usize = 1024;
/// It is in the state, and so written whenever the cursor changes.
pub const MAX_UNFINISHED_BYTES: usize = 256 << 10;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cursor {
    pub offset: u64,
    pub name: String,
    pub log: String,
    pub id: String,
    /// A settled file's stamp and length when it was last seen to fit, so that it need not be opened again.
    pub checked: Option<(String, u64)>,
    /// Since when no file has fitted.
    pub gone_at: Option<i64>,
    /// Since when the line at `offset` has been whole, and has waited for others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_since: Option<i64>,
    /// The first bytes that were read.
    #[serde(serialize_with = "encode", deserialize_with = "decode")]
    pub head: Vec<u8>,
    /// Those just before `offset`.
    #[serde(serialize_with = "encode", deserialize_with = "decode")]
    pub tail: Vec<u8>,
    /// A last line or message that waits for its end, in case the file is truncated or deleted first.
    #[serde(serialize_with = "encode", deserialize_with = "decode")]
    pub unfinished: Vec<u8>,
}

impl Cursor {
    /// As if the file had been read up to there.
    pub fn at(file: &LogFile, offset: u64) -> io::Result<Self> {
        let count = offset.min(WINDOW_BYTES as u64);
        let head = file.bytes_at(0, count as usize)?;
        let tail = file.bytes_at(offset - count, count as usize)?;
        Ok(Self { offset, head, tail, ..Self::default() })
    }

    pub fn advance(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        self.head.extend_from_slice(&bytes[..bytes.len().min(WINDOW_BYTES.saturating_sub(self.head.len()))]);
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(WINDOW_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(WINDOW_BYTES));
    }

    /// Whether the file begins with what has been read.
    pub fn fits(&self, file: &LogFile) -> io::Result<bool> {
        Ok(file.bytes_at(0, self.head.len())? == self.head
            && file.bytes_at(self.offset.saturating_sub(self.tail.len() as u64), self.tail.len())? == self.tail)
    }

    /// Whether it has met nothing but zero bytes.
    pub fn is_blank(&self) -> bool {
        self.head.iter().chain(&self.tail).all(|byte| *byte == 0)
    }
}

fn encode<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64.encode(bytes))
}

fn decode<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    BASE64.decode(String::deserialize(deserializer)?.as_bytes()).map_err(serde::de::Error::custom)
}

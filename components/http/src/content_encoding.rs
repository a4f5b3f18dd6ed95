//! Undoes the compression that a `Content-Encoding` header names.

use std::io::{self, Read, Write};

use axum::http::{HeaderMap, header};

pub const SUPPORTED: &str = "gzip, deflate, br, zstd";
/// Each decoder holds a window in memory.
const MAX_LAYERS: usize = 2;
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

/// In the order in which they were applied. Never empty.
pub struct ContentEncoding(Vec<Coding>);

pub enum DecodeError {
    /// With the header's value.
    Unsupported(String),
    Damaged(io::Error),
    TooLarge,
    Write(io::Error),
}

impl ContentEncoding {
    /// `None` if the body is not encoded.
    pub fn of(headers: &HeaderMap) -> Result<Option<Self>, DecodeError> {
        let Some(value) = crate::headers::text(headers, header::CONTENT_ENCODING) else { return Ok(None) };
        let mut codings = Vec::new();
        for name in value.to_ascii_lowercase().split(',') {
            codings.push(match name.trim() {
                "" | "identity" => continue,
                "gzip" | "x-gzip" => Coding::Gzip,
                "deflate" => Coding::Deflate,
                "br" => Coding::Brotli,
                "zstd" => Coding::Zstd,
                _ => return Err(DecodeError::Unsupported(value)),
            });
        }
        match codings.len() {
            0 => Ok(None),
            1..=MAX_LAYERS => Ok(Some(Self(codings))),
            _ => Err(DecodeError::Unsupported(value)),
        }
    }

    /// Writes at most `limit` bytes, and makes the headers describe them.
    pub fn decode(
        &self,
        body: impl Read,
        output: &mut impl Write,
        limit: u64,
        headers: &mut HeaderMap,
    ) -> Result<(), DecodeError> {
        let mut reader: Box<dyn Read + '_> = Box::new(body);
        for coding in self.0.iter().rev() {
            let decoder: Box<dyn Read + '_> = match coding {
                Coding::Gzip => Box::new(flate2::read::MultiGzDecoder::new(reader)),
                Coding::Deflate => Box::new(flate2::read::ZlibDecoder::new(reader)),
                Coding::Brotli => Box::new(brotli_decompressor::Decompressor::new(reader, BUFFER_BYTES)),
                Coding::Zstd => Box::new(zstd::Decoder::new(reader).map_err(DecodeError::Damaged)?),
            };
            reader = Box::new(Limited { decoder, left: limit });
        }
        let mut buffer = vec![0; BUFFER_BYTES];
        let mut size = 0;
        loop {
            let count = match reader.read(&mut buffer) {
                Ok(0) => break,
                Ok(count) => count,
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => return Err(DecodeError::TooLarge),
                Err(error) => return Err(DecodeError::Damaged(error)),
            };
            output.write_all(&buffer[..count]).map_err(DecodeError::Write)?;
            size += count as u64;
        }
        headers.remove(header::CONTENT_ENCODING);
        headers.insert(header::CONTENT_LENGTH, size.into());
        Ok(())
    }
}

/// Around each layer, since an outer one can expand to a great deal that the inner one makes nothing of.
struct Limited<R> {
    decoder: R,
    left: u64,
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer)?;
        self.left = self.left.checked_sub(count as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        Ok(count)
    }
}

//! The compression formats.

use std::io::{self, BufRead, Read, Write};

use leat_component_utils::Watched;
use lz4_flex::frame::{FrameDecoder, FrameEncoder, FrameInfo};
use lzma_rust2::{
    LzipOptions, LzipReader, LzipWriter, LzmaOptions, LzmaReader, LzmaWriter, XzOptions, XzReader, XzWriter,
};

use super::lzw::LzwReader;
use super::members::Members;

/// What a header may ask for. `xz -9` needs 65 MB, and zstd has a limit of 128 MB of its own.
const DICTIONARY_LIMIT_KB: u32 = 256 << 10;
const BROTLI_BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Gzip,
    Deflate,
    Bzip2,
    Xz,
    Lzma,
    Snappy,
    Lz4,
    Zstd,
    Brotli,
    Lzip,
    /// Only read.
    UnixCompress,
}

/// With the file name extension and the MIME types, of which the first is written.
const CODECS: [(Codec, &str, &[&str]); 11] = [
    (Codec::Gzip, ".gz", &["application/gzip", "application/x-gzip"]),
    (Codec::Deflate, ".zlib", &["application/deflate", "application/x-deflate", "application/zlib"]),
    (Codec::Bzip2, ".bz2", &["application/x-bzip2", "application/bzip2"]),
    (Codec::Xz, ".xz", &["application/x-xz"]),
    (Codec::Lzma, ".lzma", &["application/x-lzma"]),
    (Codec::Snappy, ".sz", &["application/x-snappy-framed"]),
    (Codec::Lz4, ".lz4", &["application/x-lz4-framed", "application/x-lz4"]),
    (Codec::Zstd, ".zst", &["application/zstd"]),
    (Codec::Brotli, ".br", &["application/x-brotli"]),
    (Codec::Lzip, ".lz", &["application/x-lzip", "application/lzip"]),
    (Codec::UnixCompress, ".Z", &["application/x-compress"]),
];

impl Codec {
    pub fn of_mime_type(mime_type: &str) -> Option<Self> {
        CODECS.iter().find(|(.., types)| types.contains(&mime_type)).map(|(codec, ..)| *codec)
    }

    pub fn of_file_name(name: &str) -> Option<Self> {
        CODECS.iter().find(|(_, extension, _)| name.ends_with(extension)).map(|(codec, ..)| *codec)
    }

    pub fn extension(self) -> &'static str {
        CODECS[self as usize].1
    }

    pub fn mime_type(self) -> &'static str {
        CODECS[self as usize].2[0]
    }

    /// `level` is from 0 to 9.
    pub fn compress(self, level: u32, input: &mut impl Read, output: &mut impl Write) -> io::Result<()> {
        fn fill<W: Write>(input: &mut impl Read, mut encoder: W) -> io::Result<W> {
            io::copy(input, &mut encoder).map(|_| encoder)
        }
        let flate = flate2::Compression::new(level);
        match self {
            Self::Gzip => fill(input, flate2::write::GzEncoder::new(output, flate))?.finish()?,
            Self::Deflate => fill(input, flate2::write::ZlibEncoder::new(output, flate))?.finish()?,
            Self::Bzip2 => {
                fill(input, bzip2::write::BzEncoder::new(output, bzip2::Compression::new(level.max(1))))?.finish()?
            }
            Self::Xz => fill(input, XzWriter::new(output, XzOptions::with_preset(level))?)?.finish()?,
            Self::Lzma => {
                fill(input, LzmaWriter::new_use_header(output, &LzmaOptions::with_preset(level), None)?)?.finish()?
            }
            Self::Snappy => {
                fill(input, snap::write::FrameEncoder::new(output))?.into_inner().map_err(|error| error.into_error())?
            }
            Self::Lz4 => {
                fill(input, FrameEncoder::with_frame_info(FrameInfo::new().content_checksum(true), output))?.finish()?
            }
            Self::Zstd => {
                // NiFi's scale.
                let mut encoder = zstd::Encoder::new(output, (level as i32 * 2).max(1))?;
                encoder.include_checksum(true)?;
                fill(input, encoder)?.finish()?
            }
            Self::Brotli => {
                let settings = brotli::enc::BrotliEncoderParams { quality: level as i32, ..Default::default() };
                brotli::BrotliCompress(input, output, &settings)?;
                output
            }
            Self::Lzip => fill(input, LzipWriter::new(output, LzipOptions::with_preset(level)))?.finish()?,
            Self::UnixCompress => return Err(io::ErrorKind::Unsupported.into()),
        };
        Ok(())
    }

    /// Reads every member of a file that was made by joining several, and fails on one that is cut short.
    pub fn decoder<'a>(self, input: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::Gzip => Box::new(Members::new(flate2::bufread::GzDecoder::new(input))),
            Self::Deflate => Box::new(flate2::bufread::ZlibDecoder::new(input)),
            Self::Bzip2 => Box::new(Members::new(bzip2::bufread::BzDecoder::new(input))),
            Self::Xz => Box::new(XzReader::new_mem_limit(input, true, DICTIONARY_LIMIT_KB)),
            Self::Lzma => Box::new(WholeLzma(Some(LzmaReader::new_mem_limit(input, DICTIONARY_LIMIT_KB, None)?))),
            Self::Snappy => Box::new(snap::read::FrameDecoder::new(input)),
            Self::Lz4 => Box::new(Lz4Frames(FrameDecoder::new(Watched::new(input)))),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(input)?),
            Self::Brotli => Box::new(WholeBrotli(brotli::Decompressor::new(input, BROTLI_BUFFER_BYTES))),
            Self::Lzip => Box::new(LzipReader::new(input)),
            Self::UnixCompress => Box::new(LzwReader::new(input)?),
        })
    }
}

/// The library's decoder reads ahead, and would hide data after the end.
struct WholeLzma<R>(Option<LzmaReader<R>>);

impl<R: Read> Read for WholeLzma<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.as_mut().map_or(Ok(0), |reader| reader.read(buffer))?;
        match self.0.take_if(|_| count == 0 && !buffer.is_empty()).map(LzmaReader::into_parts) {
            Some((_, rest)) if !rest.is_empty() => Err(io::Error::other("it has other data after its end")),
            _ => Ok(count),
        }
    }
}

/// The library's decoder tells of data after the end only when it is read once more.
struct WholeBrotli<R: Read>(brotli::Decompressor<R>);

impl<R: Read> Read for WholeBrotli<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 => self.0.read(buffer).map_err(|_| io::Error::other("it has other data after its end")),
            count => Ok(count),
        }
    }
}

/// The library's decoder reports an end after each frame.
struct Lz4Frames<R: Read>(FrameDecoder<Watched<R>>);

impl<R: BufRead> Read for Lz4Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.0.read(buffer)?;
            let input = self.0.get_mut();
            if input.watch.has_met_end() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            if count > 0 || buffer.is_empty() || input.inner.fill_buf()?.is_empty() {
                return Ok(count);
            }
        }
    }
}

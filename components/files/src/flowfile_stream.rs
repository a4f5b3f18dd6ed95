//! NiFi's FlowFile streams. For each FlowFile: a mark, the number of attributes, each name and value
//! after its length, the content's size in eight bytes, and the content. Numbers are big-endian. A count
//! or a length is two bytes, or two of 255 and then four.

use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};

use leat_sdk::{Content, ContentReader, ContentWriter, Error, FlowFile, MAX_ATTRIBUTE_BYTES, Result, Transaction};

pub struct Stream {
    mark: &'static [u8],
    pub mime_type: &'static str,
}

pub const V3: Stream = Stream { mark: b"NiFiFF3", mime_type: "application/flowfile-v3" };
pub const V2: Stream = Stream { mark: b"", mime_type: "application/flowfile-v2" };

type Attributes = Vec<(String, String)>;

impl Stream {
    pub fn pack(&self, flowfiles: &[FlowFile], out: &mut ContentWriter, tx: &Transaction) -> Result<()> {
        for flowfile in flowfiles {
            let attributes = flowfile.attributes();
            out.write_all(self.mark)?;
            write_length(attributes.len(), out)?;
            for text in attributes.iter().flat_map(|(name, value)| [name, value]) {
                write_length(text.len(), out)?;
                out.write_all(text.as_bytes())?;
            }
            out.write_all(&flowfile.size().to_be_bytes())?;
            leat_component_utils::streams::copy(tx.read(flowfile), out)?;
        }
        Ok(())
    }

    /// The next FlowFile, whose content is a part of the whole that `reader` reads.
    pub fn next(&self, reader: &mut ContentReader, whole: &Content) -> Result<Option<(Attributes, Content)>> {
        if reader.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let broken = || Error::data(format!("The content is not a whole {} package.", self.mime_type));
        let (attributes, size) = self.header(reader).map_err(|_| broken())?;
        let start = reader.stream_position()?;
        let content = whole.slice(start, size).ok_or_else(broken)?;
        reader.seek(SeekFrom::Start(start + size))?;
        Ok(Some((attributes, content)))
    }

    fn header(&self, reader: &mut ContentReader) -> io::Result<(Attributes, u64)> {
        let reader = &mut reader.take(MAX_ATTRIBUTE_BYTES as u64);
        if read_bytes(reader, self.mark.len())? != self.mark {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let count = read_length(reader)?;
        let mut text = || {
            let length = read_length(reader)?;
            String::from_utf8(read_bytes(reader, length)?).map_err(io::Error::other)
        };
        let attributes = (0..count).map(|_| Ok((text()?, text()?))).collect::<io::Result<_>>()?;
        Ok((attributes, read_number(reader, 8)?))
    }
}

fn write_length(length: usize, out: &mut impl Write) -> io::Result<()> {
    match u16::try_from(length) {
        Ok(short) if short < u16::MAX => out.write_all(&short.to_be_bytes()),
        _ => out.write_all(&[&[255, 255][..], &(length as u32).to_be_bytes()].concat()),
    }
}

fn read_length(reader: &mut impl Read) -> io::Result<usize> {
    match read_number(reader, 2)? {
        0xffff => read_number(reader, 4).map(|long| long as usize),
        short => Ok(short as usize),
    }
}

fn read_number(reader: &mut impl Read, bytes: usize) -> io::Result<u64> {
    Ok(read_bytes(reader, bytes)?.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
}

fn read_bytes(reader: &mut impl Read, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = reader.take(count as u64).read_to_end(&mut bytes)?;
    if read == count { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

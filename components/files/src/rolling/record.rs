//! One FlowFile as it is written to a file, whose header and byte order mark it may have to share.

use std::borrow::Cow;
use std::io::{self, Read};

use data_encoding::BASE64;
use leat_component_utils::Charset;
use leat_sdk::{Content, FlowFile, Transaction};
use serde::{Deserialize, Serialize};

use crate::table::{Rows, Start};

const PIECE_BYTES: u64 = 64 << 10;

pub struct Record<'a> {
    content: &'a Content,
    ending: Cow<'a, [u8]>,
    header: Option<(Header, u64)>,
}

/// What a file begins with, and has only once.
#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    /// In base64.
    bytes: String,
    /// A line with none after it may as well be a row.
    is_certain: bool,
}

/// What is written of a record.
pub struct Piece<'a> {
    pub content: Cow<'a, Content>,
    pub ending: &'a [u8],
}

impl Piece<'_> {
    pub fn size(&self) -> u64 {
        self.content.size() + self.ending.len() as u64
    }
}

impl<'a> Record<'a> {
    /// `header_lines` is the setting, and `is_table` says whether the file's name is that of a CSV file.
    pub fn new(
        flowfile: &'a FlowFile,
        demarcator: &'a str,
        header_lines: Option<usize>,
        is_table: bool,
        tx: &Transaction,
    ) -> io::Result<Self> {
        let content = flowfile.content();
        let mime_type = flowfile.attribute("mime.type").unwrap_or_default();
        let is_table =
            is_table || ["text/csv", "text/tab-separated-values"].iter().any(|own| mime_type.starts_with(own));
        let has_header = header_lines.map_or(is_table, |count| count > 0);
        let mut header = None;
        let mut ending = Cow::Borrowed(demarcator.as_bytes());
        if has_header || mime_type.starts_with("text/") {
            let wanted = if has_header { u64::MAX } else { 4 };
            let start = Start::read(tx.read(flowfile).take(wanted), Charset::UTF_8)?;
            let (end, is_certain) = match header_lines {
                _ if !has_header => (start.mark_len, true),
                Some(count) => (start.lines_end(count), true),
                None => find_header(&start, flowfile, tx)?,
            };
            // UTF-8 can be added to UTF-8 whether or not that has a mark.
            if end > start.mark_len || start.charset.unit_bytes() > 1 {
                header = Some((Header { bytes: BASE64.encode(&start.bytes[..end]), is_certain }, end as u64));
            }
            ending = start.charset.encode(demarcator).map_err(io::Error::other)?;
        }
        let mut last = Vec::new();
        let length = ending.len() as u64;
        if let Some(end) = content.slice(content.size().saturating_sub(length), length) {
            tx.read_content(&end).read_to_end(&mut last)?;
        }
        Ok(Self { content, ending: if last == *ending { Cow::default() } else { ending }, header })
    }

    /// As the first in a file, and the header that this gives the file.
    pub fn first(&self) -> (Piece<'_>, Option<Header>) {
        (self.whole(), self.header.as_ref().map(|(header, _)| header.clone()))
    }

    /// As it is added to a file with this header. `None` if it has another.
    pub fn after(&self, file: Option<&Header>) -> Option<Piece<'_>> {
        let Some((own, size)) = &self.header else { return Some(self.whole()) };
        if !file.is_some_and(|file| file.bytes == own.bytes && (file.is_certain || own.is_certain)) {
            return (!own.is_certain).then(|| self.whole());
        }
        let rest = self.content.slice(*size, self.content.size() - size)?;
        Some(Piece { ending: if rest.size() > 0 { &self.ending } else { &[] }, content: Cow::Owned(rest) })
    }

    fn whole(&self) -> Piece<'_> {
        Piece { content: Cow::Borrowed(self.content), ending: &self.ending }
    }
}

/// Where it ends, and whether that is certain. A record writer's count tells whether there is a row too many.
fn find_header(start: &Start, flowfile: &FlowFile, tx: &Transaction) -> io::Result<(usize, bool)> {
    if let Some(records) = flowfile.attribute("record.count").and_then(|count| count.parse::<u64>().ok()) {
        match count_rows(tx.read(flowfile), start.charset)?.checked_sub(records) {
            Some(0) => return Ok((start.mark_len, true)),
            Some(_) if records == 0 => return Ok((start.lines_end(usize::MAX), true)),
            Some(1) => return Ok((start.row_end(), true)),
            _ => {}
        }
    }
    let end = start.header_end();
    Ok((end, (end as u64) < flowfile.size()))
}

fn count_rows(mut text: impl Read, charset: Charset) -> io::Result<u64> {
    let mut rows = Rows::new(charset);
    let mut piece = Vec::new();
    let mut count = 0;
    let mut has_ended = true;
    while text.by_ref().take(PIECE_BYTES).read_to_end(&mut piece)? > 0 {
        for unit in piece.chunks_exact(charset.unit_bytes()) {
            has_ended = rows.ends_row(unit);
            count += u64::from(has_ended);
        }
        piece.clear();
    }
    Ok(count + u64::from(!has_ended))
}

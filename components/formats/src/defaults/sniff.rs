//! Tells a format from the first bytes of the content.

use std::io::{Read, Seek};

use leat_expr::Attributes;
use leat_record::format::uncompressed_name;
use leat_record::{Charset, Error, Input, Result};
use serde::de::IgnoredAny;
use zip::ZipArchive;

use super::compressed::{Compression, Decompressed};
use super::prose::is_table;
use crate::excel::COMPOUND_FILE;
use crate::start::{start_bytes, start_text};
use crate::xml::Outline;

const WORKBOOK_PARTS: [&[u8]; 3] = [b"xl/workbook.xml", b"xl/workbook.bin", b"content.xml"];

#[derive(Clone, Copy)]
pub enum Kind {
    Csv,
    Json,
    Parquet,
    Avro,
    /// The root element holds the records.
    XmlList,
    /// The root element is the one record.
    XmlRecord,
    Workbook,
}

pub struct Sniffed {
    pub kind: Kind,
    /// At its start, and no longer compressed.
    pub input: Box<dyn Input>,
    pub is_compressed: bool,
}

pub fn sniff(mut input: Box<dyn Input>, attributes: &dyn Attributes) -> Result<Sniffed> {
    let mut start = start_bytes(&mut input)?;
    let compression = Compression::of(&start);
    if let Some(compression) = compression {
        input = Box::new(Decompressed::new(input, compression)?);
        start = start_bytes(&mut input)?;
    }
    let is_compressed = compression.is_some();
    let is_zip = start.starts_with(b"PK\x03\x04");
    let kind = match binary_kind(&start) {
        // These are read from their end.
        Some(Kind::Parquet | Kind::Workbook) if is_compressed => {
            return Err(unknown("a compressed file that is not text", "decompress it with CompressContent"));
        }
        Some(_) if is_zip && !is_workbook(&mut input)? => {
            return Err(unknown("a zip archive but no workbook", "unpack it with UnpackContent"));
        }
        Some(kind) => kind,
        None => text_kind(&start_text(&start, Charset::UTF_8), attributes)?,
    };
    Ok(Sniffed { kind, input, is_compressed })
}

fn binary_kind(start: &[u8]) -> Option<Kind> {
    match start {
        // A header may begin with these letters too, but no control character follows them there.
        [b'P', b'A', b'R', b'1', 0x15 | 0x19 | 0x00, ..] => Some(Kind::Parquet),
        [b'O', b'b', b'j', 1, ..] => Some(Kind::Avro),
        [b'P', b'K', 3, 4, ..] => Some(Kind::Workbook),
        _ => start.starts_with(COMPOUND_FILE).then_some(Kind::Workbook),
    }
}

/// One that is damaged counts, so that its reader says what is wrong.
fn is_workbook(input: &mut Box<dyn Input>) -> Result<bool> {
    let is_workbook = has_workbook_part(&mut *input).unwrap_or(true);
    input.rewind()?;
    Ok(is_workbook)
}

fn has_workbook_part(input: impl Read + Seek) -> zip::result::ZipResult<bool> {
    let archive = ZipArchive::new(input)?;
    Ok(archive.file_names_raw().any(|name| WORKBOOK_PARTS.iter().any(|part| part.eq_ignore_ascii_case(name))))
}

fn text_kind(text: &str, attributes: &dyn Attributes) -> Result<Kind> {
    let text = text.trim_start();
    if is_binary(text) {
        return Err(unknown("binary, or text in UTF-16 with no byte order mark", "route it elsewhere"));
    }
    if is_json(text) {
        return Ok(Kind::Json);
    }
    let is_markup =
        text.strip_prefix('<').is_some_and(|rest| rest.starts_with(|c: char| c.is_alphabetic() || "?!_".contains(c)));
    if is_markup {
        let outline = Outline::of(text);
        if outline.root.eq_ignore_ascii_case("html") {
            return Err(unknown("HTML", "route it elsewhere"));
        }
        return Ok(if outline.is_list() { Kind::XmlList } else { Kind::XmlRecord });
    }
    if is_table(text, is_said_to_be_csv(attributes)) {
        return Ok(Kind::Csv);
    }
    Err(unknown("text with no clear columns", "route it elsewhere"))
}

/// A few control characters may stand in the values of a table, and text in a code page has bytes that are no UTF-8.
fn is_binary(text: &str) -> bool {
    let is_odd = |c: &char| c.is_ascii_control() && !c.is_ascii_whitespace() && *c != '\u{1a}';
    let first_line = text.lines().next().unwrap_or_default();
    first_line.contains('\0') || text.chars().filter(is_odd).count() * 20 > text.len().max(40)
}

/// A log line or a header may begin with a bracket too.
fn is_json(text: &str) -> bool {
    let Some(items) = text.strip_prefix('[') else { return text.starts_with('{') };
    items.trim_start().starts_with(['{', '[', '"', ']'])
        || serde_json::from_str::<IgnoredAny>(text).err().is_none_or(|error| error.is_eof())
}

fn is_said_to_be_csv(attributes: &dyn Attributes) -> bool {
    let name = attributes.get("filename").unwrap_or_default().to_ascii_lowercase();
    [".csv", ".tsv"].iter().any(|extension| uncompressed_name(&name).ends_with(extension))
        || attributes.get("mime.type").is_some_and(|mime_type| mime_type.starts_with("text/csv"))
}

fn unknown(what: &str, advice: &str) -> Error {
    Error::data(format!(
        "the content is {what}, and not CSV, JSON, Parquet, Avro, XML or a workbook; \
         {advice}, or set `record_reader` to a service that reads it"
    ))
}

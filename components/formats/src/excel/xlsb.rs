//! The number formats of an xlsb workbook, from its records as [MS-XLSB] lays them out.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read};

use leat_record::Result;
use quick_xml::events::Event;

use super::details::{AllDetails, Details, Styles, number_at, utf16};
use super::number_format::NumberFormat;
use super::workbook::{Archive, attribute, damaged, part, text_part};

const ROW: u32 = 0;
const FORMAT: u32 = 44;
const XF: u32 = 47;
const SHEET: u32 = 156;
const BEGIN_CELL_XFS: u32 = 617;
/// No record of interest is longer, and the rest of one that is gets skipped.
const KEPT_BYTES: u64 = 4096;

pub fn scan(archive: &mut Archive) -> Result<AllDetails> {
    let styles = styles(archive)?;
    let targets = targets(archive)?;
    let mut sheets = Vec::new();
    each_record(archive, "xl/workbook.bin", |kind, data| {
        if kind == SHEET {
            let (id, rest) = text(data.get(8..).unwrap_or_default());
            sheets.extend(targets.get(&id).map(|target| (text(rest).0, format!("xl/{target}"))));
        }
    })?;
    let mut all = AllDetails::new();
    for (name, path) in sheets {
        let mut details = Details::default();
        let mut row = 0;
        let mut next_column = 0_u32;
        each_record(archive, &path, |kind, data| {
            let (column, style) = match kind {
                ROW => {
                    row = number_at(data, 0, 4);
                    next_column = 0;
                    return;
                }
                1..=11 => (number_at(data, 0, 4), number_at(data, 4, 3)),
                // These are the same cells without their column.
                12..=18 => (next_column, number_at(data, 0, 3)),
                _ => return,
            };
            details.set_format((row, column), styles.format(style));
            next_column = column.saturating_add(1);
        })?;
        all.insert(name, details);
    }
    Ok(all)
}

fn styles(archive: &mut Archive) -> Result<Styles> {
    let mut styles = Styles::default();
    let mut is_cell_style = false;
    each_record(archive, "xl/styles.bin", |kind, data| match kind {
        FORMAT => {
            let code = text(data.get(2..).unwrap_or_default()).0;
            styles.custom_formats.insert(number_at(data, 0, 2), NumberFormat::parse(&code));
        }
        BEGIN_CELL_XFS => is_cell_style = true,
        XF if is_cell_style => styles.push(number_at(data, 2, 2)),
        _ => {}
    })?;
    Ok(styles)
}

/// The parts that the workbook refers to, by their ids.
fn targets(archive: &mut Archive) -> Result<HashMap<String, String>> {
    let xml = text_part(archive, "xl/_rels/workbook.bin.rels")?.unwrap_or_default();
    let mut reader = quick_xml::Reader::from_str(&xml);
    let mut targets = HashMap::new();
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::Start(tag) | Event::Empty(tag) => {
                targets.extend(attribute(&tag, "Id").zip(attribute(&tag, "Target")))
            }
            Event::Eof => return Ok(targets),
            _ => {}
        }
    }
}

fn each_record(archive: &mut Archive, path: &str, mut visit: impl FnMut(u32, &[u8])) -> Result<()> {
    let Some(part) = part(archive, path)? else {
        return Ok(());
    };
    let mut reader = BufReader::new(part);
    let mut data = Vec::new();
    while !reader.fill_buf().map_err(damaged)?.is_empty() {
        let kind = read_record(&mut reader, &mut data).map_err(damaged)?;
        visit(kind, &data);
    }
    Ok(())
}

fn read_record(reader: &mut impl Read, data: &mut Vec<u8>) -> io::Result<u32> {
    let kind = varint(reader)?;
    let length = u64::from(varint(reader)?);
    data.resize(length.min(KEPT_BYTES) as usize, 0);
    reader.read_exact(data)?;
    if length > KEPT_BYTES {
        io::copy(&mut reader.take(length - KEPT_BYTES), &mut io::sink())?;
    }
    Ok(kind)
}

fn varint(reader: &mut impl Read) -> io::Result<u32> {
    let mut number = 0;
    for shift in [0, 7, 14, 21] {
        let mut byte = [0];
        reader.read_exact(&mut byte)?;
        number |= u32::from(byte[0] & 0x7F) << shift;
        if byte[0] < 0x80 {
            break;
        }
    }
    Ok(number)
}

/// The text that `data` starts with, and the bytes after it.
fn text(data: &[u8]) -> (String, &[u8]) {
    let length = (number_at(data, 0, 4) as usize).saturating_mul(2);
    let (text, rest) = data.get(4..).and_then(|data| data.split_at_checked(length)).unwrap_or_default();
    (utf16(text), rest)
}

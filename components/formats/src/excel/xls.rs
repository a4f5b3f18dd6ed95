//! The number formats and unsaved formulas of an xls workbook, from its records as [MS-XLS] lays them out.

use std::io::Read;

use leat_record::{Input, Result};

use super::details::{Details, Styles, number_at, utf16};
use super::number_format::NumberFormat;
use super::workbook::{damaged, has_password};

const FORMULA: u32 = 0x0006;
const EOF: u32 = 0x000A;
const FILE_PASS: u32 = 0x002F;
const BOUND_SHEET: u32 = 0x0085;
const MUL_RK: u32 = 0x00BD;
const XF: u32 = 0x00E0;
const RECALC_ID: u32 = 0x01C1;
const NUMBER: u32 = 0x0203;
const RK: u32 = 0x027E;
const FORMAT: u32 = 0x041E;
const BOF: u32 = 0x0809;
const BIFF_8: u32 = 0x0600;
/// The saved value of a formula that gave empty text.
const EMPTY_TEXT: [u8; 8] = [3, 0, 0, 0, 0, 0, 0xFF, 0xFF];

/// The details of each sheet, in the workbook's order.
pub fn scan(input: &mut Box<dyn Input>) -> Result<Vec<Details>> {
    let mut file = cfb::CompoundFile::open(input).map_err(damaged)?;
    // A newer workbook that has a password is wrapped in the same container.
    if file.is_stream("EncryptedPackage") {
        return Err(has_password());
    }
    let name = if file.is_stream("Workbook") { "Workbook" } else { "Book" };
    let mut stream = Vec::new();
    file.open_stream(name).and_then(|mut workbook| workbook.read_to_end(&mut stream)).map_err(damaged)?;
    let mut styles = Styles::default();
    let mut sheet_starts = Vec::new();
    let mut is_biff_8 = true;
    let mut was_calculated = false;
    for (kind, data) in records(&stream) {
        match kind {
            BOF => is_biff_8 = number_at(data, 0, 2) == BIFF_8,
            FILE_PASS => return Err(has_password()),
            RECALC_ID => was_calculated = true,
            BOUND_SHEET => sheet_starts.push(number_at(data, 0, 4) as usize),
            FORMAT => {
                styles.custom_formats.insert(number_at(data, 0, 2), NumberFormat::parse(&format_code(data, is_biff_8)));
            }
            XF => styles.push(number_at(data, 2, 2)),
            _ => {}
        }
    }
    let sheet = |start: usize| scan_sheet(stream.get(start..).unwrap_or_default(), &styles, was_calculated);
    Ok(sheet_starts.into_iter().map(sheet).collect())
}

fn scan_sheet(stream: &[u8], styles: &Styles, was_calculated: bool) -> Details {
    let mut details = Details::default();
    let mut has_formula_value = was_calculated;
    for (kind, data) in records(stream) {
        let row = number_at(data, 0, 2);
        let column = number_at(data, 2, 2);
        if matches!(kind, NUMBER | RK | FORMULA) {
            details.set_format((row, column), styles.format(number_at(data, 4, 2)));
        }
        if kind == MUL_RK {
            for (column, cell) in (column..).zip(data.get(4..).unwrap_or_default().as_chunks::<6>().0) {
                details.set_format((row, column), styles.format(number_at(cell, 0, 2)));
            }
        }
        if kind == FORMULA {
            details.unsaved_formula.get_or_insert((row, column));
            has_formula_value |= data.get(6..14) != Some(&EMPTY_TEXT[..]);
        }
    }
    // The format cannot leave a value out, so a program that does not calculate saves empty text for each.
    if has_formula_value {
        details.unsaved_formula = None;
    }
    details
}

/// The records of the substream that `stream` starts with, without those of a chart inside it.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    let mut depth = 0;
    std::iter::from_fn(move || {
        loop {
            let kind = number_at(stream, 0, 2);
            let (record, rest) = stream.split_at_checked(4 + number_at(stream, 2, 2) as usize)?;
            stream = rest;
            depth += i32::from(kind == BOF) - i32::from(kind == EOF);
            match depth {
                ..=0 => return None,
                1 => return Some((kind, &record[4..])),
                _ => {}
            }
        }
    })
}

fn format_code(data: &[u8], is_biff_8: bool) -> String {
    let text = data.get(if is_biff_8 { 5 } else { 3 }..).unwrap_or_default();
    if is_biff_8 && number_at(data, 4, 1) & 1 == 1 {
        utf16(text)
    } else {
        text.iter().copied().map(char::from).collect()
    }
}

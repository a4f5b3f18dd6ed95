//! What calamine does not tell about a sheet, and is read from the file beside it.

use std::collections::HashMap;

use calamine::Dimensions;

use super::number_format::NumberFormat;

/// A row and a column, counted from 0.
pub type CellAt = (u32, u32);

/// By the name of the sheet.
pub type AllDetails = HashMap<String, Details>;

#[derive(Default)]
pub struct Details {
    pub merges: Vec<Dimensions>,
    /// The first formula that was saved with no value.
    pub unsaved_formula: Option<CellAt>,
    /// For each column, the rows in which its format changes, in order.
    formats: HashMap<u32, Vec<(u32, NumberFormat)>>,
}

impl Details {
    /// Takes the cells of a column from the top down.
    pub fn set_format(&mut self, (row, column): CellAt, format: &NumberFormat) {
        if self.format((row, column)) != format {
            self.formats.entry(column).or_default().push((row, format.clone()));
        }
    }

    pub fn format(&self, (row, column): CellAt) -> &NumberFormat {
        let changes = self.formats.get(&column).map_or(&[][..], Vec::as_slice);
        let before = &changes[..changes.partition_point(|(from, _)| *from <= row)];
        before.last().map_or(&NumberFormat::Plain, |(_, format)| format)
    }
}

/// The number formats of a binary workbook's cell styles.
#[derive(Default)]
pub struct Styles {
    pub custom_formats: HashMap<u32, NumberFormat>,
    by_index: Vec<NumberFormat>,
}

impl Styles {
    /// Adds the next style. A workbook lists its custom formats before its styles.
    pub fn push(&mut self, format_id: u32) {
        let custom = self.custom_formats.get(&format_id).cloned();
        self.by_index.push(custom.unwrap_or_else(|| NumberFormat::built_in(format_id)));
    }

    pub fn format(&self, style: u32) -> &NumberFormat {
        self.by_index.get(style as usize).unwrap_or(&NumberFormat::Plain)
    }
}

/// The little-endian number of `length` bytes at `at`. Bytes past the end count as zero.
pub fn number_at(bytes: &[u8], at: usize, length: usize) -> u32 {
    bytes.iter().skip(at).take(length).rev().fold(0, |number, byte| number << 8 | u32::from(*byte))
}

pub fn utf16(bytes: &[u8]) -> String {
    encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0.into()
}

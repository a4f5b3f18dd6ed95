//! The merged cells, number formats and unsaved formulas of an ods workbook.

use std::collections::HashMap;
use std::io::BufReader;
use std::str::FromStr;

use calamine::Dimensions;
use leat_record::Result;
use quick_xml::events::{BytesStart, Event};

use super::details::{AllDetails, CellAt, Details};
use super::number_format::NumberFormat;
use super::workbook::{Archive, MAX_HELD_CELLS, attribute, damaged, part, too_many_cells};

const MAX_COLUMNS: u32 = 16_384;

#[derive(Default)]
struct Scan {
    /// The number format of each data style, as a code of the kind that Excel has.
    codes: HashMap<String, String>,
    /// The data style that is open, and its code so far.
    open_code: Option<(String, String)>,
    /// In text that a data style shows: how many digits stand after it.
    literal_position: Option<usize>,
    /// The number format of each cell style.
    styles: HashMap<String, NumberFormat>,
    sheets: AllDetails,
    sheet: Sheet,
    /// In the sheets that are complete.
    cells: u64,
}

#[derive(Default)]
struct Sheet {
    name: String,
    details: Details,
    /// The style of each column's cells that have none of their own.
    column_styles: Vec<Option<String>>,
    row_style: Option<String>,
    next: CellAt,
    row_repeats: u32,
    /// The rows and columns up to the last that has a value.
    used: (u32, u32),
}

pub fn scan(archive: &mut Archive) -> Result<AllDetails> {
    let mut scan = Scan::default();
    for name in ["styles.xml", "content.xml"] {
        let Some(part) = part(archive, name)? else {
            continue;
        };
        let mut reader = quick_xml::Reader::from_reader(BufReader::new(part));
        reader.config_mut().expand_empty_elements = true;
        let mut buffer = Vec::new();
        loop {
            buffer.clear();
            match reader.read_event_into(&mut buffer).map_err(damaged)? {
                Event::Start(tag) => scan.open(&tag),
                Event::End(tag) => scan.close(tag.name().into_inner())?,
                Event::Text(text) if scan.literal_position.is_some() => scan.add_literal(&text.xml10_content()),
                Event::Eof => break,
                _ => {}
            }
        }
    }
    Ok(scan.sheets)
}

fn parsed<T: FromStr>(tag: &BytesStart, name: &str) -> Option<T> {
    attribute(tag, name)?.parse().ok()
}

impl Scan {
    fn open(&mut self, tag: &BytesStart) {
        match tag.name().into_inner() {
            "number:number-style" | "number:date-style" => {
                self.open_code = attribute(tag, "style:name").map(|name| (name, String::new()));
            }
            "number:number" => {
                let digits = parsed(tag, "number:min-integer-digits").unwrap_or(1_u8);
                let has_fraction = parsed(tag, "number:decimal-places").unwrap_or(0_u8) > 0;
                let is_amount = has_fraction || parsed(tag, "number:grouping") == Some(true);
                self.add_to_code(&if is_amount { "0.0".into() } else { "0".repeat(digits.into()) });
            }
            "number:embedded-text" => self.literal_position = parsed(tag, "number:position"),
            "number:text" => self.literal_position = Some(0),
            "number:hours" => self.add_to_code("h"),
            "style:style" => {
                let code = attribute(tag, "style:data-style-name").and_then(|name| self.codes.get(&name));
                let inherited = || self.styles.get(&attribute(tag, "style:parent-style-name")?).cloned();
                let format = code.map(|code| NumberFormat::parse(code)).or_else(inherited);
                self.styles.extend(attribute(tag, "style:name").zip(format));
            }
            "table:table" => self.sheet.name = attribute(tag, "table:name").unwrap_or_default(),
            "table:table-column" => {
                let styles = &mut self.sheet.column_styles;
                let count = parsed(tag, "table:number-columns-repeated").unwrap_or(1_u32).min(MAX_COLUMNS);
                let length = (styles.len() + count as usize).min(MAX_COLUMNS as usize);
                styles.resize(length, attribute(tag, "table:default-cell-style-name"));
            }
            "table:table-row" => {
                self.sheet.row_repeats = parsed(tag, "table:number-rows-repeated").unwrap_or(1);
                self.sheet.row_style = attribute(tag, "table:default-cell-style-name");
            }
            "table:table-cell" | "table:covered-table-cell" => self.sheet.add_cell(tag, &self.styles),
            _ => {}
        }
    }

    fn close(&mut self, name: &str) -> Result<()> {
        match name {
            "number:number-style" | "number:date-style" => self.codes.extend(self.open_code.take()),
            "number:text" | "number:embedded-text" => self.literal_position = None,
            "table:table-row" => self.sheet.next = (self.sheet.next.0.saturating_add(self.sheet.row_repeats), 0),
            "table:table" => {
                let sheet = std::mem::take(&mut self.sheet);
                self.cells += u64::from(sheet.used.0) * u64::from(sheet.used.1);
                if self.cells > MAX_HELD_CELLS as u64 {
                    return Err(too_many_cells());
                }
                self.sheets.insert(sheet.name, sheet.details);
            }
            _ => {}
        }
        Ok(())
    }

    fn add_literal(&mut self, text: &str) {
        if let Some((_, code)) = &mut self.open_code {
            let digits_after = code.rmatch_indices('0').take(self.literal_position.unwrap_or(0));
            let at = digits_after.last().map_or(code.len(), |(at, _)| at);
            code.insert_str(at, &format!("\"{text}\""));
        }
    }

    fn add_to_code(&mut self, piece: &str) {
        if let Some((_, code)) = &mut self.open_code {
            code.push_str(piece);
        }
    }
}

impl Sheet {
    fn add_cell(&mut self, tag: &BytesStart, styles: &HashMap<String, NumberFormat>) {
        let (row, column) = self.next;
        let end = column.saturating_add(parsed(tag, "table:number-columns-repeated").unwrap_or(1)).min(MAX_COLUMNS);
        self.next.1 = end;
        let last = |first: u32, span: &str| first.saturating_add(parsed(tag, span).unwrap_or(1_u32).saturating_sub(1));
        let corner = (last(row, "table:number-rows-spanned"), last(column, "table:number-columns-spanned"));
        if corner != (row, column) {
            self.details.merges.push(Dimensions::new((row, column), corner));
        }
        let has_value = attribute(tag, "office:value-type").is_some();
        let has_formula = attribute(tag, "table:formula").is_some();
        if has_formula && !has_value {
            self.details.unsaved_formula.get_or_insert((row, column));
        }
        if !has_value && !has_formula {
            return;
        }
        self.used = (row.saturating_add(self.row_repeats), self.used.1.max(end));
        let own = attribute(tag, "table:style-name");
        for column in column..end {
            let of_column = self.column_styles.get(column as usize).and_then(Option::as_ref);
            let format = own.as_ref().or(self.row_style.as_ref()).or(of_column).and_then(|style| styles.get(style));
            self.details.set_format((row, column), format.unwrap_or(&NumberFormat::Plain));
        }
    }
}

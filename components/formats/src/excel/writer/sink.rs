//! Streams rows into the sheet of a workbook. Texts stand in their cells, so no table of them is held.

use std::io::{self, Write};
use std::sync::Arc;

use leat_record::{Batch, BatchEncoder, BatchSink, Encoded, Error, Output, Result, Schema, Value, excerpt};
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::cell::{Cell, column_letters};
use super::parts::{DECLARATION, MAIN, MIME_TYPE, SHEET_PATH, Style, fixed_parts};

const MAX_ROWS: usize = 1 << 20;
const MAX_COLUMNS: usize = 1 << 14;
const MAX_CELL_LENGTH: usize = 32_767;
/// A part of a plain zip archive holds less than 4 GiB.
const MAX_SHEET_BYTES: u64 = 4_000_000_000;
/// The widths stand before the rows, so they are those of the rows that fill this much XML.
const BUFFER_BYTES: usize = 1 << 20;
const NARROWEST: usize = 6;
const WIDEST: usize = 60;
const PADDING: usize = 2;
const FROZEN_HEADER: &str = concat!(
    r#"<sheetViews><sheetView workbookViewId="0">"#,
    r#"<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>"#,
    "</sheetView></sheetViews>"
);

pub struct SheetSink {
    archive: ZipWriter<StreamWriter<Output>>,
    encoder: Arc<Typed>,
    letters: Vec<String>,
    /// `None` once they are written.
    widths: Option<Vec<usize>>,
    /// The rows that are yet to be passed on.
    xml: String,
    rows: usize,
    bytes: u64,
}

impl SheetSink {
    pub fn open(output: Output, schema: Arc<Schema>, sheet_name: &str) -> Result<Self> {
        let names = schema.names();
        if names.len() > MAX_COLUMNS {
            return Err(Error::data(format!(
                "there are {} columns, and a sheet holds 16,384; leave some out, or write CSV or Parquet",
                names.len()
            )));
        }
        for name in names.iter() {
            check_length(name, name)?;
        }
        // With a fixed time, the same rows give the same bytes, by which PutFile knows what it has delivered.
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(3))
            .last_modified_time(DateTime::default());
        let mut archive = ZipWriter::new_stream(output);
        for (path, xml) in fixed_parts(sheet_name) {
            archive.start_file(path, options).map_err(io::Error::from)?;
            write!(archive, "{DECLARATION}{xml}")?;
        }
        archive.start_file(SHEET_PATH, options).map_err(io::Error::from)?;
        let mut sink = Self {
            archive,
            encoder: Arc::new(Typed(schema.clone())),
            letters: (0..names.len()).map(column_letters).collect(),
            widths: Some(vec![NARROWEST; names.len()]),
            xml: String::new(),
            rows: 0,
            bytes: 0,
        };
        sink.add_row(names.iter().map(|name| Cell::Text(name.as_str().into(), Style::Header)))?;
        Ok(sink)
    }

    fn add_row<'a>(&mut self, cells: impl Iterator<Item = Cell<'a>>) -> Result<()> {
        if self.rows == MAX_ROWS {
            return Err(Error::data(
                "a sheet holds 1,048,575 rows under its header; use SplitRecord first, or write CSV or Parquet",
            ));
        }
        self.rows += 1;
        self.xml += &format!(r#"<row r="{}">"#, self.rows);
        for (column, cell) in cells.enumerate() {
            if let Some(widths) = &mut self.widths {
                widths[column] = widths[column].max(cell.width());
            }
            cell.write(&self.letters[column], self.rows, &mut self.xml);
        }
        self.xml += "</row>";
        if self.xml.len() < BUFFER_BYTES { Ok(()) } else { self.pass_on() }
    }

    fn pass_on(&mut self) -> Result<()> {
        if let Some(widths) = self.widths.take() {
            let columns = columns(&widths);
            write!(self.archive, r#"{DECLARATION}<worksheet xmlns="{MAIN}">{FROZEN_HEADER}{columns}<sheetData>"#)?;
        }
        self.bytes += self.xml.len() as u64;
        if self.bytes > MAX_SHEET_BYTES {
            return Err(Error::data(
                "the sheet is larger than the limit of 4 GB; use SplitRecord first, or write CSV or Parquet",
            ));
        }
        self.archive.write_all(self.xml.as_bytes())?;
        self.xml.clear();
        Ok(())
    }
}

fn columns(widths: &[usize]) -> String {
    let mut xml = String::new();
    for (number, width) in (1..).zip(widths) {
        let width = WIDEST.min(width + PADDING);
        xml += &format!(r#"<col min="{number}" max="{number}" width="{width}" customWidth="1"/>"#);
    }
    if xml.is_empty() { xml } else { format!("<cols>{xml}</cols>") }
}

impl BatchSink for SheetSink {
    fn encoder(&self) -> Arc<dyn BatchEncoder> {
        self.encoder.clone()
    }

    fn write(&mut self, encoded: Encoded) -> Result<()> {
        encoded.into_batch().for_each_row(|record| self.add_row(record.values().iter().map(Cell::of)))
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<(&'static str, String)>> {
        self.xml += "</sheetData></worksheet>";
        self.pass_on()?;
        self.archive.finish().map_err(io::Error::from)?.flush()?;
        Ok(vec![("mime.type", MIME_TYPE.into())])
    }
}

/// Gives the columns their types, and finds the rows that no sheet can hold while they can still be rejected.
struct Typed(Arc<Schema>);

impl BatchEncoder for Typed {
    fn encode(&self, batch: &Batch) -> Result<Encoded> {
        let batch = batch.to_native(&self.0, true)?;
        batch.for_each_row(|record| {
            for (name, value) in record.iter() {
                if matches!(value, Value::Text(_) | Value::Bytes(_) | Value::Array(_) | Value::Record(_)) {
                    check_length(name, &value.to_text())?;
                }
            }
            Ok(())
        })?;
        Ok(Encoded::Batch(batch))
    }
}

fn check_length(column: &str, text: &str) -> Result<()> {
    if text.len() <= MAX_CELL_LENGTH || text.encode_utf16().count() <= MAX_CELL_LENGTH {
        return Ok(());
    }
    Err(Error::data(format!(
        "{} has more than the 32,767 characters that a cell holds; shorten it, or write CSV or Parquet",
        excerpt(column)
    )))
}

//! Opens a workbook of any of the four formats, and gives the cells of its sheets.

use std::io::{Read, Seek, SeekFrom};

use calamine::{Data, DataRef, Ods, Range, Reader, Sheet, Xls, XlsError, XlsOptions, Xlsb, Xlsx};
use leat_record::{Error, Input, Result};
use quick_xml::XmlVersion;
use quick_xml::events::BytesStart;
use zip::ZipArchive;

use super::details::{AllDetails, CellAt, Details};
use super::number_format::NumberFormat;
use super::values::borrowed;
use super::{ods, xls, xlsb, xlsx};

/// The table of a workbook's distinct texts is held in memory, as every cell may refer to it.
const MAX_HELD_BYTES: u64 = 256 << 20;
/// calamine holds all the sheets of an xls or ods file in memory, with their empty cells.
pub const MAX_HELD_CELLS: usize = 10_000_000;
pub const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";

pub type Archive<'a> = ZipArchive<&'a mut Box<dyn Input>>;

pub enum Workbook {
    Xlsx(Xlsx<Box<dyn Input>>, xlsx::Features),
    Xlsb(Xlsb<Box<dyn Input>>, AllDetails),
    Xls(Xls<Box<dyn Input>>, AllDetails),
    Ods(Ods<Box<dyn Input>>, AllDetails),
}

/// Takes each cell, row by row, and says whether more are wanted.
pub type Visit<'a> = &'a mut dyn FnMut(CellAt, &DataRef, &NumberFormat) -> Result<bool>;

impl Workbook {
    pub fn open(mut input: Box<dyn Input>) -> Result<Self> {
        let start = input.fill_buf()?;
        if start.starts_with(COMPOUND_FILE) {
            Self::open_xls(input)
        } else if start.starts_with(b"PK") {
            Self::open_zip(input)
        } else {
            Err(Error::data(
                "this is not an xlsx, xlsb, xls or ods workbook; some programs give such a name to text or HTML, \
                 which CSVReader or XMLReader may read",
            ))
        }
    }

    fn open_xls(mut input: Box<dyn Input>) -> Result<Self> {
        if input.seek(SeekFrom::End(0))? > MAX_HELD_BYTES {
            return Err(too_large("the workbook"));
        }
        let details = xls::scan(&mut input)?;
        let mut options = XlsOptions::default();
        options.max_cells = MAX_HELD_CELLS;
        let workbook = Xls::new_with_options(input, options).map_err(|error| match error {
            XlsError::CellLimitExceeded { .. } => too_many_cells(),
            _ => damaged(error),
        })?;
        let details = workbook.sheet_names().into_iter().zip(details).collect();
        Ok(Self::Xls(workbook, details))
    }

    fn open_zip(mut input: Box<dyn Input>) -> Result<Self> {
        let mut archive = ZipArchive::new(&mut input).map_err(damaged)?;
        check_sizes(&mut archive)?;
        if let Some(manifest) = text_part(&mut archive, "META-INF/manifest.xml")? {
            if manifest.contains("encryption-data") {
                return Err(has_password());
            }
            let details = ods::scan(&mut archive)?;
            Ok(Self::Ods(Ods::new(input).map_err(damaged)?, details))
        } else if part(&mut archive, "xl/workbook.bin")?.is_some() {
            let details = xlsb::scan(&mut archive)?;
            Ok(Self::Xlsb(Xlsb::new(input).map_err(damaged)?, details))
        } else {
            let features = xlsx::search(&mut archive)?;
            Ok(Self::Xlsx(Xlsx::new(input).map_err(damaged)?, features))
        }
    }

    pub fn sheets(&self) -> &[Sheet] {
        match self {
            Self::Xlsx(workbook, _) => workbook.sheets_metadata(),
            Self::Xlsb(workbook, _) => workbook.sheets_metadata(),
            Self::Xls(workbook, _) => workbook.sheets_metadata(),
            Self::Ods(workbook, _) => workbook.sheets_metadata(),
        }
    }

    /// Can be asked once for each sheet.
    pub fn take_details(&mut self, sheet: &str) -> Result<Details> {
        let (all, merges) = match self {
            Self::Xlsx(workbook, features) => return xlsx::details(workbook, sheet, *features),
            Self::Xlsb(workbook, all) => (all, workbook.merge_cells_by_sheet_name(sheet).map_err(damaged)?),
            Self::Xls(workbook, all) => (all, workbook.merge_cells_by_sheet_name(sheet).map_err(damaged)?),
            Self::Ods(_, all) => (all, Vec::new()),
        };
        let mut details = all.remove(sheet).unwrap_or_default();
        details.merges.extend(merges);
        Ok(details)
    }

    pub fn read_cells(&mut self, sheet: &str, details: &Details, visit: Visit) -> Result<()> {
        match self {
            Self::Xlsx(workbook, _) => {
                let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
                let format = |style: &calamine::Style| match &style.number_format {
                    Some(format) if format.format_code != "General" => NumberFormat::parse(&format.format_code),
                    Some(format) => NumberFormat::built_in(format.format_id.unwrap_or(0)),
                    None => NumberFormat::Plain,
                };
                let formats: Vec<_> = cells.styles().iter().map(format).collect();
                while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)? {
                    let format = formats.get(style).unwrap_or(&NumberFormat::Plain);
                    if !visit(cell.get_position(), cell.get_value(), format)? {
                        break;
                    }
                }
                Ok(())
            }
            Self::Xlsb(workbook, _) => {
                let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
                while let Some(cell) = cells.next_cell().map_err(damaged)? {
                    let at = cell.get_position();
                    if !visit(at, cell.get_value(), details.format(at))? {
                        break;
                    }
                }
                Ok(())
            }
            Self::Xls(workbook, _) => read_range(&workbook.worksheet_range(sheet).map_err(damaged)?, details, visit),
            Self::Ods(workbook, _) => read_range(&workbook.worksheet_range(sheet).map_err(damaged)?, details, visit),
        }
    }
}

fn read_range(range: &Range<Data>, details: &Details, visit: Visit) -> Result<()> {
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, cell) in range.used_cells() {
        let at = (top + row as u32, left + column as u32);
        if !visit(at, &borrowed(cell), details.format(at))? {
            break;
        }
    }
    Ok(())
}

fn check_sizes(archive: &mut Archive) -> Result<()> {
    for at in 0..archive.len() {
        let entry = archive.by_index_raw(at).map_err(damaged)?;
        let name = String::from_utf8_lossy(entry.name_raw()).to_lowercase();
        if entry.size() > MAX_HELD_BYTES && !name.contains("worksheets/") && !name.contains("media/") {
            return Err(too_large(&format!("the workbook's part {name}")));
        }
    }
    Ok(())
}

/// The part at `path`, in any letter case.
pub fn part<'a>(archive: &'a mut Archive, path: &str) -> Result<Option<Box<dyn Read + 'a>>> {
    for at in 0..archive.len() {
        if archive.by_index_raw(at).map_err(damaged)?.name_raw().eq_ignore_ascii_case(path.as_bytes()) {
            return Ok(Some(Box::new(archive.by_index(at).map_err(damaged)?)));
        }
    }
    Ok(None)
}

pub fn text_part(archive: &mut Archive, path: &str) -> Result<Option<String>> {
    part(archive, path)?.map(|part| std::io::read_to_string(part.take(MAX_HELD_BYTES)).map_err(damaged)).transpose()
}

pub fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let attribute = tag.try_get_attribute(name).ok()??;
    attribute.normalized_value(XmlVersion::Explicit1_0).ok().map(Into::into)
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::data(format!("this is not a workbook, or it is damaged: {cause}"))
}

pub fn has_password() -> Error {
    Error::data("the workbook has a password; save it without one")
}

fn too_large(what: &str) -> Error {
    Error::data(format!("{what} is larger than the limit of {} MiB; save it as CSV", MAX_HELD_BYTES >> 20))
}

pub fn too_many_cells() -> Error {
    Error::data(format!("the sheets span more than the limit of {MAX_HELD_CELLS} cells; save them as xlsx or CSV"))
}

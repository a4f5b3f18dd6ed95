//! The merged cells and unsaved formulas of an xlsx sheet. Each takes a pass of its own over the
//! sheet, so a quick search of the file comes first.

use std::io::Read;

use calamine::{DataRef, Xlsx};
use leat_record::{Input, Result};
use memchr::memmem;

use super::details::{CellAt, Details};
use super::workbook::{Archive, damaged};

const SEARCHED_BYTES: u64 = 64 << 10;
/// No mark is longer.
const OVERLAP: usize = 32;

/// What some sheet of a workbook may have.
#[derive(Clone, Copy, Default)]
pub struct Features {
    merges: bool,
    formulas: bool,
    /// The program that wrote it asks for every formula to be calculated on opening.
    is_uncalculated: bool,
}

pub fn search(archive: &mut Archive) -> Result<Features> {
    let mut features = Features::default();
    for at in 0..archive.len() {
        let mut part = archive.by_index(at).map_err(damaged)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        if !name.ends_with(".xml") || !(name.contains("sheet") || name.contains("workbook")) {
            continue;
        }
        let mut window = Vec::new();
        while (&mut part).take(SEARCHED_BYTES).read_to_end(&mut window).map_err(damaged)? > 0 {
            let holds = |mark: &str| memmem::find(&window, mark.as_bytes()).is_some();
            features.merges |= holds("mergeCell");
            features.formulas |= holds("</f>") || holds(":f>");
            features.is_uncalculated |= holds("fullCalcOnLoad=\"1\"") || holds("fullCalcOnLoad=\"true\"");
            window.drain(..window.len().saturating_sub(OVERLAP));
        }
    }
    Ok(features)
}

pub fn details(workbook: &mut Xlsx<Box<dyn Input>>, sheet: &str, features: Features) -> Result<Details> {
    let mut details = Details::default();
    if features.merges {
        details.merges = workbook.merge_cells_by_sheet_name(sheet).map_err(damaged)?;
    }
    if features.formulas {
        details.unsaved_formula = unsaved_formula(workbook, sheet, features.is_uncalculated)?;
    }
    Ok(details)
}

fn unsaved_formula(workbook: &mut Xlsx<Box<dyn Input>>, sheet: &str, is_uncalculated: bool) -> Result<Option<CellAt>> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let mut first = None;
    let mut are_all_zero = true;
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
        if cell.formula.is_none() {
            continue;
        }
        first.get_or_insert(cell.pos);
        match cell.value {
            DataRef::Empty => return Ok(Some(cell.pos)),
            DataRef::Float(number) => are_all_zero &= number == 0.0,
            DataRef::DateTime(serial) => are_all_zero &= serial.as_f64() == 0.0,
            _ => are_all_zero = false,
        }
    }
    // Some programs that do not calculate save 0 for each formula.
    Ok(first.filter(|_| is_uncalculated && are_all_zero))
}

//! Finds the header: under titles and "key, value" lines, and with the further rows that belong to it.

use leat_record::{Error, Result, SetAside, excerpt};

use super::cell::is_among;
use super::names::{Answer, continues_header, could_be_names, has_only_periods, holds_units, joined};
use super::row::is_figure_column;
use super::{Bounds, END_ROWS, SampleRow, Source, Strays, commonest, totals};

const MAX_PREAMBLE_ROWS: usize = 40;
const USUAL_NAMES: &str =
    "id|name|email|e-mail|date|time|item|code|key|value|number|address|phone|first name|last name";

pub struct Start {
    /// The names of the columns, as one row.
    pub header: SampleRow,
    /// The index of the first row of data.
    pub data: usize,
    pub set_aside: Vec<SetAside>,
    /// `None` if every row is data.
    pub strays: Option<Strays>,
}

/// `rows` are the first of the table, and at least one. With `has_no_title`, the header starts in the first.
pub fn find_start(rows: &[SampleRow], bounds: Bounds, source: Source, has_no_title: bool) -> Result<Start> {
    let start = match bounds.header_rows {
        Some(count) => {
            let data = rows.len().min(count as usize);
            let strays = Strays::new(&rows[..data], &rows[data..], bounds);
            Start { header: joined(&rows[..data]), data, set_aside: Vec::new(), strays }
        }
        None => read_header(rows, if has_no_title { 0 } else { top_of_header(rows, source)? }, bounds, source)?,
    };
    let data = &rows[start.data..];
    // The last rows may be the end of the table, where a total is in its place.
    if bounds.footer_rows.is_none() && data.len() > END_ROWS {
        totals::refuse_subtotals(data, data.len() - END_ROWS, source)?;
    }
    Ok(start)
}

fn top_of_header(rows: &[SampleRow], source: Source) -> Result<usize> {
    let doubt = |first: usize, later: usize| {
        let skip = if first > 0 { format!("{} and ", source.start_at(&rows[first])) } else { String::new() };
        let message = format!(
            "the header may be {} or, further down, {}; set {skip}`header_rows` to 1 for the first, or set {} for the second",
            excerpt(&rows[first].text()),
            excerpt(&rows[later].text()),
            source.start_at(&rows[later]),
        );
        Error::data(message).at(source.position(rows[first].number))
    };
    let mut top = first_wide_row(rows);
    let mut is_settled = top == 0;
    for later in top + 1..rows.len().min(MAX_PREAMBLE_ROWS) {
        match ends_preamble(&rows[top..later], &rows[later], &rows[later + 1..]) {
            Answer::Yes => top = later,
            Answer::Maybe => return Err(doubt(top, later)),
            Answer::No => continue,
        }
        is_settled = true;
        break;
    }
    while top > 0 && continues_header(&rows[top - 1], &rows[top], &rows[top + 1..]) == Answer::Yes {
        top -= 1;
        is_settled = true;
    }
    if is_settled || stands_out(&rows[top - 1], &rows[top], &rows[top + 1..]) { Ok(top) } else { Err(doubt(0, top)) }
}

/// The first row that fills more than half as many cells as most rows do.
fn first_wide_row(rows: &[SampleRow]) -> usize {
    let (width, _) = commonest(&rows.iter().map(SampleRow::filled).collect::<Vec<_>>());
    // A table of two columns may leave the first unnamed, as data frames do their index.
    let is_indexed = width == 2 && rows.last().is_some_and(|row| row.is_filled(0));
    let is_title = |row: &SampleRow| row.filled() * 2 <= width && (!is_indexed || row.is_filled(0));
    rows.iter().position(|row| !is_title(row)).unwrap_or(0)
}

/// Whether `row` is the header, so that the narrow row `above` is a title and not a half-filled header.
fn stands_out(above: &SampleRow, row: &SampleRow, below: &[SampleRow]) -> bool {
    if row.after_empty_row {
        return has_only_periods(row, below);
    }
    let is_field_name = |(_, cell): (usize, &str)| {
        is_among(cell, USUAL_NAMES) || (cell.starts_with(char::is_lowercase) && !cell.contains([' ', ':']))
    };
    let has_contrast = below.iter().any(SampleRow::has_figure) || !above.spans.is_empty();
    has_contrast && could_be_names(row, below) && !above.entries().all(is_field_name)
}

/// Whether `row` is a header, and the rows `above` only say what the table is about.
fn ends_preamble(above: &[SampleRow], row: &SampleRow, below: &[SampleRow]) -> Answer {
    let width = above.iter().map(SampleRow::filled).max().unwrap_or(0);
    // Some programs leave an empty line after every row.
    let is_set_off = row.after_empty_row && !(below.len() > 1 && below.iter().all(|row| row.after_empty_row));
    let is_wider = row.filled() > width;
    if row.filled() < width.max(2) || !(is_wider || is_set_off) || !could_be_names(row, below) {
        return Answer::No;
    }
    let has_contrast = row.entries().any(|(column, _)| is_figure_column(below, column));
    let has_keys = above.iter().all(|row| row.filled() == 1 || row.first().1.ends_with(':'));
    if !is_wider {
        return match (has_keys, has_contrast) {
            (true, _) => Answer::Yes,
            (false, true) => Answer::Maybe,
            (false, false) => Answer::No,
        };
    }
    let stays_wider = below.iter().filter(|row| row.filled() > width).count() * 2 > below.len();
    let is_pairs = width <= 2 || has_keys;
    if is_set_off {
        return if is_pairs && (stays_wider || has_contrast) { Answer::Yes } else { Answer::Maybe };
    }
    // A single pair of names may be a half-filled header, or the upper row of one.
    if !is_pairs || !stays_wider || (above.len() == 1 && !has_keys && !above[0].has_figure()) {
        return Answer::No;
    }
    if has_contrast || has_keys { Answer::Yes } else { Answer::Maybe }
}

/// Takes the header from `top` on, and the row of units under it.
fn read_header(rows: &[SampleRow], top: usize, bounds: Bounds, source: Source) -> Result<Start> {
    let doubt = |at: usize| {
        let skip = if top > 0 { format!("{} and ", source.start_at(&rows[top])) } else { String::new() };
        let message = format!(
            "{} may be data or belong to the header; set {skip}`header_rows` to {} if it is data, or to {} if it is not. \
             If it is the whole header, set {}",
            excerpt(&rows[at].text()),
            at - top,
            at - top + 1,
            source.start_at(&rows[at]),
        );
        Error::data(message).at(source.position(rows[at].number))
    };
    let what = |row: &SampleRow| if row.filled() == 1 { "title" } else { "preamble" };
    let mut set_aside: Vec<_> = rows[..top].iter().map(|row| source.set_aside(row, what(row))).collect();
    let mut data = top + 1;
    while data < rows.len() {
        match continues_header(&rows[data - 1], &rows[data], &rows[data + 1..]) {
            Answer::Yes => data += 1,
            Answer::Maybe => return Err(doubt(data)),
            Answer::No => break,
        }
    }
    let header = joined(&rows[top..data]);
    if let Some(row) = rows.get(data) {
        match holds_units(row, &rows[data + 1..]) {
            Answer::Yes => {
                set_aside.push(source.set_aside(row, "units row"));
                data += 1;
            }
            Answer::Maybe => return Err(doubt(data)),
            Answer::No => {}
        }
    }
    Ok(Start { header, data, set_aside, strays: Strays::new(&rows[top..data], &rows[data..], bounds) })
}

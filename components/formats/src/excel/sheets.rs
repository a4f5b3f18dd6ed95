//! Reads the sheets of a workbook cell by cell.

use std::io::SeekFrom;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, Xlsx};
use jiff::civil::{DateTime, Time};
use leat_codec::table::{Header, SAMPLE_ROWS, SampleRow, header_row};
use leat_record::limits::{self, MAX_FIELDS};
use leat_record::{Error, Input, Position, Record, Result, Value, excerpt};

/// The table of a workbook's distinct texts is held in memory, as every cell may refer to it.
const MAX_SHARED_BYTES: u64 = 256 << 20;

pub struct Selection {
    /// All, if empty.
    pub sheets: Vec<String>,
    /// Counted from 1. Without it, the header is looked for.
    pub starting_row: Option<u32>,
    pub has_header: bool,
    /// Names for the columns of a sheet that has no header.
    pub positional: Option<Header>,
}

/// Takes each record, and says whether more are wanted.
pub type Emit<'a> = &'a mut dyn FnMut(Record, Position) -> bool;

struct Row {
    number: u32,
    cells: Vec<Value>,
}

fn not_a_workbook(cause: impl std::fmt::Display) -> Error {
    Error::data(format!("this is not an xlsx workbook, or it is damaged or has a password: {cause}"))
}

pub fn read(mut input: Box<dyn Input>, selection: &Selection, emit: Emit) -> Result<()> {
    check_sizes(&mut input)?;
    let mut workbook = Xlsx::new(input).map_err(not_a_workbook)?;
    let tables = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut names: Vec<_> = tables.map(|sheet| sheet.name.clone()).collect();
    if let Some(absent) = selection.sheets.iter().find(|wanted| !names.contains(wanted)) {
        let absent = excerpt(absent);
        let names = names.join(", ");
        return Err(Error::data(format!("`required_sheets` names {absent}, but the workbook has only {names}")));
    }
    names.retain(|name| selection.sheets.is_empty() || selection.sheets.contains(name));
    for name in names {
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(not_a_workbook)?;
        let mut open = None::<Row>;
        let mut ended = false;
        let mut next_row = || {
            while !ended && let Some(cell) = cells.next_cell().map_err(not_a_workbook)? {
                let number = cell.get_position().0.saturating_add(1);
                let column = cell.get_position().1 as usize;
                let value = value_of(cell.get_value());
                if value.is_null() || number < selection.starting_row.unwrap_or(1) {
                    continue;
                }
                if column >= MAX_FIELDS {
                    return Err(limits::too_many_fields());
                }
                let complete = open.take_if(|row| row.number != number);
                let row = open.get_or_insert(Row { number, cells: Vec::new() });
                row.cells.resize(row.cells.len().max(column + 1), Value::Null);
                row.cells[column] = value;
                if complete.is_some() {
                    return Ok(complete);
                }
            }
            ended = true;
            Ok(open.take())
        };
        if !read_sheet(&name, std::iter::from_fn(|| next_row().transpose()), selection, emit)? {
            break;
        }
    }
    Ok(())
}

fn check_sizes(input: &mut Box<dyn Input>) -> Result<()> {
    let mut archive = zip::ZipArchive::new(&mut *input).map_err(not_a_workbook)?;
    for at in 0..archive.len() {
        let entry = archive.by_index_raw(at).map_err(not_a_workbook)?;
        let name = String::from_utf8_lossy(entry.name_raw()).to_lowercase();
        if entry.size() > MAX_SHARED_BYTES && !name.contains("worksheets/") && !name.contains("media/") {
            let limit = MAX_SHARED_BYTES >> 20;
            return Err(Error::data(format!(
                "the workbook's part {name} is larger than the limit of {limit} MiB; save it as CSV"
            )));
        }
    }
    input.seek(SeekFrom::Start(0))?;
    Ok(())
}

fn read_sheet(sheet: &str, rows: impl Iterator<Item = Result<Row>>, selection: &Selection, emit: Emit) -> Result<bool> {
    let position = |row: &Row| Position::Row { sheet: sheet.into(), row: row.number.into() };
    let is_blank = |row: &Row| row.cells.iter().all(|cell| cell.to_text().trim().is_empty());
    let mut rows = rows.filter(|row| !row.as_ref().is_ok_and(is_blank));
    let mut first: Vec<_> = rows.by_ref().take(SAMPLE_ROWS).collect::<Result<_>>()?;
    let Some(width) = first.iter().map(|row| row.cells.len()).max() else {
        return Ok(true);
    };
    let header = if selection.has_header {
        let sample = |(at, row): (usize, &Row)| SampleRow {
            cells: (0..width)
                .map(|column| row.cells.get(column).map(Value::to_text).unwrap_or_default().into())
                .collect(),
            after_empty_row: at > 0 && first[at - 1].number + 1 < row.number,
        };
        let sample: Vec<_> = first.iter().enumerate().map(sample).collect();
        let at = selection.starting_row.map_or_else(|| header_row(&sample), |_| Ok(0)).map_err(|later| {
            let this = first[0].number;
            let later = first[later].number;
            let message = format!(
                "this row has fewer cells than the rows after it; set `starting_row` to {later} if it is a title, \
                 or to {this} if it is the header"
            );
            Error::data(message).at(position(&first[0]))
        })?;
        first.drain(..=at);
        Header::read(&sample[at], &sample[at + 1..], true)?
    } else {
        selection.positional.clone().unwrap_or_else(|| Header::numbered(width))
    };
    for row in first.into_iter().map(Ok).chain(rows) {
        let row = row?;
        let position = position(&row);
        let mut record = Record::default();
        record.reshape(&header.names);
        for (column, value) in row.cells.into_iter().enumerate().filter(|(_, value)| !value.is_null()) {
            match header.field(column) {
                Some(field) => record.values_mut()[field] = value,
                None => record.set(&format!("column_{}", column + 1), value),
            }
        }
        if !emit(record, position) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn value_of(cell: &DataRef) -> Value {
    match cell {
        DataRef::Empty | DataRef::SharedString("") => Value::Null,
        DataRef::String(text) if text.is_empty() => Value::Null,
        DataRef::Bool(flag) => Value::Bool(*flag),
        DataRef::Int(integer) => Value::Int(*integer),
        // A sheet stores every number as a double.
        DataRef::Float(float) if float.fract() == 0.0 && float.abs() < 9e15 => Value::Int(*float as i64),
        DataRef::Float(float) => Value::Float(*float),
        DataRef::SharedString(text) => Value::text(*text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => Value::text(text),
        DataRef::DateTime(serial) => date_or_time(serial).unwrap_or(Value::Float(serial.as_f64())),
        DataRef::Error(error) => Value::text(error.to_string()),
    }
}

fn date_or_time(serial: &ExcelDateTime) -> Option<Value> {
    if serial.is_duration() {
        let seconds = (serial.as_f64().abs() * 86_400.0).round() as u64;
        let sign = if serial.as_f64() < 0.0 { "-" } else { "" };
        return Some(Value::text(format!("{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)));
    }
    // Beyond these, the number is no date, whatever the cell's format.
    if !(0.0..2_958_466.0).contains(&serial.as_f64()) {
        return None;
    }
    let (year, month, day, hour, minute, second, milli) = serial.to_ymd_hms_milli();
    let time = Time::new(hour as i8, minute as i8, second as i8, i32::from(milli) * 1_000_000).ok()?;
    if serial.as_f64() < 1.0 {
        return Some(Value::Time(time));
    }
    let date = jiff::civil::Date::new(year as i16, month as i8, day as i8).ok()?;
    Some(if time == Time::midnight() {
        Value::Date(date)
    } else {
        Value::LocalTimestamp(DateTime::from_parts(date, time))
    })
}

//! Works out the separator and the header from the first rows of a file.

use std::io::Read;

use leat_record::{Error, Position, Result, Schema};

use super::Rules;
use super::rows::{Dialect, Row};
use crate::table::{Header, SAMPLE_ROWS, SampleRow, commonest, header_row};
use crate::text::TextInput;

const SEPARATORS: [&str; 4] = [",", ";", "\t", "|"];
const SAMPLE_BYTES: usize = 256 << 10;

/// The first rows as one dialect splits them.
struct Sample {
    dialect: Dialect,
    rows: Vec<SampleRow>,
    /// Where each row starts and ends.
    spans: Vec<(usize, usize)>,
    fault: Option<Error>,
    /// The text ended in a row that goes on.
    cut_short: bool,
}

impl Sample {
    fn take<R: Read>(input: &TextInput<R>, dialect: Dialect) -> Self {
        let mut sample = Self { dialect, rows: Vec::new(), spans: Vec::new(), fault: None, cut_short: false };
        let text = input.rest();
        let mut row = Row::default();
        let mut at = 0;
        let mut after_empty_row = false;
        while sample.rows.len() < SAMPLE_ROWS && (at < text.len() || !input.is_last()) {
            match sample.dialect.split(&text[at..], input.is_last(), &mut row) {
                Ok(Some(length)) => {
                    if !row.is_blank() {
                        sample.rows.push(SampleRow { cells: row.cells().map(Into::into).collect(), after_empty_row });
                        sample.spans.push((at, at + length));
                    }
                    after_empty_row = row.is_blank();
                    at += length;
                    continue;
                }
                Ok(None) => sample.cut_short = true,
                Err(error) => sample.fault = Some(error.at(Position::Line(input.line_ahead(at)))),
            }
            break;
        }
        sample
    }

    /// How well the dialect fits: the rows that agree on a width of several cells, then whether
    /// the first row is among them, or at least is split.
    fn score(&self) -> (usize, bool, bool) {
        let widths: Vec<_> = self.rows.iter().map(|row| row.cells.len()).collect();
        let (width, count) = commonest(&widths);
        let first = widths.first().copied().unwrap_or(0);
        (if width > 1 { count } else { 0 }, width > 1 && first == width, first > 1)
    }
}

/// Leaves `input` at the first row of data.
pub fn read<R: Read>(
    input: &mut TextInput<R>,
    rules: &Rules,
    mut dialect: Dialect,
    given: Option<&Schema>,
) -> Result<(Dialect, Header)> {
    for _ in 0..rules.skip_lines {
        input.start_record();
        if input.line()?.is_none() {
            break;
        }
    }
    input.start_record();
    input.fill()?;
    // Excel names the separator in a first line of its own.
    if let Some(named) =
        input.rest().strip_prefix("sep=").and_then(|rest| rest.lines().next()).filter(|named| named.len() == 1)
    {
        if dialect.separator.is_empty() {
            dialect.separator = named.into();
        }
        input.line()?;
    }
    let mut sample = best_sample(input, &dialect)?;
    let Some(first) = sample.rows.first() else {
        return sample.fault.map_or(Ok((sample.dialect, Header::default())), Err);
    };
    let line_of = |row: usize| input.line_ahead(sample.spans[row].0);
    if first.cells.iter().any(|cell| cell.contains('\0')) {
        let message = "the text holds NUL characters; if it is UTF-16, set `character_set` to UTF-16LE or UTF-16BE";
        return Err(Error::data(message).at(Position::Line(line_of(0))));
    }
    let by_schema = given.map(|schema| Header::positional(schema.names().clone()));
    if !rules.has_header {
        return Ok((sample.dialect, by_schema.unwrap_or_else(|| Header::numbered(first.cells.len()))));
    }
    let at = header_row(&sample.rows).map_err(|later| {
        Error::data(format!(
            "this line has fewer fields than the lines after it; if it is a title, set `skip_lines` to {}, \
             and if it is the header, set `value_separator` or name the other columns",
            line_of(later) - 1
        ))
        .at(Position::Line(line_of(0)))
    })?;
    let header = match by_schema.filter(|_| rules.names_from_schema) {
        Some(header) => header,
        None => Header::read(&sample.rows[at], &sample.rows[at + 1..], !rules.refuse_duplicate_names)
            .map_err(|error| error.at(Position::Line(line_of(at))))?,
    };
    let (start, end) = sample.spans[at];
    let separators =
        |suffix: &str| input.rest()[start..end].matches(&format!("{}{suffix}", sample.dialect.separator)).count();
    sample.dialect.spaced = separators(" ") > 0 && separators(" ") == separators("");
    input.advance(end);
    Ok((sample.dialect, header))
}

/// With no separator set, tries the usual ones.
fn best_sample<R: Read>(input: &mut TextInput<R>, dialect: &Dialect) -> Result<Sample> {
    let given = [dialect.separator.as_str()];
    let separators = if dialect.separator.is_empty() { &SEPARATORS[..] } else { &given };
    loop {
        let with =
            |separator: &&str| Sample::take(input, Dialect { separator: (*separator).into(), ..dialect.clone() });
        let mut samples: Vec<_> = separators.iter().map(with).collect();
        samples.sort_by_key(|sample| std::cmp::Reverse(sample.score()));
        let best = samples.remove(0);
        if best.cut_short && (best.rows.len() < 2 || input.rest().len() < SAMPLE_BYTES) {
            input.fill()?;
            continue;
        }
        return match samples.first() {
            Some(rival) if best.score().0 > 0 && rival.score() == best.score() => Err(Error::data(format!(
                "both {:?} and {:?} could separate the fields; set `value_separator`",
                best.dialect.separator, rival.dialect.separator
            ))),
            _ => Ok(best),
        };
    }
}

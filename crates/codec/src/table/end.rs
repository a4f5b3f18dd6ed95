//! Finds the totals rows and footers under the data.

use leat_record::{Error, Result, SetAside, excerpt};

use super::cell::{is_among, is_words};
use super::row::is_figure_column;
use super::{Bounds, END_ROWS, Header, SampleRow, Source, sums, totals};

const FOOTER_OPENINGS: &str = "source|sources|note|notes|generated|printed|exported|created|downloaded|prepared|\
    updated|page|end|eof|trailer|copyright|confidential|disclaimer|total|quelle|hinweis|stand|erstellt|seite|fuente";
const COUNTED: &str = "row|rows|record|records|line|lines|entries|results|count|zeilen|datensätze|lignes";
const AROUND_COUNTS: &str = "total|number|no|of|in|s|selected|affected|returned|found|exported|anzahl";

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Data,
    NotData(&'static str),
    Doubt,
}

/// Those of the last `rows` that are not data: always the last few, so the length of the result says
/// where the data ends. `rows` are the last [`END_ROWS`] under the header, or all if there are fewer.
pub fn find_end(header: &Header, rows: &[SampleRow], bounds: Bounds, source: Source) -> Result<Vec<SetAside>> {
    if let Some(count) = bounds.footer_rows {
        let footer = &rows[rows.len().saturating_sub(count as usize)..];
        return Ok(footer.iter().map(|row| source.set_aside(row, "footer")).collect());
    }
    let doubt = |at: usize| {
        let message = format!(
            "{} may be data, or a total or a footer; set `footer_rows` to 0 if it is data, or to {} if it is not",
            excerpt(&rows[at].text()),
            rows.len() - at
        );
        Error::data(message).at(source.position(rows[at].number))
    };
    if let Some(at) = (1..rows.len()).find(|at| starts_another_table(rows, *at)) {
        return Err(doubt(at));
    }
    let is_whole = rows.len() < END_ROWS;
    let may_be_no_data = |at: usize| {
        let row = &rows[at];
        is_note(row, header)
            || totals::has_label(row)
            || lacks_name(row, rows)
            || sums::judge(row, &rows[..at], is_whole) != Verdict::Data
    };
    let after_plain_data = (0..rows.len()).rfind(|at| !may_be_no_data(*at)).map_or(0, |last| last + 1);
    let judge = |at: usize, data: &[SampleRow]| {
        let by_wording = match totals::judge(&rows[at], data, is_whole) {
            Verdict::Data => judge_note(&rows[at], data, header),
            verdict => verdict,
        };
        match (by_wording, sums::judge(&rows[at], data, is_whole)) {
            (Verdict::NotData(_), _) | (_, Verdict::Data) => by_wording,
            (_, by_amounts) => by_amounts,
        }
    };
    let end = (after_plain_data..rows.len()).find(|at| judge(*at, &rows[..*at]) != Verdict::Data).unwrap_or(rows.len());
    let data = &rows[..end];
    totals::refuse_subtotals(data, end, source)?;
    let is_sparse = data.iter().any(|row| is_note(row, header));
    let mut set_aside = Vec::new();
    for (at, row) in rows.iter().enumerate().skip(end) {
        // Under a total or a footer, it takes less to be one.
        let what = match judge(at, data) {
            Verdict::NotData(what) => what,
            _ if at > end && totals::has_label(row) => "totals row",
            _ if at > end && row.filled() == 1 && !is_sparse => "footer",
            _ => return Err(doubt(end)),
        };
        set_aside.push(source.set_aside(row, what));
    }
    // A subtotal over the grand total means that there are others further up, out of sight.
    if rows.len() == END_ROWS && rows[end..].iter().filter(|row| totals::is_sum(row)).count() > 1 {
        return Err(totals::among_the_data(&rows[end], source));
    }
    Ok(set_aside)
}

fn lacks_name(row: &SampleRow, rows: &[SampleRow]) -> bool {
    row.first().0 > rows[0].first().0 && !row.entries().any(|(_, cell)| is_words(cell))
}

/// Whether an empty row is followed by names over figures, where the table has figures itself.
fn starts_another_table(rows: &[SampleRow], at: usize) -> bool {
    let row = &rows[at];
    let above = &rows[..at];
    let below = &rows[at + 1..];
    let is_name = |(column, cell): (usize, &str)| is_words(cell) && is_figure_column(below, column);
    row.after_empty_row
        && below.first().is_some_and(|next| !next.after_empty_row)
        && row.filled() > 1
        && !row.has_figure()
        && row.entries().any(is_name)
        && row.entries().any(|(column, _)| is_figure_column(above, column))
}

/// Words in one cell, or a "key, value" pair, in a table that is wider than that.
fn is_note(row: &SampleRow, header: &Header) -> bool {
    let text = row.first().1;
    let filled = row.filled();
    filled <= 2 && is_words(text) && (filled < header.names.len() || is_row_count(text))
}

/// "Total rows: 12", "(12 rows)" and their like.
fn is_row_count(text: &str) -> bool {
    let words = || text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    words().all(|word| is_number(word) || is_among(word, COUNTED) || is_among(word, AROUND_COUNTS))
        && words().any(|word| is_among(word, COUNTED))
        && words().count() > 1
}

/// One sign of a footer leaves a doubt, and it takes two that are independent to settle it.
fn judge_note(row: &SampleRow, data: &[SampleRow], header: &Header) -> Verdict {
    if !is_note(row, header) {
        return Verdict::Data;
    }
    let (column, text) = row.first();
    let word_count = |text: &str| text.split_whitespace().count();
    let opening = |text: &str| text.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default().to_lowercase();
    let is_alone = row.filled() == 1;
    let is_sparse = data.iter().any(|row| is_note(row, header));
    let is_usual = data.iter().any(|other| opening(other.cell(column)) == opening(text));
    let is_count = is_row_count(text);
    let is_worded = !is_usual
        && (is_count || is_among(&opening(text), FOOTER_OPENINGS) || text.starts_with(['*', '©', '#', '=', '†']));
    let has_colon = text.ends_with(':') || text.contains(": ");
    let is_prose = has_colon || word_count(text) > 3;
    let is_misfit = is_figure_column(data, column);
    let is_short = row.cells.len() < header.width();
    let is_apart = row.after_empty_row && (data.len() < 2 || !data[data.len() - 1].after_empty_row);
    let is_footer = (is_worded && (is_apart || is_misfit || is_short))
        || (is_count && is_alone && !is_sparse && header.names.len() > 1)
        || (is_misfit && (is_apart || is_short || (is_prose && is_alone)))
        || (is_prose && is_apart && !is_sparse);
    if is_footer {
        return Verdict::NotData("footer");
    }
    if is_sparse || data.is_empty() || header.names.len() == 1 {
        return Verdict::Data;
    }
    let is_sentence = word_count(text) > 5 && data.len() > 4 && data.iter().all(|row| word_count(row.cell(column)) < 3);
    let is_odd = is_alone && (is_short || is_misfit || is_sentence);
    let is_narrow = row.filled() * 2 <= header.names.len();
    if is_odd || (is_worded && (is_alone || has_colon)) || (is_apart && is_narrow) {
        Verdict::Doubt
    } else {
        Verdict::Data
    }
}

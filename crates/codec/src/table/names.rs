//! Tells rows of names and of units from rows of data.

use std::collections::HashSet;

use compact_str::CompactString;

use super::SampleRow;
use super::cell::{is_among, is_bracketed, is_date, is_figure, is_missing, is_unit, is_words, year};
use super::row::is_figure_column;

#[derive(PartialEq)]
pub enum Answer {
    Yes,
    Maybe,
    No,
}

/// Whether every figure in `row` is a year or a date that heads a column of something else.
pub fn has_only_periods(row: &SampleRow, below: &[SampleRow]) -> bool {
    let is_period = |cell: &str| year(cell).is_some() || is_date(cell);
    row.entries().filter(|(_, cell)| is_figure(cell)).all(|(column, cell)| {
        is_period(cell) && below.iter().take(5).any(|row| row.is_filled(column) && !is_period(row.cell(column)))
    })
}

/// Whether nothing in `row` looks like the data `below` it.
pub fn could_be_names(row: &SampleRow, below: &[SampleRow]) -> bool {
    let years: Vec<_> = row.entries().filter_map(|(_, cell)| year(cell)).collect();
    let is_series = years.len() != 1 && years.windows(2).all(|pair| pair[0].abs_diff(pair[1]) <= 10);
    let pattern = |cell: &str| cell.replace(|c: char| c.is_ascii_digit(), "0").replace(char::is_alphabetic, "a");
    let is_like_data = |(column, cell): (usize, &str)| {
        let mut others = below.iter().take(12).filter(|other| other.cells != row.cells && !other.joins_row_above);
        let is_code = !is_figure(cell) && cell.contains(|c: char| c.is_ascii_digit());
        is_missing(cell)
            || cell.contains("://")
            || (cell.contains('@') && cell.contains('.'))
            || others.any(|other| other.cell(column) == cell || is_code && pattern(other.cell(column)) == pattern(cell))
    };
    (is_series || row.after_empty_row) && has_only_periods(row, below) && !row.entries().any(is_like_data)
}

/// Whether `upper` names groups of columns, and `lower` the columns in each.
pub fn continues_header(upper: &SampleRow, lower: &SampleRow, below: &[SampleRow]) -> Answer {
    let (first, label) = upper.first();
    if lower.after_empty_row || label.ends_with(':') {
        return Answer::No;
    }
    if lower.joins_row_above && upper.filled() > 1 && has_only_periods(lower, below) {
        return Answer::Yes;
    }
    let is_repeat = |column: usize| upper.is_filled(column) && upper.cell(column) == upper.cell(column - 1);
    let columns = lower.entries().map(|(column, _)| column);
    let grouped: Vec<_> = columns.filter(|&at| at > first && (!upper.is_filled(at) || is_repeat(at))).collect();
    if grouped.is_empty() || !could_be_names(lower, below) {
        return Answer::No;
    }
    let mut seen = HashSet::new();
    let needs_groups = !lower.entries().all(|(_, name)| seen.insert(name));
    let is_indented = first > lower.first().0;
    if upper.filled() == 1 {
        let is_group = is_indented && (needs_groups || upper.spans.iter().any(|span| span.len() < lower.filled()));
        return if is_group { Answer::Yes } else { Answer::No };
    }
    let is_always_filled = |column: usize| !below.is_empty() && below.iter().take(5).all(|row| row.is_filled(column));
    let has_tall_name = upper.entries().any(|(column, _)| !lower.is_filled(column) && is_always_filled(column));
    let is_merged = !upper.spans.is_empty();
    let is_laid_out = is_indented || has_tall_name;
    if grouped.iter().any(|column| is_figure_column(below, *column)) {
        let is_sure = is_laid_out || is_merged || needs_groups || grouped.iter().any(|column| is_repeat(*column));
        return if is_sure { Answer::Yes } else { Answer::Maybe };
    }
    match (is_merged, is_laid_out) {
        (true, true) => Answer::Yes,
        (true, false) => Answer::Maybe,
        (false, _) if has_tall_name => Answer::Maybe,
        (false, _) => Answer::No,
    }
}

/// Whether the first row under the header gives the units of the figures `below`.
pub fn holds_units(row: &SampleRow, below: &[SampleRow]) -> Answer {
    if row.has_figure() || row.cells.len() < 2 {
        return Answer::No;
    }
    // Dashes stand for "no unit", or underline the names.
    let is_dashes = row.entries().all(|(_, cell)| cell.chars().all(|c| matches!(c, '-' | '=')));
    if is_dashes && row.entries().any(|(column, cell)| cell.len() > 2 || is_figure_column(below, column)) {
        return Answer::Yes;
    }
    let (over_figures, others): (Vec<_>, Vec<_>) =
        row.entries().filter(|(_, cell)| is_words(cell)).partition(|(column, _)| is_figure_column(below, *column));
    let units = over_figures.iter().filter(|(_, cell)| is_unit(cell)).count();
    let has_no_data = others.iter().all(|(_, cell)| is_bracketed(cell) || is_among(cell, "unit|units|einheit|unité"));
    if units > 0 && units * 2 >= over_figures.len() && has_no_data {
        return Answer::Yes;
    }
    // The same word in each column, such as "absent", is a value.
    let differ = over_figures.windows(2).any(|pair| pair[0].1 != pair[1].1);
    if differ || units > 1 { Answer::Maybe } else { Answer::No }
}

/// One row of names from the rows of a header: `2025` over `qty` is `2025_qty`.
pub fn joined(rows: &[SampleRow]) -> SampleRow {
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let mut parts = vec![Vec::new(); width];
    for (at, row) in rows.iter().enumerate() {
        let is_named_below = |column: usize| rows[at + 1..].iter().any(|row| row.is_filled(column));
        let mut group = None;
        for (column, parts) in parts.iter_mut().enumerate() {
            let is_merged = row.spans.iter().any(|span| span.contains(&column));
            if row.is_filled(column) {
                group = Some(row.cell(column));
            } else if !is_named_below(column) || !(row.spans.is_empty() || is_merged) {
                group = None;
            }
            if group.is_some() && parts.last().copied() != group {
                parts.extend(group);
            }
            if !is_named_below(column) {
                group = None;
            }
        }
    }
    let cells = parts.iter().map(|parts| CompactString::from(parts.join("_"))).collect();
    SampleRow { number: rows[0].number, cells, ..SampleRow::default() }
}

//! Tells a totals row by its amounts and its shape, whatever its label.

use super::SampleRow;
use super::cell::{is_value, is_wording};
use super::end::Verdict;
use super::totals::{amounts_pass, has_hole};

/// Judges a row that no data follows. With `is_whole`, the table has no rows but those `above`.
pub fn judge(row: &SampleRow, above: &[SampleRow], is_whole: bool) -> Verdict {
    let words: Vec<_> = row.entries().filter(|(_, cell)| is_wording(cell)).map(|(column, _)| column).collect();
    let is_misfit = words.iter().any(|column| has_only_figures(above, *column));
    let has_hole = has_hole(row, above);
    let count = |test: fn(f64, &[f64]) -> bool| {
        row.entries().filter(|(column, _)| amounts_pass(row, *column, above, test)).count()
    };
    if above.len() < 2 || !(is_misfit || has_hole) || (!is_misfit && count(is_next_number) > 0) {
        return Verdict::Data;
    }
    let amounts = count(|_, _| true);
    // Among many columns, one may pass by chance.
    let most_pass = |test| amounts > 0 && count(test) * 2 >= amounts;
    let has_both_signs = is_misfit && has_hole && words.len() == 1;
    if has_both_signs && count(is_sum) > 0 {
        Verdict::NotData("totals row")
    } else if most_pass(is_sum) || (!is_whole && (most_pass(outweighs) || (has_both_signs && amounts > 0))) {
        Verdict::Doubt
    } else {
        Verdict::Data
    }
}

fn has_only_figures(rows: &[SampleRow], column: usize) -> bool {
    rows.iter().any(|row| is_value(row.cell(column))) && !rows.iter().any(|row| is_wording(row.cell(column)))
}

/// A running number marks a row of data, though 3 is also the sum of 1 and 2.
fn is_next_number(own: f64, above: &[f64]) -> bool {
    let counts_up = above.iter().rev().zip(1..).all(|(other, back)| own - other == f64::from(back));
    own.fract() == 0.0 && above.len() > 1 && counts_up
}

/// Exact but for the error of floating point. An amount that repeats a lone other one is no sum.
fn is_sum(own: f64, above: &[f64]) -> bool {
    let terms = above.iter().filter(|other| **other != 0.0).count();
    terms > 1 && (own - above.iter().sum::<f64>()).abs() <= magnitude(above) * 1e-12
}

/// What shows of a sum whose first terms are out of sight.
fn outweighs(own: f64, above: &[f64]) -> bool {
    above.iter().filter(|other| **other != 0.0).count() * 2 > super::END_ROWS && own.abs() > magnitude(above)
}

fn magnitude(amounts: &[f64]) -> f64 {
    amounts.iter().map(|amount| amount.abs()).sum()
}

//! Tells a totals row from data. Its label alone does not: Total is also a company.

use leat_record::{Error, Result, excerpt};

use super::cell::{amount, is_among, is_value, is_wording};
use super::end::Verdict;
use super::row::is_figure_column;
use super::{END_ROWS, SampleRow, Source};

const ONLY_TOTALS: &str = "grand total|subtotal|sub total|sub-total|totals|total general|total général|sous-total|\
    gesamtsumme|zwischensumme|gesamtergebnis|eindtotaal|totale complessivo|итого|合计|总计|小计|合計|総計|小計|합계";
const TOTALS: &str = "total|sum|summe|gesamt|insgesamt|totaal|totale|totalt|summa|suma|somme|razem|toplam|celkem|\
    yhteensä|i alt|всего|saldo";
/// What joins one of [`TOTALS`] in a word such as "Gesamtbetrag". Any other part may make a name: "Gesamtschule".
const COMPOUND_PARTS: &str = "betrag|summe|saldo|wert|preis|kosten|umsatz|menge|anzahl|end|schluss|rechnungs|tages|\
    monats|jahres|netto|brutto|bedrag|eind|belopp|beløp|slut|amount|grand";
const AVERAGES: &str = "average|avg|mean|median|durchschnitt|mittelwert|moyenne";

#[derive(Clone, Copy, PartialEq)]
enum Wording {
    /// "Grand total" or "Total:", which name nothing else.
    Certain,
    /// "Total".
    Plain,
    /// "Total sales", or "Total Recall".
    Partial,
    Average,
}

struct Label {
    column: usize,
    wording: Wording,
    /// The row has other words too.
    has_text: bool,
}

fn is_total_word(word: &str) -> bool {
    let word = word.to_lowercase();
    let is_part = |rest: &str| rest.is_empty() || is_among(rest.trim_matches('-'), COMPOUND_PARTS);
    TOTALS.split('|').any(|total| word.strip_prefix(total).or_else(|| word.strip_suffix(total)).is_some_and(is_part))
}

/// The first words of a row, if they may announce a total and a figure follows them.
fn label(row: &SampleRow) -> Option<Label> {
    let (column, cell) = row.entries().find(|(_, cell)| is_wording(cell))?;
    let bare = cell.trim_matches(|c: char| !c.is_alphanumeric());
    let is_first = column == row.first().0;
    let outer_words = [bare.split(' ').next(), bare.rsplit(' ').next()];
    let wording = if is_among(bare, ONLY_TOTALS) || (is_total_word(bare) && cell.ends_with(':')) {
        Wording::Certain
    } else if is_total_word(bare) && is_first {
        Wording::Plain
    } else if outer_words.into_iter().flatten().any(|word| is_total_word(word) || is_among(word, ONLY_TOTALS)) {
        Wording::Partial
    } else if is_among(bare, AVERAGES) {
        Wording::Average
    } else {
        return None;
    };
    let rest = || row.entries().filter(|(other, _)| *other > column).map(|(_, cell)| cell);
    rest().any(is_value).then(|| Label { column, wording, has_text: rest().any(is_wording) })
}

pub fn has_label(row: &SampleRow) -> bool {
    label(row).is_some()
}

pub fn is_sum(row: &SampleRow) -> bool {
    label(row).is_some_and(|label| label.wording != Wording::Average)
}

/// In how many columns, from `from` on, `test` holds for the row's amount and the sum of those `above`.
fn count_columns(row: &SampleRow, from: usize, above: &[SampleRow], test: impl Fn(f64, f64) -> bool) -> usize {
    let holds = |column: &usize| amounts_pass(row, *column, above, |own, others| test(own, others.iter().sum()));
    (from..row.cells.len()).filter(holds).count()
}

/// Whether `test` holds for the row's amount and those `above` it, with either decimal separator.
pub fn amounts_pass(row: &SampleRow, column: usize, above: &[SampleRow], test: impl Fn(f64, &[f64]) -> bool) -> bool {
    ['.', ','].into_iter().any(|decimal| {
        let cells = above.iter().map(|row| row.cell(column)).filter(|cell| is_value(cell));
        let amounts: Option<Vec<_>> = cells.map(|cell| amount(cell, decimal)).collect();
        match (amount(row.cell(column), decimal), amounts) {
            (Some(own), Some(amounts)) if !amounts.is_empty() => test(own, &amounts),
            _ => false,
        }
    })
}

/// Leaves room for amounts that were rounded one by one.
fn is_close(own: f64, sum: f64) -> bool {
    own != 0.0 && (own - sum).abs() <= own.abs() * 1e-4
}

fn exceeds(own: f64, sum: f64) -> bool {
    sum != 0.0 && own / sum > 1.0
}

/// Whether the row leaves a cell empty that every row `above` fills.
pub fn has_hole(row: &SampleRow, above: &[SampleRow]) -> bool {
    let is_hole = |column: usize| !row.is_filled(column) && above.iter().all(|row| row.is_filled(column));
    above.last().is_some_and(|last| last.entries().any(|(column, _)| is_hole(column)))
}

/// Judges a row that no data follows. With `is_whole`, the table has no rows but those `above`.
pub fn judge(row: &SampleRow, above: &[SampleRow], is_whole: bool) -> Verdict {
    let Some(Label { column, wording, has_text }) = label(row) else {
        return judge_unlabelled(row, above, is_whole);
    };
    let is_category = above.iter().any(|other| other.cell(column) == row.cell(column));
    let adds_up = count_columns(row, column, above, is_close) > 0;
    let is_large = !is_whole && count_columns(row, column, above, exceeds) > 0;
    let is_misfit = is_figure_column(above, column);
    let has_hole = has_hole(row, above);
    let is_apart = row.after_empty_row && !above.iter().skip(1).any(|row| row.after_empty_row);
    let is_mean = || count_columns(row, column, above, |own, sum| is_close(own, sum / above.len() as f64)) > 0;
    let total = Verdict::NotData("totals row");
    match wording {
        Wording::Certain if adds_up || !has_text => total,
        Wording::Certain => Verdict::Doubt,
        _ if above.is_empty() || (is_category && !has_hole) => Verdict::Data,
        _ if is_misfit && !has_text => total,
        Wording::Plain if adds_up => total,
        Wording::Plain if has_text && (is_large || is_misfit) => Verdict::Doubt,
        _ if has_text => Verdict::Data,
        Wording::Plain if is_large || (is_apart && has_hole) => total,
        Wording::Plain => Verdict::Doubt,
        Wording::Partial if adds_up && above.len() > 1 => total,
        Wording::Partial if is_large || is_apart || has_hole => Verdict::Doubt,
        Wording::Average if is_apart || has_hole || is_mean() => Verdict::Doubt,
        Wording::Partial | Wording::Average => Verdict::Data,
    }
}

/// A row of sums with nothing in the column that names each row.
fn judge_unlabelled(row: &SampleRow, above: &[SampleRow], is_whole: bool) -> Verdict {
    let has_no_name = above.iter().all(|other| other.first().0 < row.first().0);
    if above.len() < 2 || !has_no_name || row.entries().any(|(_, cell)| is_wording(cell)) {
        return Verdict::Data;
    }
    match count_columns(row, 0, above, is_close) {
        0 if !is_whole && count_columns(row, 0, above, exceeds) > 0 => Verdict::Doubt,
        0 => Verdict::Data,
        1 if !row.after_empty_row => Verdict::Doubt,
        _ => Verdict::NotData("totals row"),
    }
}

/// Refuses a total among the first `count` of `rows`, which a sum over the records would count twice.
pub fn refuse_subtotals(rows: &[SampleRow], count: usize, source: Source) -> Result<()> {
    for (at, row) in rows.iter().enumerate().take(count) {
        if is_subtotal(row, &rows[..at], &rows[at + 1..]) {
            return Err(among_the_data(row, source));
        }
    }
    Ok(())
}

/// The words with which the label of a total starts or ends.
pub fn words() -> impl Iterator<Item = &'static str> {
    ONLY_TOTALS.split('|').chain(TOTALS.split('|'))
}

/// The label of a row that has nothing else but figures.
fn lone_label(row: &SampleRow) -> Option<Label> {
    label(row).filter(|label| !label.has_text && label.column == row.first().0)
}

pub fn may_be_subtotal(row: &SampleRow) -> bool {
    lone_label(row).is_some()
}

/// Judges a row that data follows. The rows `below` matter only for the first of a table.
pub fn is_subtotal(row: &SampleRow, above: &[SampleRow], below: &[SampleRow]) -> bool {
    let Some(label) = lone_label(row) else { return false };
    let near = &above[above.len().saturating_sub(END_ROWS)..];
    // Among many groups, one column may add up by chance.
    let figures = row.entries().filter(|(_, cell)| is_value(cell)).count();
    let holds =
        |group: &[SampleRow], test: fn(f64, f64) -> bool| count_columns(row, label.column, group, test) * 2 >= figures;
    match label.wording {
        Wording::Certain => true,
        Wording::Average => false,
        Wording::Plain if has_hole(row, near) || is_figure_column(near, label.column) => true,
        Wording::Plain if near.is_empty() => {
            holds(below, is_close) || (below.len() >= END_ROWS && holds(below, exceeds))
        }
        _ if near.len() > 1 && lacks_text(row, near) => true,
        // Its group may start out of sight.
        _ if near.len() == END_ROWS && holds(near, exceeds) => true,
        _ => (0..near.len().saturating_sub(1)).any(|start| holds(&near[start..], is_close)),
    }
}

/// Whether the row leaves a cell empty in which every row `above` has words.
fn lacks_text(row: &SampleRow, above: &[SampleRow]) -> bool {
    let is_text = |column: usize| above.iter().all(|other| is_wording(other.cell(column)));
    above.last().is_some_and(|last| last.entries().any(|(column, _)| !row.is_filled(column) && is_text(column)))
}

pub fn among_the_data(row: &SampleRow, source: Source) -> Error {
    let message = format!(
        "{} suggests that there are totals among the data; set `footer_rows` to the number of rows at the end \
         that are not data, or to 0, and every other row is read as a record",
        excerpt(&row.text())
    );
    Error::data(message).at(source.position(row.number))
}

//! Whether a column is used as a number or a date, told from the tokens before and after it.

use super::column::{Class, Column};
use super::dates::sql_name;
use super::outline::{enclosing_word, ends_in_order_by, is_whole_term};
use super::token::{ARITHMETIC, EQUALITY, ORDERING, Token};

pub const NUMERIC_FUNCTIONS: &str = "sum total avg abs round floor ceil ceiling sqrt";
const DATE_FUNCTIONS: &str = "date time datetime julianday unixepoch strftime timediff";

/// SQLite would read "n/a" as 0 in a sum, "1,5" as 1, and any text as above every number.
pub fn is_used_as_number(before: &[Token], after: &[Token]) -> bool {
    let starts_number =
        |tokens: &[Token]| tokens.iter().find(|token| !token.is("-")).is_some_and(|token| token.number().is_some());
    match (before, after) {
        ([.., joined], _) | (_, [joined, ..]) if joined.is("|| -> ->>") => false,
        ([.., operator], _) | (_, [operator, ..]) if operator.is(ARITHMETIC) => true,
        (_, [operator, other @ ..]) if operator.is(ORDERING) || operator.is("BETWEEN") => starts_number(other),
        ([.., other, operator], _) if operator.is(ORDERING) => other.number().is_some(),
        ([.., function, open], [close, ..]) => function.is(NUMERIC_FUNCTIONS) && open.is("(") && close.is(") ,"),
        _ => false,
    }
}

/// SQLite would take "n/a" for the greatest of some numbers, and put "9,5" after "10,5".
pub fn ranks_wrongly(column: &Column, before: &[Token], after: &[Token]) -> bool {
    let Some(numerals) = column.numerals() else { return false };
    if is_extreme(before, after) {
        return !numerals.are_all_plain() || column.class() == Class::Mixed;
    }
    let compares = |operator: &Token, other: &Token| match other.number() {
        Some(_) => operator.is(EQUALITY) && numerals.have_commas(),
        None => operator.is(ORDERING) && other.text().is_none() && !numerals.are_all_plain(),
    };
    matches!(before, [.., other, operator] if compares(operator, other))
        || matches!(after, [operator, other, ..] if compares(operator, other))
        || (numerals.have_commas() && is_sort_key(column, before, after))
}

/// The function that reads a written date, or says why it cannot, where the column's order is not enough.
pub fn date_reader(column: &Column, before: &[Token], after: &[Token]) -> Option<&'static str> {
    let dates = column.dates()?;
    let is_argument = before.last()?.is("( ,") && after.first().is_some_and(|next| next.is(") ,"));
    let is_compared = [before.last(), after.first()].into_iter().flatten().any(|next| next.is(ORDERING))
        || after.iter().find(|next| !next.is("NOT")).is_some_and(|next| next.is("BETWEEN"));
    let is_ranked = is_compared || is_extreme(before, after);
    let is_needed = (is_argument && enclosing_word(before).is_some_and(|function| function.is(DATE_FUNCTIONS)))
        || (!dates.are_all_dates() && is_extreme(before, after))
        || (dates.are_ambiguous() && (is_ranked || is_sort_key(column, before, after) || equals_iso_date(after)));
    is_needed.then(|| sql_name(dates.first()))
}

fn equals_iso_date(after: &[Token]) -> bool {
    let mut values = after.iter().skip_while(|next| next.is("= == <> != NOT IN ("));
    let is_date = |value: &Token| value.text().is_some_and(|text| text.parse::<jiff::civil::Date>().is_ok());
    values.next().is_some_and(|value| is_date(value) || value.is(DATE_FUNCTIONS))
}

fn is_extreme(before: &[Token], after: &[Token]) -> bool {
    matches!((before, after), ([.., name, open], [close, ..]) if name.is("min max") && open.is("(") && close.is(")"))
}

fn is_sort_key(column: &Column, before: &[Token], after: &[Token]) -> bool {
    // The name then stands for that result, and not for the column.
    let is_alias = |pair: &[Token]| {
        pair[0].is("AS") && pair[1].name().is_some_and(|name| column.sql_name.eq_ignore_ascii_case(name))
    };
    is_whole_term(before, after) && ends_in_order_by(before) && !before.windows(2).any(is_alias)
}

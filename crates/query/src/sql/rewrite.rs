//! Rewrites the places where SQLite would give a wrong answer in silence, or none.

use leat_record::written_date::First;
use leat_record::{Error, Result};

use super::column::{Class, Column};
use super::dates::sql_name;
use super::functions::{NUMBER, RPATH, RPATH_STRING};
use super::outline::{enclosing_word, ends_in_order_by};
use super::token::Token;

const ORDERING: &str = "< <= > >=";
const ARITHMETIC: &str = "+ - * / %";
const NUMERIC_FUNCTIONS: &str = "sum total avg abs round floor ceil ceiling sqrt";
const DATE_FUNCTIONS: &str = "date time datetime julianday unixepoch strftime timediff";

/// Words that a column may be named after, but that are not that column when they are bare.
const KEYWORDS: &str =
    "SELECT FROM WHERE GROUP ORDER BY HAVING LIMIT AND OR NOT CASE WHEN THEN ELSE ON IN IS AS ALL DISTINCT BETWEEN";

pub fn refuse_unsupported(tokens: &[Token]) -> Result<()> {
    let is_cast = |run: &&[Token]| run[0].is("AS") && run[1].is("DATE TIME TIMESTAMP BOOLEAN") && run[2].is(")");
    match tokens.windows(3).find(is_cast).and_then(|run| run[1].name()) {
        // SQLite would cast to a number, and make 2024 of '2024-03-01'.
        Some(kind) => Err(Error::data(format!(
            "a CAST to {kind} is not supported; use date(), time(), datetime() or a comparison"
        ))),
        None => Ok(()),
    }
}

pub fn rewrite(tokens: &[Token], columns: &[&Column]) -> Vec<Token> {
    let has_exact = columns.iter().any(|column| column.class() == Class::Exact);
    let mut out: Vec<Token> = Vec::new();
    let mut rest = tokens;
    while let Some((token, after)) = rest.split_first() {
        if let Some(length) = reference(rest, columns, &mut out) {
            rest = &rest[length..];
            continue;
        }
        rest = after;
        match (token.number(), out.as_slice()) {
            // Columns of long numbers are text with an order of their own, so this must be too.
            (Some(number), before) if has_exact && token.is_long_number() => {
                let negative =
                    matches!(before, [.., operator, sign] if sign.is("-") && operator.is("= <> != < <= > >= ( ,"));
                out.truncate(out.len() - usize::from(negative));
                out.push(Token::Text(format!("{}{}", if negative { "-" } else { "" }, number.to_text())));
            }
            // A function's result takes part as a number only next to a cast.
            (Some(_), [.., close, operator]) if close.is(")") && operator.is(ORDERING) => {
                out.extend(call("CAST", [token.clone(), Token::word("AS"), Token::word("NUMERIC")]));
            }
            _ => out.push(token.clone()),
        }
    }
    out
}

pub fn call(function: &str, arguments: impl IntoIterator<Item = Token>) -> Vec<Token> {
    [Token::word(function), Token::Symbol("(")].into_iter().chain(arguments).chain([Token::Symbol(")")]).collect()
}

/// If `rest` starts with a column, perhaps with a table before it and fields after it, writes
/// that to `out` and gives the number of its tokens.
fn reference(rest: &[Token], columns: &[&Column], out: &mut Vec<Token>) -> Option<usize> {
    let mut names = vec![rest[0].name().filter(|_| !rest[0].is(KEYWORDS))?];
    while let Some([dot, name]) = rest.get(names.len() * 2 - 1..names.len() * 2 + 1)
        && let Some(name) = name.name().filter(|_| dot.is("."))
    {
        names.push(name);
    }
    let (chain, after) = rest.split_at(names.len() * 2 - 1);
    if after.first().is_some_and(|next| next.is("( .")) || out.last().is_some_and(|last| last.is("AS .")) {
        return None;
    }
    let named =
        |at: usize| columns.iter().filter(|column| column.sql_name.eq_ignore_ascii_case(names[at])).collect::<Vec<_>>();
    let owner = (0..names.len().min(2)).find(|at| {
        named(*at).iter().any(|column| {
            at + 1 == names.len() || matches!(column.class(), Class::Nested | Class::Mixed | Class::Empty)
        })
    });
    let Some(owner) = owner else {
        // SQLite reports up to three names as a missing column, and more as a syntax error.
        out.extend_from_slice(&chain[..chain.len().min(5)]);
        return Some(chain.len());
    };
    let mut value = chain[..owner * 2 + 1].to_vec();
    let mut is_numeric =
        named(owner).iter().all(|column| matches!(column.class(), Class::Integer | Class::Real | Class::Exact));
    if owner + 1 < names.len() {
        let step = |name: &&str| format!("/'{}'", name.replace('\\', "\\\\").replace('\'', "\\'"));
        value.extend([Token::Symbol(","), Token::Text(names[owner + 1..].iter().map(step).collect())]);
        let equals_text = matches!(after, [operator, other, ..] if operator.is("= <> !=") && other.text().is_some());
        value = call(if equals_text { RPATH_STRING } else { RPATH }, value);
        is_numeric = false;
    }
    let unsure = !is_numeric || named(owner).iter().any(|column| column.is_sampled);
    let whole = if owner + 1 == names.len() { named(owner) } else { Vec::new() };
    if let Some(function) = whole.iter().find_map(|column| date_reader(column, out, after)) {
        out.extend(call(function, value));
        return Some(chain.len());
    }
    // Of two columns, SQLite would take the order of the left one, which need not know these dates.
    let first = whole.iter().filter_map(|column| Some(column.dates()?.first())).find(|first| *first != First::Unknown);
    if let Some(first) = first.filter(|_| out.last().is_some_and(|last| last.is(ORDERING) || last.is("= == <> !="))) {
        value.extend([Token::word("COLLATE"), Token::word(sql_name(first))]);
    }
    let is_ranked = whole.iter().any(|column| ranks_wrongly(column, out, after));
    out.extend(if is_ranked || (unsure && is_used_as_number(out, after)) { call(NUMBER, value) } else { value });
    Some(chain.len())
}

/// SQLite would read "n/a" as 0 in a sum, "1,5" as 1, and any text as above every number.
fn is_used_as_number(before: &[Token], after: &[Token]) -> bool {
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
fn ranks_wrongly(column: &Column, before: &[Token], after: &[Token]) -> bool {
    let Some(numerals) = column.numerals() else { return false };
    if is_extreme(before, after) {
        !numerals.are_all_plain() || column.class() == Class::Mixed
    } else {
        numerals.have_commas() && is_sort_key(column, before, after)
    }
}

/// The function that reads a written date, or says why it cannot, where the column's order is not enough.
fn date_reader(column: &Column, before: &[Token], after: &[Token]) -> Option<&'static str> {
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
    let is_whole_term = before.last().is_some_and(|last| last.is("BY ,"))
        && after.first().is_none_or(|next| next.is(", ) ; ASC DESC NULLS LIMIT"));
    // The name then stands for that result, and not for the column.
    let is_alias = |pair: &[Token]| {
        pair[0].is("AS") && pair[1].name().is_some_and(|name| column.sql_name.eq_ignore_ascii_case(name))
    };
    is_whole_term && ends_in_order_by(before) && !before.windows(2).any(is_alias)
}

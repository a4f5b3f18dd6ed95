//! Rewrites the places where SQLite would give a wrong answer in silence, or none.

use std::ops::Range;

use leat_record::written_date::First;
use leat_record::{Error, Result};

use super::column::{Class, Column};
use super::dates::sql_name;
use super::functions::{NUMBER, RPATH, RPATH_STRING};
use super::operands::check_operands;
use super::outline::{is_compound, is_star, is_whole_term, outermost, select_list, without_alias};
use super::token::{EQUALITY, KEYWORDS, ORDERING, Token};
use super::usage::{date_reader, is_used_as_number, ranks_wrongly};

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
    let tokens = name_sort_keys(tokens);
    let mut rest = tokens.as_slice();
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
    check_operands(&out)
}

/// Writes the column for its number in `ORDER BY 1`, so that it is checked like any other sort key.
fn name_sort_keys(tokens: &[Token]) -> Vec<Token> {
    let mut named = tokens.to_vec();
    let items = select_list(tokens);
    if is_compound(tokens) || items.iter().any(|item| is_star(&tokens[item.clone()])) {
        return named;
    }
    let column_for = |place: &Token| {
        let item = items.get(usize::try_from(place.number()?.to_i64()?).ok()?.checked_sub(1)?)?;
        let [column] = &tokens[item.clone()] else { return None };
        let name = column.name()?;
        let is_alias = |item: &Range<usize>| {
            without_alias(&tokens[item.clone()]).1
                && tokens[item.end - 1].name().is_some_and(|alias| alias.eq_ignore_ascii_case(name))
        };
        (!items.iter().any(is_alias)).then_some(column)
    };
    let order = outermost(tokens).skip_while(|(_, token)| !token.is("ORDER"));
    for (at, token) in order.take_while(|(_, token)| !token.is("LIMIT")) {
        if matches!(token, Token::Number(_))
            && is_whole_term(&tokens[..at], &tokens[at + 1..])
            && let Some(column) = column_for(token)
        {
            named[at] = column.clone();
        }
    }
    named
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
        let equals_text = matches!(after, [operator, other, ..] if operator.is(EQUALITY) && other.text().is_some());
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
    if let Some(first) = first.filter(|_| out.last().is_some_and(|last| last.is(ORDERING) || last.is(EQUALITY))) {
        value.extend([Token::word("COLLATE"), Token::word(sql_name(first))]);
    }
    let is_ranked = whole.iter().any(|column| ranks_wrongly(column, out, after));
    out.extend(if is_ranked || (unsure && is_used_as_number(out, after)) { call(NUMBER, value) } else { value });
    Some(chain.len())
}

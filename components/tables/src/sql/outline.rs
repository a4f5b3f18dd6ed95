//! What the tokens of a query tell of its structure. SQLite does the real parsing.

use std::ops::Range;

use super::token::Token;

const AGGREGATES: &str = "avg count group_concat string_agg max min sum total median percentile percentile_cont \
    percentile_disc json_group_array json_group_object jsonb_group_array jsonb_group_object";

/// The tokens that are not inside parentheses, with their places.
pub fn outermost(tokens: &[Token]) -> impl Iterator<Item = (usize, &Token)> {
    let mut depth = 0_usize;
    tokens.iter().enumerate().filter(move |(_, token)| {
        depth = depth.saturating_sub(token.is(")").into());
        let outside = depth == 0;
        depth += usize::from(token.is("("));
        outside
    })
}

/// The places of the items that the outermost SELECT lists.
pub fn select_list(tokens: &[Token]) -> Vec<Range<usize>> {
    let mut outer = outermost(tokens).skip_while(|(_, token)| !token.is("SELECT")).skip(1).peekable();
    outer.next_if(|(_, token)| token.is("DISTINCT ALL"));
    let mut start = outer.peek().map_or(tokens.len(), |(at, _)| *at);
    let mut items = Vec::new();
    for (at, token) in outer {
        let ends_list = token.is("FROM WHERE UNION INTERSECT EXCEPT ORDER LIMIT") && !tokens[at - 1].is("DISTINCT");
        if ends_list || token.is(",") {
            items.push(std::mem::replace(&mut start, at + 1)..at);
        }
        if ends_list {
            return items;
        }
    }
    items.push(start..tokens.len());
    items
}

pub fn is_star(item: &[Token]) -> bool {
    item.last().is_some_and(|token| token.is("*"))
}

/// An item without its `AS name`, and whether it had one.
pub fn without_alias(item: &[Token]) -> (&[Token], bool) {
    let ends_value = |token: &Token| !matches!(token, Token::Symbol(_)) || token.is(")");
    let is_operator = |token: &Token| token.is("AND OR NOT IS IN LIKE GLOB REGEXP ESCAPE COLLATE OVER FROM");
    match item {
        [value @ .., keyword, _] if keyword.is("AS") => (value, true),
        [.., before, name]
            if name.name().is_some()
                && !name.is("END ISNULL NOTNULL")
                && ends_value(before)
                && !is_operator(before) =>
        {
            (&item[..item.len() - 1], true)
        }
        _ => (item, false),
    }
}

/// The arguments, if the whole of `value` is a call of one of `functions`.
pub fn arguments_of<'a>(value: &'a [Token], functions: &str) -> Option<&'a [Token]> {
    match value {
        [name, open, arguments @ .., _] if name.is(functions) && open.is("(") && outermost(value).count() == 3 => {
            Some(arguments)
        }
        _ => None,
    }
}

pub fn is_condition(value: &[Token]) -> bool {
    let conditions = "= == <> != < <= > >= AND OR NOT IS IN LIKE GLOB REGEXP BETWEEN EXISTS";
    let has = |list| outermost(value).any(|(_, token)| token.is(list));
    match value {
        [open, inner @ .., _] if open.is("(") && outermost(value).count() == 2 => is_condition(inner),
        [only] => only.is("TRUE FALSE"),
        _ if has("SELECT") => false,
        _ if has("CASE") => {
            let outcomes = outermost(value).filter(|(_, token)| token.is("THEN ELSE"));
            outcomes
                .map(|(at, _)| value.get(at + 1))
                .all(|outcome| outcome.is_some_and(|token| token.is("TRUE FALSE NULL")))
        }
        _ => has(conditions),
    }
}

/// The place after the last parenthesis that is still open.
fn level_start(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let is_open = |token: &Token| {
        depth += i32::from(token.is(")")) - i32::from(token.is("("));
        depth < 0
    };
    tokens.iter().rposition(is_open).map_or(0, |open| open + 1)
}

/// Whether the next token would stand in an ORDER BY, and not in parentheses within it.
pub fn ends_in_order_by(tokens: &[Token]) -> bool {
    outermost(&tokens[level_start(tokens)..]).any(|(_, token)| token.is("ORDER"))
}

/// Whether what stands between these is all of one term of an ORDER BY or a GROUP BY.
pub fn is_whole_term(before: &[Token], after: &[Token]) -> bool {
    before.last().is_some_and(|last| last.is("BY ,"))
        && after.first().is_none_or(|next| next.is(", ) ; ASC DESC NULLS LIMIT"))
}

/// The function, or other word, in whose parentheses the next token would stand.
pub fn enclosing_word(tokens: &[Token]) -> Option<&Token> {
    tokens.get(level_start(tokens).checked_sub(2)?)
}

pub fn is_compound(tokens: &[Token]) -> bool {
    outermost(tokens).any(|(_, token)| token.is("UNION INTERSECT EXCEPT"))
}

/// Whether SQLite goes over one table, once.
pub fn is_single_scan(tokens: &[Token]) -> bool {
    let from = outermost(tokens).skip_while(|(_, token)| !token.is("FROM"));
    let mut from = from.take_while(|(_, token)| !token.is("WHERE GROUP HAVING WINDOW ORDER LIMIT"));
    tokens.iter().filter(|token| token.is("SELECT WITH")).count() == 1 && !from.any(|(_, token)| token.is(", JOIN ("))
}

/// Whether each row of the result comes from the record that was read just before it, and
/// needs no knowledge of the others. Division does: it is whole only if the whole column is.
pub fn is_row_by_row(tokens: &[Token]) -> bool {
    is_single_scan(tokens)
        && !tokens.iter().any(|token| token.is("DISTINCT GROUP HAVING ORDER OVER /") || token.is_long_number())
        && !tokens.windows(2).any(|pair| pair[0].is(AGGREGATES) && pair[1].is("("))
}

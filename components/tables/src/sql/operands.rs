//! Checks each computed value that is used as a number, where SQLite would read "1,5" as 1 and "n/a" as 0.

use std::ops::Range;

use super::functions::NUMBER;
use super::outline::{arguments_of, outermost};
use super::token::{ARITHMETIC, KEYWORDS, Token};
use super::usage::NUMERIC_FUNCTIONS;

const NUMBER_TYPES: &str = "INT INTEGER BIGINT SMALLINT TINYINT REAL DOUBLE FLOAT DECIMAL NUMERIC";

pub fn check_operands(tokens: &[Token]) -> Vec<Token> {
    let mut opens = Vec::new();
    let mut operands = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if token.is("(") {
            opens.push(at);
        } else if let Some(open) = token.is(")").then(|| opens.pop()).flatten() {
            operands.extend(numeric_argument(tokens, open, at));
            operands.extend(numeric_result(tokens, open, at));
        }
    }
    operands.retain(|operand| !operand.is_empty() && arguments_of(&tokens[operand.clone()], NUMBER).is_none());
    let mut marks = vec![(0, 0); tokens.len()];
    for operand in operands {
        marks[operand.start].0 += 1;
        marks[operand.end - 1].1 += 1;
    }
    let mut out = Vec::new();
    for (token, (starts, ends)) in tokens.iter().zip(marks) {
        out.extend((0..starts).flat_map(|_| [Token::word(NUMBER), Token::Symbol("(")]));
        out.push(token.clone());
        out.extend((0..ends).map(|_| Token::Symbol(")")));
    }
    out
}

/// The first argument between these parentheses, if it must be a number.
fn numeric_argument(tokens: &[Token], open: usize, close: usize) -> Option<Range<usize>> {
    let function = tokens[..open].last()?;
    let inside = &tokens[open + 1..close];
    let length = outermost(inside).find(|(_, token)| token.is(", AS")).map_or(inside.len(), |(at, _)| at);
    let is_wanted = if function.is("CAST") {
        inside.get(length + 1)?.is(NUMBER_TYPES) && inside[0].number().is_none()
    } else {
        // A column alone has been checked already, if its class leaves any doubt.
        function.is(NUMERIC_FUNCTIONS) && length > 1
    };
    let skipped = usize::from(inside.first()?.is("DISTINCT ALL"));
    is_wanted.then_some(open + 1 + skipped..open + 1 + length)
}

/// These parentheses with their function, if they stand beside an arithmetic operator.
fn numeric_result(tokens: &[Token], open: usize, close: usize) -> Option<Range<usize>> {
    let name = tokens[..open].last().filter(|name| matches!(name, Token::Word(_)));
    if name.is_some_and(|name| name.is("IN OVER FILTER VALUES")) {
        return None;
    }
    let is_call = name.is_some_and(|name| !name.is(KEYWORDS) && !name.is("LIKE GLOB REGEXP OFFSET"));
    let start = open - usize::from(is_call);
    let beside = |list| [tokens[..start].last(), tokens.get(close + 1)].into_iter().flatten().any(|next| next.is(list));
    (beside(ARITHMETIC) && !beside("|| -> ->> OVER FILTER")).then_some(start..close + 1)
}

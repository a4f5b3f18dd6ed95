//! Splits a command's arguments before any expression in them is evaluated, so that no value can
//! become two arguments, or none.

use leat_expr::Expression;
use leat_sdk::Expr;

/// Double quotes keep a delimiter within an argument, and two of them in a row there stand for one.
pub fn split(line: &Expr, delimiter: char) -> Result<Vec<Expression>, String> {
    let mut words = Vec::new();
    let mut word = None::<String>;
    let mut rest = line.source();
    let mut is_quoted = false;
    while let Some(character) = rest.chars().next() {
        let length = match character {
            '$' if rest.starts_with("$$") => 2,
            '$' if rest.starts_with("${") => expression_length(rest)?,
            '"' if is_quoted && rest.starts_with("\"\"") => {
                rest = &rest[1..];
                1
            }
            '"' => {
                is_quoted = !is_quoted;
                rest = &rest[1..];
                word.get_or_insert_default();
                continue;
            }
            _ if character == delimiter && !is_quoted => {
                words.extend(word.take());
                rest = &rest[character.len_utf8()..];
                continue;
            }
            _ => character.len_utf8(),
        };
        word.get_or_insert_default().push_str(&rest[..length]);
        rest = &rest[length..];
    }
    if is_quoted {
        return Err("A quote is not closed.".into());
    }
    words.into_iter().chain(word).map(|word| Expr::compile(&word).map_err(|error| error.to_string())).collect()
}

/// Up to the brace that closes it, past those in quotes and in nested expressions.
fn expression_length(text: &str) -> Result<usize, String> {
    let mut depth = 0;
    let mut quote = None;
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match (character, quote) {
            ('\\', Some(_)) => drop(characters.next()),
            (_, Some(opening)) if character == opening => quote = None,
            ('\'' | '"', None) => quote = Some(character),
            ('{', None) => depth += 1,
            ('}', None) if depth == 1 => return Ok(at + 1),
            ('}', None) => depth -= 1,
            _ => {}
        }
    }
    Err("An expression is not closed.".into())
}

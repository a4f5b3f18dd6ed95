//! Splits a query into tokens, and turns the results of its expressions into parameters.

use leat_expr::{Attributes, Expression};
use leat_record::{Error, Result, Value};

/// Stands where an expression did, while the query is split.
const HOLE: char = '\u{1}';

/// As deep as SQLite lets an expression be. Rewriting a query takes time that grows with the square of this.
const MAX_NESTING: usize = 1000;

pub const ORDERING: &str = "< <= > >=";
pub const EQUALITY: &str = "= == <> !=";
pub const ARITHMETIC: &str = "+ - * / %";

/// Words that a column may be named after, but that are not that column when they are bare.
pub const KEYWORDS: &str =
    "SELECT FROM WHERE GROUP ORDER BY HAVING LIMIT AND OR NOT CASE WHEN THEN ELSE ON IN IS AS ALL DISTINCT BETWEEN";

#[derive(Debug, Clone, PartialEq)]
pub enum Token {
    Word(String),
    /// A name in double quotes or backticks, without them.
    Quoted(String),
    Text(String),
    Number(String),
    /// The result of an expression, which is bound to the statement.
    Bound(Value),
    Symbol(&'static str),
}

const SYMBOLS: [&str; 25] = [
    "->>", "->", "<=", ">=", "<>", "!=", "==", "||", "<<", ">>", "<", ">", "=", "(", ")", ",", ".", "*", "/", "%", "+",
    "-", "&", "|", "~",
];

impl Token {
    pub fn word(word: &str) -> Self {
        Self::Word(word.into())
    }

    /// Whether this is one of the keywords or symbols in a list with spaces between them.
    pub fn is(&self, list: &str) -> bool {
        match self {
            Self::Word(word) => list.split(' ').any(|keyword| word.eq_ignore_ascii_case(keyword)),
            Self::Symbol(symbol) => list.split(' ').any(|listed| listed == *symbol),
            _ => false,
        }
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Word(name) | Self::Quoted(name) => Some(name),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<Value> {
        match self {
            Self::Number(digits) => Value::lenient_number(digits),
            Self::Bound(value) if value.is_number() => Some(value.clone()),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Bound(value) => value.as_str(),
            _ => None,
        }
    }

    /// Whether this is a number that SQLite would round.
    pub fn is_long_number(&self) -> bool {
        matches!(self.number(), Some(Value::Decimal(number)) if !number.fits_f64())
    }
}

pub fn quote_name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\"").replace('\0', ""))
}

/// The text of a statement, and the values to bind to it in order.
pub fn render(tokens: &[Token]) -> (String, Vec<Value>) {
    let mut values = Vec::new();
    let text = |token: &Token| match token {
        Token::Word(text) | Token::Number(text) => text.clone(),
        Token::Quoted(name) => quote_name(name),
        Token::Text(text) => format!("'{}'", text.replace('\'', "''")),
        Token::Symbol(symbol) => (*symbol).into(),
        Token::Bound(value) => {
            values.push(value.clone());
            "?".into()
        }
    };
    (tokens.iter().map(text).collect::<Vec<_>>().join(" "), values)
}

pub fn tokenize(query: &Expression, attributes: &dyn Attributes) -> Result<Vec<Token>> {
    let mut results = Vec::new();
    let with_holes = query.evaluate_escaped(attributes, |result| {
        results.push(result.to_owned());
        HOLE.into()
    });
    split(&with_holes.map_err(Error::data)?, results).and_then(check_nesting)
}

/// Finds the faults that a query has whatever its expressions give.
pub fn tokenize_unevaluated(query: &Expression) -> Result<Option<Vec<Token>>> {
    // With no attributes, an expression may fail that would not with some.
    match query.evaluate_escaped(&(), |_| HOLE.into()) {
        Ok(with_holes) => split(&with_holes, Vec::new()).and_then(check_nesting).map(Some),
        Err(_) => Ok(None),
    }
}

fn check_nesting(tokens: Vec<Token>) -> Result<Vec<Token>> {
    let mut depth = 0_usize;
    for token in &tokens {
        match token {
            Token::Symbol("(") if depth == MAX_NESTING => {
                return Err(Error::data(format!("the query nests more than {MAX_NESTING} brackets")));
            }
            Token::Symbol("(") => depth += 1,
            Token::Symbol(")") => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(tokens)
}

fn split(mut rest: &str, results: Vec<String>) -> Result<Vec<Token>> {
    let mut results = results.into_iter();
    let mut fill = |text: &str| {
        let mut parts = text.split(HOLE);
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |filled, part| filled + &results.next().unwrap_or_default() + part)
    };
    let in_word =
        |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | HOLE) || !(c.is_ascii() || c.is_whitespace());
    let mut tokens = Vec::new();
    rest = rest.trim_end_matches(|c: char| c.is_whitespace() || c == ';');
    while let Some(first) = rest.trim_start().chars().next() {
        rest = rest.trim_start();
        let token;
        (token, rest) = match first {
            '-' | '/' if rest.starts_with("--") || rest.starts_with("/*") => {
                let comment;
                (comment, rest) = rest[2..].split_once(if first == '-' { "\n" } else { "*/" }).unwrap_or((rest, ""));
                fill(comment);
                continue;
            }
            '\'' => match quoted(rest, first)? {
                (text, rest) if text.contains(HOLE) => (Token::Bound(Value::text(fill(&text))), rest),
                (text, rest) => (Token::Text(text), rest),
            },
            '"' | '`' => quoted(rest, first).map(|(name, rest)| (Token::Quoted(name), rest))?,
            _ if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) => {
                let (number, rest) = rest.split_at(number_end(rest));
                (Token::Number(number.into()), rest)
            }
            _ if in_word(first) => match rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len())) {
                (word, rest) if word.len() == 1 && first == HOLE => {
                    let result = fill(word);
                    (Token::Bound(Value::number(&result).unwrap_or_else(|| Value::text(result))), rest)
                }
                (word, rest) => (Token::word(word), rest),
            },
            _ => {
                let symbol = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)).ok_or_else(|| stray(first))?;
                (Token::Symbol(symbol), &rest[symbol.len()..])
            }
        };
        if token.name().is_some_and(|name| name.contains(HOLE)) {
            return Err(Error::data("an expression can stand for a value, but not for a name or a part of one"));
        }
        tokens.push(token);
    }
    match tokens.first() {
        Some(first) if first.is("SELECT WITH") => Ok(tokens),
        Some(Token::Bound(_)) => Err(Error::data(
            "an expression can stand for a value, but not for the query; use a parameter, #{name}, for that",
        )),
        _ => Err(Error::data("a query starts with SELECT or WITH")),
    }
}

fn stray(character: char) -> Error {
    Error::data(match character {
        ';' => "a query is one statement".into(),
        '[' => "brackets are not supported; reach an item with RPATH, or with ->> as in tags ->> 0".into(),
        _ => format!("{character:?} has no meaning in SQL"),
    })
}

fn number_end(text: &str) -> usize {
    let bytes = text.as_bytes();
    let continues = |at: &usize| match bytes[*at] {
        b'+' | b'-' => matches!(bytes[at - 1], b'e' | b'E'),
        byte => byte == b'.' || byte.is_ascii_alphanumeric(),
    };
    (1..bytes.len()).find(|at| !continues(at)).unwrap_or(bytes.len())
}

/// What stands between the quote that `text` starts with and the one that closes it.
fn quoted(text: &str, quote: char) -> Result<(String, &str)> {
    let mut content = String::new();
    let mut rest = &text[1..];
    loop {
        let (part, after) = rest.split_once(quote).ok_or_else(|| Error::data(format!("a {quote} is never closed")))?;
        content.push_str(part);
        match after.strip_prefix(quote) {
            Some(doubled) => rest = doubled,
            None => return Ok((content, after)),
        }
        content.push(quote);
    }
}

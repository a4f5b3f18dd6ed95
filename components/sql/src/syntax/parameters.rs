//! Turns each `${…}` of a query into a parameter, so that its result is never read as SQL.

use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};
use leat_expr::{Attributes, Expression};
use leat_record::Error;

use crate::mistake::{Mistake, Result};

/// Stands where an expression did, while the query is parsed.
pub const HOLE: char = '\u{1}';
/// Makes a hole as wide as its expression, so that a mistake is reported at its column.
pub const PADDING: char = '\u{2}';

/// A bare expression, or text in quotes that holds some.
pub struct Parameter {
    template: String,
    /// Which expression of the query fills the first hole.
    first: usize,
    pub is_quoted: bool,
}

impl Parameter {
    pub fn fill(&self, results: &[String]) -> String {
        let mut parts = self.template.split(HOLE);
        let mut text = parts.next().unwrap_or_default().to_owned();
        for (result, part) in results.iter().skip(self.first).zip(parts) {
            text.push_str(result);
            text.push_str(part);
        }
        text
    }
}

/// The query with a hole for each expression, and the results of those.
pub fn evaluate(query: &Expression, attributes: &dyn Attributes) -> Result<(String, Vec<String>), Error> {
    let mut results = Vec::new();
    let with_holes = query.evaluate_escaped(attributes, |result| {
        results.push(result.to_owned());
        HOLE.into()
    });
    Ok((with_holes.map_err(Error::data)?, results))
}

pub fn pad_holes(with_holes: &str, source: &str) -> String {
    let mut source = source.chars();
    let mut padded = String::new();
    for character in with_holes.chars() {
        padded.push(character);
        source.next();
        if character != HOLE {
            continue;
        }
        let mut depth = 0;
        for written in source.by_ref() {
            padded.push(PADDING);
            depth += i32::from(written == '{') - i32::from(written == '}');
            if depth == 0 {
                break;
            }
        }
    }
    padded
}

/// Replaces the tokens that hold holes with the placeholders `$0`, `$1` and so on.
pub fn extract(tokens: &mut [TokenWithSpan]) -> Result<Vec<Parameter>> {
    let mut parameters = Vec::new();
    let mut holes = 0;
    for TokenWithSpan { token, span } in tokens {
        let first = holes;
        let written = token.to_string().replace(PADDING, "");
        holes += written.matches(HOLE).count();
        let parameter = match &*token {
            _ if holes == first => continue,
            Token::Whitespace(_) => continue,
            Token::SingleQuotedString(text) => {
                Parameter { template: text.replace(PADDING, ""), first, is_quoted: true }
            }
            _ if written.len() == 1 => Parameter { template: written, first, is_quoted: false },
            _ => {
                let message = "an expression can stand for a value, but not for a name or a part of one";
                return Err(Mistake::new(message).at(span.start));
            }
        };
        *token = Token::Placeholder(format!("${}", parameters.len()));
        parameters.push(parameter);
    }
    Ok(parameters)
}

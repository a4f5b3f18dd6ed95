//! Which syntax the parser takes.

use datafusion::sql::sqlparser::ast::Expr;
use datafusion::sql::sqlparser::dialect::Dialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::{Parser, ParserError};

use super::parameters::{HOLE, PADDING};

#[derive(Debug)]
pub struct Leat;

impl Dialect for Leat {
    fn is_identifier_start(&self, character: char) -> bool {
        character.is_alphabetic()
            || matches!(character, '_' | HOLE)
            || !(character.is_ascii() || character.is_whitespace())
    }

    fn is_identifier_part(&self, character: char) -> bool {
        self.is_identifier_start(character) || character.is_ascii_digit() || matches!(character, '$' | PADDING)
    }

    fn is_reserved_for_identifier(&self, _: Keyword) -> bool {
        false
    }

    fn parse_infix(&self, parser: &mut Parser, _: &Expr, _: u8) -> Option<Result<Expr, ParserError>> {
        let refusal = || ParserError::ParserError(format!("{}{}", super::sqlite::GLOB, parser.peek_token().span.start));
        parser.peek_keyword(Keyword::GLOB).then(refusal).map(Err)
    }

    fn supports_filter_during_aggregation(&self) -> bool {
        true
    }

    fn supports_limit_comma(&self) -> bool {
        true
    }

    fn supports_notnull_operator(&self) -> bool {
        true
    }

    fn supports_comma_separated_trim(&self) -> bool {
        true
    }

    fn supports_select_wildcard_except(&self) -> bool {
        true
    }
}

//! Makes a statement and its values of SQL with `${…}` in it. No result is ever spliced in.

use std::collections::BTreeMap;
use std::slice::Iter;

use leat_expr::{Attributes, Expression};
use leat_record::Value;
use leat_sdk::{Error, Result};

use crate::arguments::{self, Argument};
use crate::driver::Dialect;
use crate::literal;

/// Stands for an expression while the SQL around it is read.
const HOLE: char = '\0';
const BEFORE_NAMES: [&str; 6] = ["FROM", "JOIN", "INTO", "UPDATE", "TABLE", "BY"];

#[derive(Default)]
pub struct Statement {
    pub sql: String,
    pub values: Vec<Value>,
}

impl Statement {
    pub fn of(template: &Expression, attributes: &dyn Attributes, dialect: Dialect) -> Result<Self> {
        let (outline, results) = outline(template, attributes)?;
        Builder::new(&results, dialect).build(&outline, attributes)
    }

    /// The SQL that every FlowFile would give, with each `?` as a value or else as it is written.
    /// `None` if the SQL depends on the FlowFile.
    pub fn draft(template: &Expression, has_arguments: bool, dialect: Dialect) -> Option<String> {
        let (outline, results) = outline(template, &()).ok()?;
        let mut attributes = BTreeMap::new();
        if has_arguments {
            attributes.insert("sql.args.1.value".to_owned(), String::new());
        }
        let builder = Builder { is_draft: true, ..Builder::new(&results, dialect) };
        Some(builder.build(&outline, &attributes).ok()?.sql)
    }

    pub fn push_value(&mut self, value: Value, dialect: Dialect) {
        // `LIKE'…'` needs no space, but `LIKE$1` is one word.
        if self.sql.ends_with(char::is_alphanumeric) {
            self.sql.push(' ');
        }
        self.values.push(value);
        self.sql += &dialect.placeholder(self.values.len());
    }
}

/// The SQL with a [`HOLE`] for each expression, and their results.
fn outline(template: &Expression, attributes: &dyn Attributes) -> Result<(String, Vec<String>)> {
    let mut results = Vec::new();
    let outline = template.evaluate_escaped(attributes, |result| {
        results.push(result.to_owned());
        HOLE.into()
    })?;
    if outline.trim() == HOLE.to_string() || outline.matches(HOLE).count() != results.len() {
        return Err(Error::data("An expression can give a value or a name, and not a whole statement."));
    }
    Ok((outline, results))
}

struct Builder<'a> {
    dialect: Dialect,
    results: Iter<'a, String>,
    /// The results are not known, so a name is an error and a value is not checked.
    is_draft: bool,
    statement: Statement,
    /// Where the SQL goes on after the last comment, quoted text or value.
    plain_from: usize,
}

impl<'a> Builder<'a> {
    fn new(results: &'a [String], dialect: Dialect) -> Self {
        Self { dialect, results: results.iter(), is_draft: false, statement: Statement::default(), plain_from: 0 }
    }

    fn build(mut self, mut rest: &str, attributes: &dyn Attributes) -> Result<Statement> {
        let has_arguments = arguments::are_given(attributes);
        let mut argument_count = 0;
        let mut last_word = String::new();
        while !rest.is_empty() {
            let prefix = string_prefix(rest, self.dialect);
            let has_escapes = self.dialect == Dialect::MySql || prefix.eq_ignore_ascii_case("E");
            let (token, after) = rest.split_at(prefix.len() + token_length(&rest[prefix.len()..], has_escapes));
            rest = after;
            let body = &token[prefix.len()..];
            let is_comment = token.starts_with("--") || token.starts_with("/*");
            let is_quoted = body.starts_with(['\'', '"', '`']);
            if token == "?" && has_arguments {
                argument_count += 1;
                self.push_argument(arguments::argument(argument_count, attributes)?);
            } else if !token.contains(HOLE) {
                self.statement.sql += token;
            } else if is_comment {
                self.fill(token, false);
                self.statement.sql.push(' ');
            } else if body.starts_with('\'') {
                let text = self.fill(&unquote(body), has_escapes);
                if prefix.eq_ignore_ascii_case("X") {
                    self.push_hex(&text)?;
                } else {
                    rest = self.push_literal(Value::text(text), rest)?;
                }
            } else if is_quoted {
                self.push_name(&unquote(body))?;
            } else if token.len() > 1
                || rest.starts_with('.')
                || self.statement.sql.ends_with('.')
                || BEFORE_NAMES.contains(&last_word.as_str())
            {
                self.push_name(token)?;
            } else {
                // Only SQLite does not read text as the number that its place asks for.
                let text = self.fill(token, false);
                let number = Value::number(&text)
                    .filter(|number| self.dialect == Dialect::Sqlite && matches!(number, Value::Int(_)));
                rest = self.push_literal(number.unwrap_or(Value::text(text)), rest)?;
            }
            if is_comment || is_quoted || token.contains(HOLE) {
                self.plain_from = self.statement.sql.len();
            }
            if !token.trim().is_empty() && !is_comment {
                last_word = token.to_uppercase();
            }
        }
        Ok(self.statement)
    }

    /// Puts the next results in the holes. Escapes count only in the text around them.
    fn fill(&mut self, text: &str, has_escapes: bool) -> String {
        let mut filled = String::new();
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            if c == HOLE {
                filled += self.results.next().map_or("", String::as_str);
            } else if let Some(escaped) = chars.next_if(|next| has_escapes && c == '\\' && *next != HOLE) {
                match escaped {
                    'n' => filled.push('\n'),
                    'r' => filled.push('\r'),
                    't' => filled.push('\t'),
                    'b' => filled.push('\u{8}'),
                    '0' => filled.push('\0'),
                    // MySQL leaves these two to LIKE.
                    '%' | '_' if self.dialect == Dialect::MySql => filled.extend([c, escaped]),
                    other => filled.push(other),
                }
            } else {
                filled.push(c);
            }
        }
        filled
    }

    fn push_name(&mut self, text: &str) -> Result<()> {
        if self.is_draft {
            return Err(Error::data("The name depends on the FlowFile."));
        }
        let filled = self.fill(text, false);
        self.statement.sql += &name(&filled, self.dialect)?;
        Ok(())
    }

    fn push_argument(&mut self, Argument { value, cast }: Argument) {
        match cast.filter(|_| self.dialect == Dialect::Postgres) {
            Some(kind) => self.push_cast(value, kind),
            None => self.statement.push_value(value, self.dialect),
        }
    }

    fn push_cast(&mut self, value: Value, kind: &str) {
        self.statement.sql += " CAST(";
        self.statement.push_value(value, self.dialect);
        self.statement.sql += &format!(" AS {kind})");
    }

    /// `X'…'` is a string of bits in PostgreSQL, and of bytes elsewhere.
    fn push_hex(&mut self, digits: &str) -> Result<()> {
        if self.dialect == Dialect::Postgres {
            self.push_cast(Value::text(format!("x{digits}")), "VARBIT");
            return Ok(());
        }
        let bytes = hex::decode(digits)
            .map_err(|cause| Error::data(format!("{} is not hexadecimal: {cause}.", leat_record::excerpt(digits))))?;
        self.statement.push_value(Value::Bytes(bytes), self.dialect);
        Ok(())
    }

    /// Gives what is left of the SQL after the literal.
    fn push_literal<'s>(&mut self, value: Value, after: &'s str) -> Result<&'s str> {
        let placeholder = self.dialect.placeholder(self.statement.values.len() + 1);
        let sql = &mut self.statement.sql;
        let text = value.as_str().filter(|_| !self.is_draft);
        let Some(cast) = literal::cast(&sql[self.plain_from..], text, after, &placeholder, self.dialect)? else {
            self.statement.push_value(value, self.dialect);
            return Ok(after);
        };
        sql.truncate(sql.len() - cast.before);
        *sql += &cast.sql;
        self.statement.values.push(value);
        Ok(&after[cast.after..])
    }
}

fn unquote(token: &str) -> String {
    let (mark, inner) = token.split_at(1);
    inner.strip_suffix(mark).unwrap_or(inner).replace(&mark.repeat(2), mark)
}

/// The letter that belongs to a string at the start of `sql`, as in `N'…'`, or else nothing.
fn string_prefix(sql: &str, dialect: Dialect) -> &str {
    match sql.as_bytes() {
        [b'N' | b'n' | b'X' | b'x', b'\'', ..] => &sql[..1],
        [b'E' | b'e', b'\'', ..] if dialect == Dialect::Postgres => &sql[..1],
        _ => "",
    }
}

/// Refuses all that could end a literal or a comment, so that it is safe even where the SQL was misread.
fn name(text: &str, dialect: Dialect) -> Result<String> {
    if text.is_empty() || text.contains(|c: char| c.is_control() || "'\"`\\$*]".contains(c)) {
        return Err(Error::data(format!("{} cannot be the name of a table or a column.", leat_record::excerpt(text))));
    }
    Ok(dialect.quote(text))
}

fn token_length(sql: &str, has_escapes: bool) -> usize {
    let through = |end: &str| sql[2..].find(end).map_or(sql.len(), |at| at + 2 + end.len());
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == HOLE;
    match sql.chars().next().unwrap_or_default() {
        _ if sql.starts_with("--") => through("\n"),
        _ if sql.starts_with("/*") => through("*/"),
        mark @ ('\'' | '"' | '`') => {
            let mut chars = sql.char_indices().skip(1).peekable();
            while let Some((at, c)) = chars.next() {
                if c == '\\' && has_escapes && mark != '`' {
                    chars.next();
                } else if c == mark && chars.next_if(|(_, next)| *next == mark).is_none() {
                    return at + 1;
                }
            }
            sql.len()
        }
        first if is_word(first) => sql.find(|c| !is_word(c)).unwrap_or(sql.len()),
        other => other.len_utf8(),
    }
}

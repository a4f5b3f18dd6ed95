//! Makes a statement and its values of SQL with `${…}` in it. No result is ever spliced in.

use leat_expr::{Attributes, Expression};
use leat_record::Value;
use leat_sdk::{Error, Result};

use crate::driver::Dialect;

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
        let mut results = Vec::new();
        let outline = template.evaluate_escaped(attributes, |result| {
            results.push(result.to_owned());
            HOLE.into()
        })?;
        if outline.trim() == HOLE.to_string() || outline.matches(HOLE).count() != results.len() {
            return Err(Error::data("An expression can give a value or a name, and not a whole statement."));
        }
        let mut results = results.into_iter();
        let mut fill = |text: &str| {
            text.chars()
                .map(|c| if c == HOLE { results.next().unwrap_or_default() } else { c.into() })
                .collect::<String>()
        };
        let (mut statement, mut rest, mut arguments, mut last_word) =
            (Self::default(), outline.as_str(), 0, String::new());
        while !rest.is_empty() {
            let (token, after) = rest.split_at(token_length(rest, dialect));
            let inner =
                |mark: &str| token[1..].strip_suffix(mark).unwrap_or(&token[1..]).replace(&mark.repeat(2), mark);
            let is_comment = token.starts_with("--") || token.starts_with("/*");
            match token.as_bytes()[0] {
                b'?' if attributes.get("sql.args.1.value").or(attributes.get("sql.args.1.type")).is_some() => {
                    arguments += 1;
                    let value = attributes.get(&format!("sql.args.{arguments}.value"));
                    statement.push_value(value.map_or(Value::Null, Value::text), dialect);
                }
                _ if !token.contains(HOLE) => statement.sql += token,
                _ if is_comment => statement.sql += &fill(token).replace(|_| true, " "),
                b'\'' => statement.push_value(Value::text(fill(&inner("'"))), dialect),
                b'"' | b'`' => statement.sql += &name(&fill(&inner(&token[..1])), dialect)?,
                _ if token.len() > 1
                    || after.starts_with('.')
                    || statement.sql.ends_with('.')
                    || BEFORE_NAMES.contains(&last_word.as_str()) =>
                {
                    statement.sql += &name(&fill(token), dialect)?;
                }
                _ => {
                    // Only SQLite does not read text as the number that its place asks for.
                    let text = fill(token);
                    let number = Value::number(&text)
                        .filter(|number| dialect == Dialect::Sqlite && matches!(number, Value::Int(_)));
                    statement.push_value(number.unwrap_or(Value::text(text)), dialect);
                }
            }
            if !token.trim().is_empty() && !is_comment {
                last_word = token.to_uppercase();
            }
            rest = after;
        }
        Ok(statement)
    }

    pub fn push_value(&mut self, value: Value, dialect: Dialect) {
        self.values.push(value);
        self.sql += &dialect.placeholder(self.values.len());
    }
}

/// Refuses all that could end a literal or a comment, so that it is safe even where the SQL was misread.
fn name(text: &str, dialect: Dialect) -> Result<String> {
    if text.is_empty() || text.contains(|c: char| c.is_control() || "'\"`\\$*]".contains(c)) {
        return Err(Error::data(format!("{} cannot be the name of a table or a column.", leat_record::excerpt(text))));
    }
    Ok(dialect.quote(text))
}

fn token_length(sql: &str, dialect: Dialect) -> usize {
    let through = |end: &str| sql[2..].find(end).map_or(sql.len(), |at| at + 2 + end.len());
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == HOLE;
    match sql.chars().next().unwrap_or_default() {
        _ if sql.starts_with("--") => through("\n"),
        _ if sql.starts_with("/*") => through("*/"),
        mark @ ('\'' | '"' | '`') => {
            let mut chars = sql.char_indices().skip(1).peekable();
            while let Some((at, c)) = chars.next() {
                if c == '\\' && dialect == Dialect::MySql && mark != '`' {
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

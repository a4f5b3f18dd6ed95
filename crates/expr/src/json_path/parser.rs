use serde_json::Value;

use super::aggregate::Function;
use super::filter::{Filter, OPERATORS, Operand};
use super::{JsonPathError, Path, Step};
use crate::{MAX_NESTING, Regex};

type Parsed<T> = Result<T, String>;

pub(super) fn parse(source: &str) -> Result<Path, JsonPathError> {
    let source = source.trim_end();
    let mut parser = Parser { rest: source.trim_start(), depth: 0 };
    let path = parser.path().and_then(|path| match parser.rest {
        "" => Ok(path),
        _ => Err("expected `.` or `[`; write a name with spaces as ['a b']".into()),
    });
    path.map_err(|cause| {
        let position = source[..source.len() - parser.rest.len()].chars().count() + 1;
        JsonPathError(format!("not a valid JsonPath: {cause} (at character {position})"))
    })
}

struct Parser<'s> {
    rest: &'s str,
    /// Above 0 inside a filter.
    depth: usize,
}

impl<'s> Parser<'s> {
    fn eat_here(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.eat_here(token)
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(format!("expected `{token}`")) }
    }

    fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'s str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn at_quote(&mut self) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.starts_with(['\'', '"'])
    }

    fn list<T>(&mut self, separator: &str, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn path(&mut self) -> Parsed<Path> {
        let relative = self.eat_here("@");
        let mut path = Path { relative, steps: Vec::new(), function: None };
        // The leading `$.` may be left out.
        let mut dotted = !relative && !self.eat_here("$");
        while path.function.is_none() {
            if self.eat_here("..") {
                if dotted {
                    return Err("expected a name".into());
                }
                path.steps.push(Step::Descend);
                dotted = true;
            } else if self.eat_here("[") {
                path.steps.push(self.bracket()?);
                self.expect("]")?;
                dotted = false;
            } else if std::mem::take(&mut dotted) {
                self.member(&mut path)?;
            } else if self.eat_here(".") {
                dotted = true;
            } else {
                break;
            }
        }
        Ok(path)
    }

    fn member(&mut self, path: &mut Path) -> Parsed<()> {
        let ends = if self.depth == 0 { ".[(" } else { ".[(])=!<>&|," };
        match self.take(|c| !ends.contains(c) && !c.is_whitespace()) {
            "" => return Err("expected a name".into()),
            "*" => path.steps.push(Step::Wildcard),
            name if self.eat_here("(") => {
                if matches!(path.steps.last(), Some(Step::Descend)) {
                    return Err("a function cannot directly follow `..`".into());
                }
                path.function = Some(Function::new(name, self.integer()?)?);
                self.expect(")")?;
            }
            name => path.steps.push(Step::Names(vec![name.into()])),
        }
        Ok(())
    }

    fn bracket(&mut self) -> Parsed<Step> {
        if self.eat("*") {
            return Ok(Step::Wildcard);
        }
        if self.eat("?") {
            return self.either().map(Step::Filter);
        }
        if self.at_quote() {
            return self.list(",", Self::string).map(Step::Names);
        }
        let before = self.rest;
        let start = self.integer()?;
        if self.eat(":") {
            return Ok(Step::Slice(start, self.integer()?));
        }
        self.rest = before;
        let index = |this: &mut Self| this.integer()?.ok_or("expected an index, a quoted name, `*` or `?(`".into());
        self.list(",", index).map(Step::Indexes)
    }

    fn integer(&mut self) -> Parsed<Option<i64>> {
        self.rest = self.rest.trim_start();
        match self.take(|c| c.is_ascii_digit() || c == '-') {
            "" => Ok(None),
            digits => digits.parse().map(Some).map_err(|_| format!("{digits} is not an index")),
        }
    }

    /// The text up to the next unescaped copy of the character that it starts with.
    fn delimited(&mut self) -> Parsed<&'s str> {
        let mut chars = self.rest.char_indices();
        let (_, delimiter) = chars.next().ok_or("the path ends too soon")?;
        while let Some((at, c)) = chars.next() {
            if c == '\\' {
                chars.next();
            } else if c == delimiter {
                let inside = &self.rest[1..at];
                self.rest = &self.rest[at + 1..];
                return Ok(inside);
            }
        }
        Err(format!("a closing {delimiter} is missing"))
    }

    fn string(&mut self) -> Parsed<String> {
        if !self.at_quote() {
            return Err("expected a quoted name".into());
        }
        crate::codec::unescape_json(self.delimited()?)
    }

    fn either(&mut self) -> Parsed<Filter> {
        self.list("||", |this| this.list("&&", Self::test).map(Filter::All)).map(Filter::Any)
    }

    fn test(&mut self) -> Parsed<Filter> {
        if self.depth == MAX_NESTING {
            return Err(format!("filters nest more than {MAX_NESTING} deep"));
        }
        self.depth += 1;
        let filter = if self.eat("!") {
            Filter::Not(Box::new(self.test()?))
        } else if self.eat("(") {
            let inner = self.either()?;
            self.expect(")")?;
            inner
        } else {
            self.comparison()?
        };
        self.depth -= 1;
        Ok(filter)
    }

    fn comparison(&mut self) -> Parsed<Filter> {
        let left = self.operand()?;
        if self.eat("=~") {
            return Ok(Filter::Matches(left, self.regex()?));
        }
        let word = match self.take(|c| "=!<>".contains(c)) {
            "" => self.take(|c| c.is_ascii_alphabetic()),
            symbols => symbols,
        };
        match (OPERATORS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)), left) {
            (Some(&(_, operator)), left) => Ok(Filter::Compare(left, operator, self.operand()?)),
            (None, Operand::Path(path)) if word.is_empty() => Ok(Filter::Exists(path)),
            _ if word.is_empty() => Err("expected an operator".into()),
            _ => Err(format!("the operator {word} is not supported")),
        }
    }

    fn regex(&mut self) -> Parsed<Regex> {
        self.rest = self.rest.trim_start();
        if !self.rest.starts_with('/') {
            return Err("expected a regular expression between two /".into());
        }
        let pattern = self.delimited()?;
        let flags = self.take(|c| c.is_ascii_alphabetic());
        Regex::new(&format!("(?{flags}){pattern}")).map_err(|error| error.to_string())
    }

    fn operand(&mut self) -> Parsed<Operand> {
        self.rest = self.rest.trim_start();
        if self.rest.starts_with(['@', '$']) {
            return self.path().map(Operand::Path);
        }
        if !self.eat("[") {
            return self.scalar().map(Operand::Literal);
        }
        let items = if self.rest.trim_start().starts_with(']') { Vec::new() } else { self.list(",", Self::scalar)? };
        self.expect("]")?;
        Ok(Operand::Literal(items.into()))
    }

    fn scalar(&mut self) -> Parsed<Value> {
        if self.at_quote() {
            return self.string().map(Value::String);
        }
        serde_json::from_str(self.take(|c| c.is_ascii_alphanumeric() || "+-.".contains(c)))
            .map_err(|_| "expected a path, a number, true, false, null or quoted text".into())
    }
}

use compact_str::CompactString;

use super::functions::{self, Prepared};
use super::{Call, Filter, Node, Step, Test};
use crate::limits::MAX_DEPTH;
use crate::{Error, Result, Value, excerpt};

pub(super) fn parse(source: &str) -> Result<Node> {
    let mut parser = Parser { source, rest: source, depth: 0 };
    let node = parser.expression()?;
    if matches!(node, Node::Literal(_)) {
        parser.rest = source;
        return Err(parser.expected("a path, such as /name, or a function"));
    }
    match parser.peek() {
        None => Ok(node),
        Some(_) => Err(parser.expected("the end of the path")),
    }
}

struct Parser<'a> {
    source: &'a str,
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn expression(&mut self) -> Result<Node> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.fault(self.rest, format!("nested deeper than the limit of {MAX_DEPTH} levels")));
        }
        let mut node = self.operand()?;
        if let Some(&(_, test)) = Test::OPERATORS.iter().find(|(symbol, _)| self.take(symbol)) {
            node = filter(test, node, Some(self.operand()?), Prepared::default());
        }
        self.depth -= 1;
        Ok(node)
    }

    fn operand(&mut self) -> Result<Node> {
        match self.peek() {
            Some('/' | '.') => self.path(),
            Some('\'' | '"') => Ok(Node::Literal(Value::Text(self.quoted()?))),
            Some('-' | '0'..='9') => {
                let length = self.rest.find(|c| !matches!(c, '-' | '.' | '0'..='9')).unwrap_or(self.rest.len());
                let number = Value::lenient_number(&self.rest[..length]).ok_or_else(|| self.expected("a number"))?;
                self.rest = &self.rest[length..];
                Ok(Node::Literal(number))
            }
            _ => self.call(),
        }
    }

    fn path(&mut self) -> Result<Node> {
        let from_root = self.rest.starts_with('/');
        let mut steps = Vec::new();
        if !from_root {
            self.segment(&mut steps)?;
        }
        loop {
            if self.take("//") {
                steps.push(Step::Descendants(if self.take("*") { None } else { Some(self.name()?) }));
            } else if self.take("/") {
                // `/` alone is the record itself.
                let alone = steps.is_empty() && self.peek().is_none_or(|c| ",)[]=<>!".contains(c));
                if !alone {
                    self.segment(&mut steps)?;
                }
            } else if self.take("[") {
                steps.push(self.bracket()?);
                self.require("]")?;
            } else {
                return Ok(Node::Path { from_root, steps });
            }
        }
    }

    fn segment(&mut self, steps: &mut Vec<Step>) -> Result<()> {
        if self.take("..") {
            steps.push(Step::Parent);
        } else if self.take("*") {
            steps.push(Step::Children);
        } else if !self.take(".") {
            steps.push(Step::Child(self.name()?));
        }
        Ok(())
    }

    fn bracket(&mut self) -> Result<Step> {
        if self.take("*") {
            return Ok(Step::Items);
        }
        let start = self.rest;
        let listed = match self.peek() {
            Some('\'' | '"') => self.list(Self::quoted).map(Step::Keys).ok(),
            _ => self.list(Self::range).map(Step::Indices).ok(),
        };
        if let Some(step) = listed.filter(|_| self.peek().is_none_or(|c| c == ']')) {
            return Ok(step);
        }
        self.rest = start;
        match self.expression()? {
            Node::Filter(filter) => Ok(Step::Where(*filter)),
            _ => Err(self.fault(start, "brackets hold indices, keys or a test, such as [. = 'a']")),
        }
    }

    fn range(&mut self) -> Result<(i64, i64)> {
        let first = self.integer()?;
        Ok((first, if self.take("..") { self.integer()? } else { first }))
    }

    fn integer(&mut self) -> Result<i64> {
        self.peek();
        let rest = self.rest.trim_start_matches(|c| matches!(c, '-' | '0'..='9'));
        let digits = &self.rest[..self.rest.len() - rest.len()];
        let integer = digits.parse().map_err(|_| self.expected("an index"))?;
        self.rest = rest;
        Ok(integer)
    }

    fn call(&mut self) -> Result<Node> {
        let start = self.rest;
        let name = self.word();
        if name.is_empty() || !self.take("(") {
            self.rest = start;
            return Err(self.expected("a path that starts with / or ., a function, or text in quotes"));
        }
        let mut arguments = self.list(Self::expression)?;
        self.require(")")?;
        if let ("not", [Node::Filter(inner)]) = (name, arguments.as_mut_slice()) {
            inner.negated = !inner.negated;
            return Ok(arguments.remove(0));
        }
        let built = match (Test::named(name), functions::named(name)) {
            (Some((test, count)), _) if arguments.len() == count => Prepared::of(name, &arguments)
                .map(|prepared| filter(test, arguments.remove(0), arguments.pop(), prepared)),
            (Some((_, count)), _) => Err(Error::data(format!("{name} takes {count} arguments"))),
            (_, Some(function)) => (function.check(&arguments))
                .and_then(|()| Prepared::of(name, &arguments))
                .map(|prepared| Node::Call(Call { function, arguments, prepared })),
            _ if name == "not" => Err(Error::data("not takes one test, such as not(. = 'a')")),
            _ => Err(Error::data(format!("there is no function `{name}`"))),
        };
        built.map_err(|error| self.fault(start, error))
    }

    fn list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.take(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn name(&mut self) -> Result<CompactString> {
        if matches!(self.peek(), Some('\'' | '"')) {
            return self.quoted();
        }
        match self.word() {
            "" => Err(self.expected("a field name")),
            word => Ok(word.into()),
        }
    }

    fn word(&mut self) -> &'a str {
        let ends = |&(at, c): &(usize, char)| {
            c.is_whitespace() || "/[]*\"',=?<>()".contains(c) || self.rest[at..].starts_with("!=")
        };
        let length = self.rest.char_indices().find(ends).map_or(self.rest.len(), |(at, _)| at);
        let word;
        (word, self.rest) = self.rest.split_at(length);
        word
    }

    fn quoted(&mut self) -> Result<CompactString> {
        let Some(quote @ ('\'' | '"')) = self.peek() else {
            return Err(self.expected("text in quotes"));
        };
        let mut text = CompactString::default();
        let mut chars = self.rest[1..].chars();
        while let Some(c) = chars.next() {
            if c == quote {
                self.rest = chars.as_str();
                return Ok(text);
            }
            match (c == '\\').then(|| chars.next()).flatten() {
                None => text.push(c),
                Some('n') => text.push('\n'),
                Some('r') => text.push('\r'),
                Some('t') => text.push('\t'),
                Some(plain @ ('\'' | '"')) => text.push(plain),
                // Left for a regular expression to read.
                Some(other) => text.extend(['\\', other]),
            }
        }
        Err(self.fault(self.rest, "this quote is never closed"))
    }

    /// The next character that is not white space.
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next()
    }

    fn take(&mut self, symbol: &str) -> bool {
        self.peek();
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn require(&mut self, symbol: &str) -> Result<()> {
        if self.take(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn expected(&self, what: &str) -> Error {
        self.fault(self.rest, format!("expected {what}"))
    }

    fn fault(&self, rest: &str, message: impl std::fmt::Display) -> Error {
        let column = self.source[..self.source.len() - rest.len()].chars().count() + 1;
        Error::data(format!("RecordPath {}, column {column}: {message}", excerpt(self.source)))
    }
}

fn filter(test: Test, subject: Node, operand: Option<Node>, prepared: Prepared) -> Node {
    Node::Filter(Box::new(Filter { test, negated: false, subject, operand, prepared }))
}

//! Text to [`Template`], by recursive descent.

use crate::check;
use crate::number::Number;
use crate::tree::{Call, Chain, Node, Part, Subject, Template};
use crate::{MAX_NESTING, ParseError};

type Parsed<T> = Result<T, ParseError>;

pub(crate) fn parse(source: &str) -> Parsed<Template> {
    let chars: Vec<_> = source.chars().zip(1..).collect();
    Parser::new(&chars, chars.len() + 1, 0).template(false)
}

struct Parser<'s> {
    /// Each character keeps its column, because a string is unescaped and then parsed again.
    chars: &'s [(char, usize)],
    end_column: usize,
    at: usize,
    depth: usize,
}

fn in_name(c: char) -> bool {
    !"${}()[],:;/*' \t\r\n".contains(c)
}

impl<'s> Parser<'s> {
    fn new(chars: &'s [(char, usize)], end_column: usize, depth: usize) -> Self {
        Parser { chars, end_column, at: 0, depth }
    }

    fn ahead(&self, by: usize) -> Option<char> {
        self.chars.get(self.at + by).map(|&(c, _)| c)
    }

    fn column(&self) -> usize {
        self.chars.get(self.at).map_or(self.end_column, |&(_, column)| column)
    }

    fn error(&self, message: String) -> ParseError {
        ParseError { column: self.column(), message }
    }

    fn expected(&self, wanted: &str) -> ParseError {
        self.error(match (self.ahead(0), self.ahead(1)) {
            (Some('#'), Some('{')) => "a parameter cannot be used here".into(),
            (Some(found), _) => format!("expected {wanted}, but found `{found}`"),
            (None, _) => format!("expected {wanted}, but the text ends"),
        })
    }

    /// Skips white space and comments.
    fn skip(&mut self) {
        loop {
            match self.ahead(0) {
                Some(' ' | '\t' | '\r' | '\n') => self.at += 1,
                Some('#') if self.ahead(1) != Some('{') => drop(self.take(|c| c != '\n')),
                _ => return,
            }
        }
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.skip();
        let found = self.ahead(0) == Some(wanted);
        self.at += usize::from(found);
        found
    }

    fn take(&mut self, wanted: impl Fn(char) -> bool) -> String {
        let mut taken = String::new();
        while let Some(c) = self.ahead(0).filter(|&c| wanted(c)) {
            taken.push(c);
            self.at += 1;
        }
        taken
    }

    fn template(&mut self, in_string: bool) -> Parsed<Template> {
        let last_brace = self.chars.iter().rposition(|&(c, _)| c == '}');
        let mut parts = Vec::new();
        let mut plain = String::new();
        while let Some(c) = self.ahead(0) {
            if c != '$' {
                plain.push(c);
                let pair = in_string && c == '\\' && self.ahead(1) == Some('\\');
                self.at += 1 + usize::from(pair);
                continue;
            }
            let dollars = self.take(|c| c == '$');
            // `${5` with no end is text. `${name` with no end is a slip, and is reported.
            let opens = self.ahead(0) == Some('{')
                && (last_brace > Some(self.at) || self.ahead(1).is_some_and(|c| c.is_alphabetic() || c == '\''));
            if !opens {
                plain.push_str(&dollars);
                continue;
            }
            plain.push_str(&dollars[..dollars.len() / 2]);
            if dollars.len() % 2 == 1 {
                if !plain.is_empty() {
                    parts.push(Part::Plain(std::mem::take(&mut plain)));
                }
                self.at -= 1;
                parts.push(Part::Chain(self.chain()?));
            }
        }
        if !plain.is_empty() {
            parts.push(Part::Plain(plain));
        }
        Ok(Template(parts))
    }

    /// Starts at the `$`.
    fn chain(&mut self) -> Parsed<Chain> {
        let column = self.column();
        if self.depth == MAX_NESTING {
            return Err(self.error(format!("expressions nest more than {MAX_NESTING} deep")));
        }
        self.at += 1;
        if !self.eat('{') {
            return Err(self.expected("`{`"));
        }
        self.depth += 1;
        let subject = self.subject()?;
        let mut calls = Vec::new();
        while self.eat(':') {
            self.skip();
            let column = self.column();
            let name = self.take(|c| c.is_alphanumeric() || c == '_');
            if name.is_empty() {
                return Err(self.expected("the name of a function"));
            }
            calls.push(self.call(&name, column, true)?);
        }
        if !self.eat('}') {
            let mut error = self.expected("`:` or `}`");
            if calls.is_empty() && self.ahead(0).is_some() {
                error.message += "; quote such a name, as in ${'my name'}, or write $${ for a plain ${";
            }
            return Err(error);
        }
        self.depth -= 1;
        check::chain(column, subject, calls)
    }

    fn subject(&mut self) -> Parsed<Subject> {
        self.skip();
        let column = self.column();
        let name = match self.ahead(0) {
            Some('\'' | '"') => self.string()?,
            Some('$') => Node::Chain(self.chain()?),
            Some(c) if in_name(c) && !c.is_ascii_digit() && c != '#' => {
                let name = self.take(in_name);
                self.skip();
                if self.ahead(0) == Some('(') {
                    return Ok(Subject::Call(self.call(&name, column, false)?));
                }
                Node::Text(Template(vec![Part::Plain(name)]))
            }
            _ => {
                return Err(self.expected("an attribute's name (quoted if it starts with a digit)"));
            }
        };
        Ok(Subject::Attribute(Box::new(name)))
    }

    fn call(&mut self, name: &str, column: usize, has_subject: bool) -> Parsed<Call> {
        let function = check::function(name, column, has_subject)?;
        if !self.eat('(') {
            return Err(self.expected("`(`"));
        }
        let mut arguments = Vec::new();
        while !self.eat(')') {
            if !arguments.is_empty() && !self.eat(',') {
                return Err(self.expected("`,` or `)`"));
            }
            self.skip();
            arguments.push((self.column(), self.argument()?));
        }
        check::call(function, column, arguments)
    }

    fn argument(&mut self) -> Parsed<Node> {
        match self.ahead(0) {
            Some('\'' | '"') => return self.string(),
            Some('$') => return Ok(Node::Chain(self.chain()?)),
            _ => {}
        }
        let column = self.column();
        let error = |message| ParseError { column, message };
        let word = self.take(|c| in_name(c) && c != '#');
        match word.as_str() {
            "" => Err(self.expected("an argument")),
            "true" => Ok(Node::Bool(true)),
            "false" => Ok(Node::Bool(false)),
            "null" => Ok(Node::Null),
            _ => Number::parse(&word)
                .map_err(error)?
                .map(Node::Number)
                .ok_or_else(|| error(format!("write '{word}' for text, or ${{{word}}} for an attribute"))),
        }
    }

    /// Starts at the opening quote.
    fn string(&mut self) -> Parsed<Node> {
        let (quote, opened) = self.chars[self.at];
        let mut inner = Vec::new();
        loop {
            self.at += 1;
            let Some(&(c, column)) = self.chars.get(self.at) else {
                let message = format!("this string has no closing {quote}");
                return Err(ParseError { column: opened, message });
            };
            match (c, self.ahead(1)) {
                _ if c == quote => break,
                ('\\', Some(escaped)) => {
                    self.at += 1;
                    match escaped {
                        '\'' | '"' => inner.push((escaped, column)),
                        'n' => inner.push(('\n', column)),
                        'r' => inner.push(('\r', column)),
                        't' => inner.push(('\t', column)),
                        // `\\` stays a pair until it is known to be plain text, and `\d` is for a regex.
                        _ => inner.extend([('\\', column), (escaped, column + 1)]),
                    }
                }
                _ => inner.push((c, column)),
            }
        }
        let template = Parser::new(&inner, self.column(), self.depth).template(true)?;
        self.at += 1;
        Ok(Node::Text(template))
    }
}

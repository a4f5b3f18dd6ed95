mod arithmetic;
mod convert;
mod gather;
mod text;

use std::borrow::Cow;
use std::ops::RangeInclusive;

use leat_expr::Regex;
use leat_expr::date::DatePattern;

use super::evaluate::Scope;
use super::{Call, Node, Selected};
use crate::{Error, Result, Value};

pub(super) struct Function {
    name: &'static str,
    arguments: RangeInclusive<usize>,
    body: Body,
}

type Mapper = fn(&Value, &Arguments) -> Result<Value>;
type Gatherer = for<'a> fn(&[Node], Scope<'a, '_>) -> Result<Vec<Selected<'a>>>;

enum Body {
    /// Maps each value of the first argument that is not null.
    Present(Mapper),
    /// Maps each value of the first argument.
    Each(Mapper),
    /// Evaluates its arguments itself.
    Whole(Gatherer),
}

const MANY: usize = usize::MAX;

const fn function(name: &'static str, arguments: RangeInclusive<usize>, body: Body) -> Function {
    Function { name, arguments, body }
}

pub(super) fn named(name: &str) -> Option<&'static Function> {
    [text::FUNCTIONS, convert::FUNCTIONS, gather::FUNCTIONS]
        .into_iter()
        .flatten()
        .find(|function| function.name == name)
}

impl Function {
    pub fn check(&self, arguments: &[Node]) -> Result<()> {
        let takes = match (*self.arguments.start(), *self.arguments.end()) {
            _ if matches!(self.name, "mapOf" | "recordOf") && arguments.len() % 2 == 1 => "pairs of".into(),
            _ if self.arguments.contains(&arguments.len()) => return Ok(()),
            (least, MANY) => format!("at least {least}"),
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least} to {most}"),
        };
        Err(Error::data(format!("{} takes {takes} arguments", self.name)))
    }
}

impl Call {
    pub(super) fn evaluate<'a>(&self, scope: Scope<'a, '_>) -> Result<Vec<Selected<'a>>> {
        let (map, skips_null) = match self.function.body {
            Body::Whole(gather) => return gather(&self.arguments, scope),
            Body::Present(map) => (map, true),
            Body::Each(map) => (map, false),
        };
        let rest = self.arguments[1..].iter().map(|node| scope.first(node)).collect::<Result<_>>()?;
        let arguments = Arguments { rest, prepared: &self.prepared };
        (scope.evaluate(&self.arguments[0])?.into_iter())
            .filter(|subject| !(skips_null && subject.is_null()))
            .map(|subject| match map(&subject.value(), &arguments) {
                Ok(value) => Ok(Selected::computed(value, subject.place)),
                Err(error) => Err(Error::data(format!("{}: {error}", self.function.name))),
            })
            .collect()
    }
}

/// The arguments after the first, counted from 0.
struct Arguments<'c> {
    rest: Vec<Option<Value>>,
    prepared: &'c Prepared,
}

impl Arguments<'_> {
    fn value(&self, at: usize) -> Option<&Value> {
        self.rest.get(at)?.as_ref()
    }

    fn text(&self, at: usize) -> Option<Cow<'_, str>> {
        self.value(at).map(Value::to_text)
    }

    fn integer(&self, at: usize) -> Option<i64> {
        self.value(at)?.to_number()?.to_i64()
    }
}

/// A literal second argument, compiled once.
#[derive(Default)]
pub(super) struct Prepared {
    regex: Option<Regex>,
    pattern: Option<DatePattern>,
}

impl Prepared {
    pub fn of(function: &str, arguments: &[Node]) -> Result<Self> {
        let mut prepared = Self::default();
        if let Some(Node::Literal(Value::Text(text))) = arguments.get(1) {
            match function {
                "toDate" | "format" => prepared.pattern = Some(DatePattern::new(text).map_err(Error::data)?),
                _ if function.ends_with("Regex") => prepared.regex = Some(Regex::new(text).map_err(Error::data)?),
                _ => {}
            }
        }
        Ok(prepared)
    }

    pub fn regex(&self, source: &str) -> Result<Cow<'_, Regex>> {
        let compile = || Regex::new(source).map(Cow::Owned).map_err(Error::data);
        self.regex.as_ref().map_or_else(compile, |regex| Ok(Cow::Borrowed(regex)))
    }

    fn pattern(&self, source: &str) -> Result<Cow<'_, DatePattern>> {
        let compile = || DatePattern::new(source).map(Cow::Owned).map_err(Error::data);
        self.pattern.as_ref().map_or_else(compile, |pattern| Ok(Cow::Borrowed(pattern)))
    }
}

//! Every function, in one table a topic. A function's entry is the only source of its name, its
//! arguments, its help and its behaviour.

mod dates;
mod encoding;
mod json;
mod lists;
mod logic;
mod math;
mod numbers;
mod search;
mod sources;
mod text;

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use crate::Regex;
use crate::date::{DatePattern, time_zone};
use crate::error::Fault;
use crate::eval::Args;
use crate::json_path::JsonPath;
use crate::tree::{Fold, Shared};
use crate::value::{Type, Value};

/// A function as the editor's completion and the manual show it.
#[derive(Clone, Copy, Debug)]
pub struct FunctionDoc {
    pub name: &'static str,
    /// `?` marks an argument that may be left out, and `…` one that may be repeated.
    pub signature: &'static str,
    pub help: &'static str,
    /// Whether it is written after a colon, rather than at the start of `${…}`.
    pub takes_subject: bool,
    pub topic: &'static str,
}

pub fn functions() -> &'static [FunctionDoc] {
    static DOCS: LazyLock<Vec<FunctionDoc>> = LazyLock::new(|| {
        let doc = |&Function { name, signature, help, subject, topic, .. }| FunctionDoc {
            name,
            signature,
            help,
            takes_subject: subject.is_some(),
            topic,
        };
        all().iter().map(doc).collect()
    });
    &DOCS
}

pub(crate) fn all() -> &'static [Function] {
    static ALL: LazyLock<Vec<Function>> = LazyLock::new(|| {
        let topics = [
            ("Logic", logic::table()),
            ("Text", text::table()),
            ("Searching and replacing", search::table()),
            ("Lists and several values", lists::table()),
            ("Encoding", encoding::table()),
            ("Numbers", numbers::table()),
            ("Dates", dates::table()),
            ("JSON", json::table()),
            ("Values from nothing", sources::table()),
        ];
        let label = |(topic, table): (_, Vec<_>)| table.into_iter().map(move |entry| Function { topic, ..entry });
        topics.into_iter().flat_map(label).collect()
    });
    &ALL
}

pub(crate) type Outcome<'a> = Result<Value<'a>, Fault>;
type Run = for<'a> fn(Value<'a>, &Args<'_, 'a>) -> Outcome<'a>;
type Select = for<'a> fn(&Args<'_, 'a>) -> Result<Vec<Value<'a>>, Fault>;
type Compiler = fn(&str) -> Result<Shared, String>;

#[derive(Clone, Copy)]
pub(crate) enum Body {
    Plain(Run),
    /// Gives several values, of which any or all must pass a test.
    Select(Fold, Select),
    /// Makes one value of several.
    Reduce(Fold),
}

pub(crate) struct Function {
    pub name: &'static str,
    pub signature: &'static str,
    pub arity: RangeInclusive<usize>,
    pub subject: Option<Type>,
    pub returns: Type,
    pub body: Body,
    parameters: Vec<&'static str>,
    help: &'static str,
    topic: &'static str,
}

impl Function {
    fn new(subject: Option<Type>, signature: &'static str, returns: Type, help: &'static str, body: Body) -> Function {
        let (name, list) = signature.trim_end_matches(')').split_once('(').expect("a signature");
        let written: Vec<_> = list.split_terminator(", ").collect();
        let least = written.iter().filter(|parameter| !parameter.ends_with('?')).count();
        let most = if list.ends_with('…') { usize::MAX } else { written.len() };
        let parameters = written.iter().map(|parameter| parameter.trim_end_matches(['?', '…'])).collect();
        Function { name, signature, arity: least..=most, subject, returns, body, parameters, help, topic: "" }
    }

    pub fn parameter(&self, index: usize) -> &'static str {
        self.parameters.get(index).or(self.parameters.last()).unwrap_or(&"")
    }

    /// A parameter's name says what its text is compiled to.
    pub fn compiler(&self, index: usize) -> Option<Compiler> {
        fn shared<T: Send + Sync + 'static>(compiled: Result<T, impl ToString>) -> Result<Shared, String> {
            Ok(Arc::new(compiled.map_err(|error| error.to_string())?))
        }
        Some(match self.parameter(index) {
            "regex" => |text| shared(Regex::new(text)),
            "pattern" => |text| shared(DatePattern::new(text)),
            "zone" => |text| shared(time_zone(text)),
            "amount" => |text| shared(dates::amount(text)),
            "jsonPath" => |text| shared(JsonPath::new(text)),
            "mappings" => |text| shared(search::Mappings::new(text)),
            "algorithm" => |text| shared(crate::codec::hasher(text)),
            "method" => |text| shared(math::Method::named(text)),
            _ => return None,
        })
    }
}

/// A function that is written after a subject.
fn method(subject: Type, signature: &'static str, returns: Type, help: &'static str, run: Run) -> Function {
    Function::new(Some(subject), signature, returns, help, Body::Plain(run))
}

/// A function that starts an expression.
fn source(signature: &'static str, returns: Type, help: &'static str, run: Run) -> Function {
    Function::new(None, signature, returns, help, Body::Plain(run))
}

/// Runs `work` on the subject's text. A null subject gives `if_null`.
fn on_text<'a, T: Into<Value<'a>>>(
    subject: Value<'a>,
    if_null: impl Into<Value<'a>>,
    work: impl FnOnce(Cow<'a, str>) -> Result<T, Fault>,
) -> Outcome<'a> {
    subject.text().map_or_else(|| Ok(if_null.into()), |text| work(text).map(Into::into))
}

/// A part of `text`, without a copy.
fn slice(text: Cow<'_, str>, range: std::ops::Range<usize>) -> Cow<'_, str> {
    match text {
        Cow::Borrowed(text) => text[range].into(),
        Cow::Owned(mut text) => {
            text.truncate(range.end);
            text.drain(..range.start);
            text.into()
        }
    }
}

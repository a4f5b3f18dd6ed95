//! RecordPath, NiFi's language for pointing at the fields of a record.

mod evaluate;
mod filters;
mod functions;
mod parse;
mod reach;
mod selected;

use std::fmt;
use std::sync::Arc;

use compact_str::CompactString;

use evaluate::Scope;
use filters::Test;
use functions::Function;
pub use selected::{Place, Selected};

use crate::{Record, Result, Value};

/// A compiled path. Clones share the compiled form.
#[derive(Clone)]
pub struct RecordPath {
    source: Arc<str>,
    tree: Arc<Node>,
}

enum Node {
    Literal(Value),
    Path { from_root: bool, steps: Vec<Step> },
    Call(Call),
    Filter(Box<Filter>),
}

struct Call {
    function: &'static Function,
    arguments: Vec<Node>,
    prepared: functions::Prepared,
}

#[expect(clippy::large_enum_variant, reason = "a path has few steps, made once")]
enum Step {
    Child(CompactString),
    Children,
    /// Those of one name, or all.
    Descendants(Option<CompactString>),
    Parent,
    Keys(Vec<CompactString>),
    /// Inclusive ranges. A negative index counts from the end.
    Indices(Vec<(i64, i64)>),
    Items,
    Where(Filter),
}

struct Filter {
    test: Test,
    negated: bool,
    subject: Node,
    operand: Option<Node>,
    prepared: functions::Prepared,
}

impl RecordPath {
    /// An error gives the column.
    pub fn parse(source: &str) -> Result<Self> {
        Ok(Self { tree: Arc::new(parse::parse(source)?), source: source.into() })
    }

    /// Refuses a function, whose result cannot be written to.
    pub fn require_location(&self) -> Result<()> {
        match *self.tree {
            Node::Path { .. } => Ok(()),
            _ => Err(crate::Error::data(format!(
                "`{self}` computes a value; a path to a field, such as /name, is needed here"
            ))),
        }
    }

    /// A field that the record lacks is selected too, as null.
    pub fn select<'a>(&self, record: &'a Record) -> Result<Vec<Selected<'a>>> {
        self.select_from(record, &Place::default())
    }

    /// As [`Self::select`], with `.` standing for the value at `place`.
    pub fn select_from<'a>(&self, record: &'a Record, place: &Place) -> Result<Vec<Selected<'a>>> {
        let current = Selected::at(record, place.clone());
        Scope { root: record, current: &current }.evaluate(&self.tree)
    }

    /// The places of the selected fields, for [`Place::set`].
    pub fn places(&self, record: &Record) -> Result<Vec<Place>> {
        self.require_location()?;
        Ok(self.select(record)?.into_iter().map(|selected| selected.place).collect())
    }
}

impl std::str::FromStr for RecordPath {
    type Err = crate::Error;

    fn from_str(source: &str) -> Result<Self> {
        Self::parse(source)
    }
}

impl fmt::Display for RecordPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

impl fmt::Debug for RecordPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)
    }
}

//! A compiled expression.

use std::any::Any;
use std::sync::{Arc, Mutex};

use crate::functions::Function;
use crate::number::Number;

/// Text with `${…}` in it. Two plain parts are never neighbours.
pub(crate) struct Template(pub Vec<Part>);

pub(crate) enum Part {
    Plain(String),
    Chain(Chain),
}

impl Template {
    pub fn as_literal(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Part::Plain(text)] => Some(text),
            _ => None,
        }
    }
}

/// `${subject:call():call()}`
pub(crate) struct Chain {
    pub column: usize,
    pub subject: Subject,
    pub calls: Vec<Call>,
}

pub(crate) enum Subject {
    /// The attribute whose name is this node's value.
    Attribute(Box<Node>),
    /// A function that takes no subject.
    Call(Call),
    /// Several values. The chain's first `mapped` calls apply to each of them.
    Many { select: Call, mapped: usize, fold: Fold },
}

/// How the results for several values become one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fold {
    Any,
    All,
    Count,
    Join,
}

pub(crate) struct Call {
    pub column: usize,
    pub function: &'static Function,
    pub arguments: Vec<Argument>,
    /// Whether a later call is there for the case that this one is given no number.
    pub is_null_handled: bool,
}

pub(crate) type Shared = Arc<dyn Any + Send + Sync>;

pub(crate) struct Argument {
    pub node: Node,
    /// The regex, date pattern or the like that a literal argument was compiled to.
    pub compiled: Option<Shared>,
    /// The same for the last value of a computed argument, which seldom changes.
    pub last_compiled: Mutex<Option<(String, Shared)>>,
}

pub(crate) enum Node {
    Null,
    Bool(bool),
    Number(Number),
    Text(Template),
    Chain(Chain),
}

//! The three kinds of failure: bad data, a passing fault and bad configuration.

use std::fmt::Display;

use leat_store::StoreError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// In each case, all that the call did in its transaction is undone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Something about this FlowFile. It goes to `failure` as it came, with the reason.
    #[error("{0}")]
    Data(String),
    /// Something outside, which may pass. The FlowFile keeps its place and the processor backs off.
    #[error("{0}")]
    Fault(String),
    /// The other side turned this FlowFile down, and it is not known whether it would turn down all, as with HTTP's 500.
    /// It counts as a fault until the FlowFile fails while another passes. Then it waits behind the others, and is parked
    /// at the retry limit. A server that is away or busy is a [`Self::Fault`], which keeps the order.
    #[error("{0}")]
    Rejected(String),
}

impl Error {
    pub fn data(reason: impl Display) -> Self {
        Self::Data(reason.to_string())
    }

    pub fn fault(reason: impl Display) -> Self {
        Self::Fault(reason.to_string())
    }

    pub fn rejected(reason: impl Display) -> Self {
        Self::Rejected(reason.to_string())
    }
}

/// What a decoder says of the bytes is bad data. What the operating system or a connection says is a fault, so that `?` on
/// I/O with the outside never fails a good FlowFile. If the store was the cause, the transaction knows, and overrules this.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{InvalidData, InvalidInput, Other, UnexpectedEof, Unsupported};
        let is_about_the_bytes =
            matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof | Unsupported | Other);
        if is_about_the_bytes && error.raw_os_error().is_none() { Self::data(error) } else { Self::fault(error) }
    }
}

impl From<leat_expr::EvalError> for Error {
    fn from(error: leat_expr::EvalError) -> Self {
        Self::data(error)
    }
}

impl From<leat_expr::RegexError> for Error {
    fn from(error: leat_expr::RegexError) -> Self {
        Self::data(error)
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::fault(error)
    }
}

/// Makes the component invalid, so that it does not start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ConfigError {
    /// The keys below the component's table.
    pub path: Vec<String>,
    pub message: String,
}

impl ConfigError {
    pub fn property(key: &str, message: impl Display) -> Self {
        Self::at(&["properties", key], message)
    }

    pub fn dynamic(name: &str, message: impl Display) -> Self {
        Self::at(&["dynamic", name], message)
    }

    pub fn general(message: impl Display) -> Self {
        Self::at(&[], message)
    }

    pub(crate) fn at(path: &[&str], message: impl Display) -> Self {
        Self { path: path.iter().map(|key| key.to_string()).collect(), message: message.to_string() }
    }
}

/// Why a text is not an expression.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("column {column}: {message}")]
pub struct ParseError {
    /// Counted in characters from 1.
    pub column: usize,
    pub message: String,
}

/// Why an expression has no value for some attributes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("column {column}: {message}")]
pub struct EvalError {
    /// Where the failing function is written, counted in characters from 1.
    pub column: usize,
    pub message: String,
}

/// A failure on its way out of a function, which does not know where it is written.
pub(crate) enum Fault {
    Here(String),
    InArgument(EvalError),
}

impl Fault {
    pub fn at(self, column: usize, function: &str) -> EvalError {
        match self {
            Fault::Here(cause) => EvalError { column, message: format!("{function}: {cause}") },
            Fault::InArgument(error) => error,
        }
    }
}

impl From<EvalError> for Fault {
    fn from(error: EvalError) -> Self {
        Fault::InArgument(error)
    }
}

macro_rules! fault_from {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Fault {
            fn from(cause: $cause) -> Self {
                Fault::Here(cause.to_string())
            }
        }
    )*};
}
fault_from!(&str, String, jiff::Error, crate::RegexError, crate::date::DateError, crate::json_path::JsonPathError);

/// Quotes the start of a value for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("'{}…'", &text[..end]),
        None => format!("'{text}'"),
    }
}

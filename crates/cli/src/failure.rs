//! The ways in which a command can end badly, and their exit codes.

use std::io::{self, Write};
use std::process::ExitCode;

use leat_app::ApiError;
use leat_engine::EngineError;

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// Something failed or is parked.
    Failed(String),
    /// The call or the flow is wrong, and nothing was done.
    Refused(String),
    /// Whoever read the output has had enough, as `head` does.
    ReaderGone,
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let (code, message) = match self {
            Self::Failed(message) => (1, message),
            Self::Refused(message) => (2, message),
            Self::ReaderGone => return ExitCode::SUCCESS,
        };
        let _ = writeln!(io::stderr(), "{message}");
        ExitCode::from(code)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ReaderGone,
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        match error.code {
            leat_app::ErrorCode::BadRequest | leat_app::ErrorCode::NotFound => Self::Refused(error.message),
            _ => Self::Failed(error.message),
        }
    }
}

impl From<EngineError> for Failure {
    fn from(error: EngineError) -> Self {
        ApiError::from(error).into()
    }
}

//! The one error of the API.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use leat_model::{Load, QueueRef};
use serde::Serialize;
use ts_rs::TS;

/// The body of every reply whose status is not 200.
#[derive(Clone, Debug, PartialEq, Serialize, TS, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    pub code: ErrorCode,
    /// The cause and the way out, ready to show.
    pub message: String,
    /// The line of the flow file, for `bad-flow`.
    pub line: Option<u32>,
    /// The queues concerned, for `would-orphan`.
    pub queues: Vec<QueueLoad>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorCode {
    BadRequest,
    NotFound,
    /// No flow is open.
    NoFlow,
    /// The file cannot be read as a flow.
    BadFlow,
    /// The edit makes no sense for this flow.
    BadEdit,
    /// The flow changed since the revision that the request names.
    Stale,
    /// Queued data would be left with no queue. Move or drop it, then ask again.
    WouldOrphan,
    /// The file on disk holds an outside edit that could not be taken up, and is not overwritten.
    FileConflict,
    NoKeychain,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct QueueLoad {
    pub queue: QueueRef,
    pub load: Load,
}

impl ApiError {
    pub fn new(code: ErrorCode, message: impl ToString) -> Self {
        Self {
            code,
            message: message.to_string(),
            line: None,
            queues: Vec::new(),
        }
    }

    pub fn failed(message: impl ToString) -> Self {
        Self::new(ErrorCode::Failed, message)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        use ErrorCode::*;
        let status = match self.code {
            BadRequest => StatusCode::BAD_REQUEST,
            NotFound => StatusCode::NOT_FOUND,
            BadFlow | BadEdit => StatusCode::UNPROCESSABLE_ENTITY,
            NoFlow | Stale | WouldOrphan | FileConflict => StatusCode::CONFLICT,
            NoKeychain => StatusCode::SERVICE_UNAVAILABLE,
            Failed => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, Json(self)).into_response()
    }
}

//! A NameNode and a DataNode after the WebHDFS specification, for the user `leat`.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

/// A file with this content has lost its block.
pub const LOST: &str = "the only copy";
/// Only the start of this content is stored, and yet the write succeeds.
pub const CUT_SHORT: &str = "half of this is lost";

/// A folder has no content.
type Files = BTreeMap<String, Option<Vec<u8>>>;

pub fn router() -> axum::Router {
    axum::Router::new().fallback(answer).with_state(Arc::new(Mutex::new(Files::from([("/files".into(), None)]))))
}

fn refuse(status: StatusCode, exception: &str) -> Response {
    refuse_with(status, exception, exception)
}

fn refuse_with(status: StatusCode, exception: &str, message: &str) -> Response {
    (status, Json(json!({ "RemoteException": { "exception": exception, "message": message } }))).into_response()
}

fn status(name: &str, content: &Option<Vec<u8>>) -> Value {
    let (kind, length) = content.as_ref().map_or(("DIRECTORY", 0), |content| ("FILE", content.len()));
    json!({ "pathSuffix": name, "type": kind, "length": length, "modificationTime": 1_700_000_000_000_u64,
        "owner": "leat", "group": "supergroup", "permission": "755", "replication": 1 })
}

async fn answer(
    State(files): State<Arc<Mutex<Files>>>,
    Query(query): Query<HashMap<String, String>>,
    (uri, headers): (Uri, HeaderMap),
    body: Bytes,
) -> Response {
    if query.get("user.name").is_none_or(|user| user != "leat") {
        return refuse(StatusCode::UNAUTHORIZED, "SecurityException");
    }
    let path: String = percent_decode_str(uri.path().trim_start_matches("/webhdfs/v1").trim_end_matches('/'))
        .decode_utf8_lossy()
        .into();
    let mut files = files.lock();
    let done = Json(json!({ "boolean": true })).into_response();
    match query["op"].as_str() {
        "OPEN" if files.get(&path) == Some(&Some(LOST.into())) => {
            refuse_with(StatusCode::FORBIDDEN, "IOException", "No active nodes contain this block")
        }
        "CREATE" | "APPEND" | "OPEN" if !query.contains_key("datanode") => {
            assert!(body.is_empty(), "data goes to the DataNode");
            Redirect::temporary(&format!("http://{}{uri}&datanode=1", headers["host"].to_str().unwrap()))
                .into_response()
        }
        "CREATE" => {
            let kept = if body == CUT_SHORT { body.slice(..4) } else { body };
            files.insert(path, Some(kept.into()));
            StatusCode::CREATED.into_response()
        }
        "MKDIRS" => {
            files.entry(path).or_default();
            done
        }
        _ if !files.contains_key(&path) => refuse(StatusCode::NOT_FOUND, "FileNotFoundException"),
        "APPEND" => {
            files.get_mut(&path).unwrap().as_mut().unwrap().extend(body);
            ().into_response()
        }
        "OPEN" => {
            let [offset, length] = ["offset", "length"].map(|name| query[name].parse().unwrap());
            files[&path].iter().flatten().copied().skip(offset).take(length).collect::<Vec<_>>().into_response()
        }
        "GETFILESTATUS" => Json(json!({ "FileStatus": status("", &files[&path]) })).into_response(),
        "LISTSTATUS" => {
            let inside =
                files.iter().filter_map(|(name, content)| Some((name.strip_prefix(&format!("{path}/"))?, content)));
            let all: Vec<_> =
                inside.filter(|(name, _)| !name.contains('/')).map(|(name, content)| status(name, content)).collect();
            Json(json!({ "FileStatuses": { "FileStatus": all } })).into_response()
        }
        "RENAME" if files.get(&query["destination"]) == Some(&None) => {
            refuse_with(StatusCode::FORBIDDEN, "IOException", "Source and destination must both be directories")
        }
        "RENAME" if files.contains_key(&query["destination"]) && query["renameoptions"] != "OVERWRITE" => {
            refuse(StatusCode::FORBIDDEN, "FileAlreadyExistsException")
        }
        "RENAME" => {
            let content = files.remove(&path).unwrap();
            files.insert(query["destination"].clone(), content);
            ().into_response()
        }
        "DELETE" => {
            files.remove(&path);
            done
        }
        _ => refuse(StatusCode::BAD_REQUEST, "IllegalArgumentException"),
    }
}

//! The part of the S3 API that Leat uses, for the bucket `files`. It checks no signature; MinIO does.
//! Without keys, only what is under `open/` may be used.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const PAGE: usize = 1000;

#[derive(Default)]
struct Bucket {
    objects: BTreeMap<String, Bytes>,
    parts: BTreeMap<(String, u32), Bytes>,
    /// By key, those of the request that began the last upload.
    headers: HashMap<String, HeaderMap>,
}

pub fn router() -> axum::Router {
    axum::Router::new().fallback(answer).with_state(Arc::<Mutex<Bucket>>::default())
}

fn etag(bytes: &Bytes) -> String {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    format!("\"{:x}\"", hasher.finish())
}

fn refuse(status: u16, code: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), format!("<Error><Code>{code}</Code><Message>{code}</Message></Error>"))
        .into_response()
}

fn kept(headers: &HeaderMap) -> HeaderMap {
    let is_kept = |name: &str| name.starts_with("x-amz-") || matches!(name, "content-type" | "cache-control");
    headers
        .iter()
        .filter(|(name, _)| is_kept(name.as_str()))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

fn tags(headers: &HeaderMap) -> String {
    let pairs = headers.get("x-amz-tagging").map_or("", |tags| tags.to_str().unwrap()).split('&');
    let tags = pairs.filter_map(|pair| pair.split_once('=')).map(|(key, value)| {
        let [key, value] = [key, value].map(|text| percent_decode_str(text).decode_utf8_lossy());
        format!("<Tag><Key>{key}</Key><Value>{value}</Value></Tag>")
    });
    format!("<Tagging><TagSet>{}</TagSet></Tagging>", tags.collect::<String>())
}

fn key_of(path: &str) -> String {
    percent_decode_str(path.trim_start_matches('/').trim_start_matches("files").trim_start_matches('/'))
        .decode_utf8_lossy()
        .into()
}

fn part(bytes: &Bytes, range: Option<&str>) -> Bytes {
    let ends = range.and_then(|range| range.strip_prefix("bytes=")?.split_once('-'));
    ends.map_or(bytes.clone(), |(first, last)| bytes.slice(first.parse::<usize>().unwrap()..=last.parse().unwrap()))
}

async fn answer(
    State(bucket): State<Arc<Mutex<Bucket>>>,
    Query(query): Query<HashMap<String, String>>,
    (method, uri, headers): (Method, Uri, HeaderMap),
    mut body: Bytes,
) -> Response {
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap());
    let mut bucket = bucket.lock();
    let key = key_of(uri.path());
    match query.get("X-Amz-Credential") {
        Some(login) if !login.starts_with("leat/") => return refuse(403, "InvalidAccessKeyId"),
        None if !key.starts_with("open/") => return refuse(403, "AccessDenied"),
        _ => {}
    }
    if header("content-md5").is_some_and(|sum| sum != BASE64_STANDARD.encode(Md5::digest(&body))) {
        return refuse(400, "BadDigest: Content-MD5");
    }
    if header("x-amz-storage-class") == Some("UNKNOWN") {
        return refuse(400, "InvalidStorageClass");
    }
    if let Some(source) = header("x-amz-copy-source") {
        body = part(&bucket.objects[&key_of(source)], header("x-amz-copy-source-range"));
    }
    let stored = |body: &Bytes| {
        (
            [("etag", etag(body)), ("x-amz-version-id", "v1".into())],
            format!("<Result><ETag>{}</ETag></Result>", etag(body)),
        )
            .into_response()
    };
    match method {
        Method::GET if key.is_empty() => list(&bucket, &query).into_response(),
        Method::HEAD | Method::PUT if key.is_empty() => ().into_response(),
        Method::GET if query.contains_key("tagging") => tags(&bucket.headers[&key]).into_response(),
        Method::GET | Method::HEAD => {
            let Some(object) = bucket.objects.get(&key) else { return refuse(404, "NoSuchKey") };
            let kept = bucket.headers[&key].clone();
            if method == Method::GET && kept.get("x-amz-storage-class").is_some_and(|class| class == "GLACIER") {
                return refuse(403, "InvalidObjectState");
            }
            let status = if header("range").is_some() { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK };
            let modified = ("last-modified", "Thu, 01 Jan 2026 00:00:00 GMT".into());
            let own = [("etag", etag(object)), modified, ("x-amz-version-id", "v1".into())];
            (status, kept, own, part(object, header("range"))).into_response()
        }
        Method::DELETE => {
            bucket.parts.retain(|(of, _), _| *of != key);
            bucket.objects.retain(|name, _| *name != key || query.contains_key("uploadId"));
            StatusCode::NO_CONTENT.into_response()
        }
        _ if query.contains_key("uploads") => {
            bucket.headers.insert(key, kept(&headers));
            "<Result><UploadId>1</UploadId></Result>".into_response()
        }
        _ if query.contains_key("partNumber") => {
            bucket.parts.insert((key, query["partNumber"].parse().unwrap()), body.clone());
            stored(&body)
        }
        _ if header("if-none-match").is_some() && bucket.objects.contains_key(&key) => {
            refuse(412, "PreconditionFailed")
        }
        _ => {
            if query.contains_key("uploadId") {
                body =
                    bucket.parts.iter().filter(|((of, _), _)| *of == key).flat_map(|(_, part)| part.to_vec()).collect();
            } else {
                bucket.headers.insert(key.clone(), kept(&headers));
            }
            bucket.objects.insert(key, body.clone());
            stored(&body)
        }
    }
}

fn list(bucket: &Bucket, query: &HashMap<String, String>) -> String {
    let escape = |key| utf8_percent_encode(key, NON_ALPHANUMERIC);
    let after = query
        .get("continuation-token")
        .map_or(String::new(), |token| percent_decode_str(token).decode_utf8_lossy().into());
    let mut objects = bucket.objects.iter().filter(|(key, _)| **key > after && key.starts_with(&query["prefix"]));
    let mut page = String::new();
    let mut last = "";
    for (key, bytes) in objects.by_ref().take(PAGE) {
        last = key;
        page += &format!(
            "<Contents><Key>{}</Key><LastModified>2026-01-01T00:00:00.000Z</LastModified><ETag>{}</ETag><Size>{}</Size>\
             <StorageClass>STANDARD</StorageClass></Contents>",
            escape(key),
            etag(bytes),
            bytes.len()
        );
    }
    let more = objects.next().map(|_| format!("<NextContinuationToken>{}</NextContinuationToken>", escape(last)));
    let end = format!("<IsTruncated>{}</IsTruncated>{}", more.is_some(), more.unwrap_or_default());
    format!(
        "<ListBucketResult xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\"><EncodingType>url</EncodingType>{page}{end}</ListBucketResult>"
    )
}

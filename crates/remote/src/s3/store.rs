use std::collections::BTreeSet;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use leat_processors::files::{FileStore, Reach, Staged, Stat, Visitor, unreachable};
use leat_sdk::{Expr, FlowFile};
use rusty_s3::Method;
use rusty_s3::actions::ListObjectsV2;

use super::client::{Client, Request, elements};
use super::upload::Upload;
use crate::tree::text;

#[derive(Clone)]
pub struct S3 {
    pub client: Arc<Client>,
    /// The keys that are listed begin with this.
    pub prefix: String,
    /// The headers of an upload, each with a name in lower case.
    pub headers: Vec<(String, Expr)>,
    pub part_bytes: u64,
}

impl S3 {
    pub fn new(client: Client) -> Self {
        Self { client: client.into(), prefix: String::new(), headers: Vec::new(), part_bytes: 8 << 20 }
    }
}

/// An object appears whole, so it need not settle. Whole seconds are all that a HEAD request tells.
fn stat(etag: &str, size: u64, modified: jiff::Timestamp) -> Stat {
    let version = format!("{}:{size:x}:{:x}", etag.trim_matches('"').replace(' ', ""), modified.as_second());
    Stat { size, modified_at: modified.as_millisecond(), touched_at: 0, version }
}

pub fn etag_in(version: &str) -> &str {
    version.rsplitn(3, ':').last().unwrap_or_default()
}

impl FileStore for S3 {
    fn origin(&self) -> String {
        format!("s3://{}", self.client.endpoint.authority())
    }

    fn uri(&self, path: &Path) -> String {
        let escaped =
            percent_encoding::utf8_percent_encode(&text(path), leat_processors::files::ESCAPED_IN_URI).to_string();
        format!("{}/{escaped}", self.origin())
    }

    fn path_of(&self, uri: &str) -> Option<PathBuf> {
        let path = uri.strip_prefix(&self.origin())?.strip_prefix('/')?;
        Some(percent_encoding::percent_decode_str(path).decode_utf8().ok()?.as_ref().into())
    }

    fn has_keys(&self) -> bool {
        true
    }

    fn check(&self) -> io::Result<()> {
        self.choices().map(drop)
    }

    fn walk(&self, bucket: &Path, reach: Reach, visitor: &mut dyn Visitor) -> io::Result<()> {
        let (bucket, mut folders, mut token) = (text(bucket), BTreeSet::from([String::new()]), None::<String>);
        loop {
            let mut query = vec![("list-type", "2"), ("encoding-type", "url"), ("prefix", &self.prefix)];
            query.extend(token.as_deref().map(|token| ("continuation-token", token)));
            query.extend((!reach.subfolders).then_some(("delimiter", "/")));
            let page = self.client.send_for_text(Request { query, ..Request::new(Method::Get, &bucket) })?;
            let page = ListObjectsV2::parse_response(&page)
                .map_err(|_| unreachable(format!("{} does not answer as S3 does", self.origin())))?;
            for object in page.contents.into_iter().filter(|object| !object.key.ends_with('/')) {
                let (folder, name) = object.key.rsplit_once('/').unwrap_or(("", &object.key));
                folders.insert(folder.into());
                if visitor.wants(name) && visitor.wants_file(folder, name) {
                    let modified = object.last_modified.and_then(|time| time.parse().ok()).unwrap_or_default();
                    visitor
                        .file(object.key, stat(&object.etag.unwrap_or_default(), object.size.unwrap_or(0), modified));
                }
            }
            token = page.next_continuation_token;
            match token {
                Some(_) if visitor.has_had_enough() => return Ok(()),
                Some(_) => {}
                None => break,
            }
        }
        folders.into_iter().for_each(|folder| visitor.folder(folder, "-".into()));
        Ok(())
    }

    fn stat(&self, path: &Path) -> io::Result<Stat> {
        let path = text(path);
        if path.split_once('/').is_none_or(|(bucket, key)| bucket.is_empty() || key.is_empty()) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "the bucket or the key is empty"));
        }
        let reply = self.client.send(Request::new(Method::Head, &path))?;
        let header = |name| reply.header(name).unwrap_or_default();
        let modified = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header("last-modified"));
        let size = header("content-length").parse().map_err(|_| unreachable("S3 did not tell the object's size"))?;
        Ok(stat(header("etag"), size, modified.unwrap_or_default()))
    }

    fn describe(&self, path: &Path, stat: &Stat, flowfile: &mut FlowFile) {
        let path = text(path);
        let (bucket, key) = path.split_once('/').unwrap_or_default();
        flowfile.set("filename", key);
        flowfile.set("s3.bucket", bucket);
        flowfile.set("s3.etag", etag_in(&stat.version));
        flowfile.set("s3.length", stat.size.to_string());
        flowfile.set("s3.lastModified", stat.modified_at.to_string());
    }

    fn open(&self, path: &Path, range: Range<u64>) -> io::Result<Box<dyn Read>> {
        if range.is_empty() {
            return Ok(Box::new(io::empty()));
        }
        let headers = vec![("range".into(), format!("bytes={}-{}", range.start, range.end - 1))];
        let reply = self.client.send(Request { headers, ..Request::new(Method::Get, &text(path)) })?;
        if range.start > 0 && reply.status() != 206 {
            return Err(unreachable(format!("{} does not serve parts of objects", self.origin())));
        }
        Ok(Box::new(reply))
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.client.send(Request::new(Method::Delete, &text(path))).map(drop)
    }

    fn rename(&self, from: &Path, to: &Path, replace: bool) -> io::Result<()> {
        let (stat, mut upload) = (self.stat(from)?, Box::new(Upload::new(self.clone(), text(to), Vec::new(), 0)));
        if !upload.copy(&text(from), &stat.version, 0..stat.size)? {
            return Err(io::Error::other("it changed while it was copied"));
        }
        upload.publish(to, replace).and_then(|()| self.remove(from))
    }

    fn locate_folder(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.into())
    }

    fn create_folder(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }

    fn stage(&self, path: &Path, _: &str, flowfile: Option<&FlowFile>) -> io::Result<Box<dyn Staged>> {
        let invalid = |why: String| io::Error::new(io::ErrorKind::InvalidInput, why);
        if !text(path).contains('/') {
            return Err(invalid("the bucket is empty".into()));
        }
        let mut headers = Vec::new();
        for ((name, value), flowfile) in self.headers.iter().zip(flowfile.into_iter().cycle()) {
            let value = value.evaluate(flowfile).map_err(|error| invalid(format!("{name}: {error}")))?;
            headers.extend(Some((name.clone(), value.trim().to_owned())).filter(|(_, value)| !value.is_empty()));
        }
        Ok(Box::new(Upload::new(self.clone(), text(path), headers, flowfile.map_or(0, FlowFile::size))))
    }

    fn remove_abandoned(&self, _: &Path) {}

    fn choices(&self) -> io::Result<Vec<String>> {
        Ok(elements(&self.client.send_for_text(Request::new(Method::Get, ""))?, "Name").collect())
    }

    fn disconnect(&self) {
        self.client.http.disconnect();
    }
}

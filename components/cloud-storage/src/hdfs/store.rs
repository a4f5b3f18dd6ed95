use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use leat_file_store::tree::{self, Entry, text};
use leat_file_store::{
    Attributes, ESCAPED_IN_URI, FileStore, REJECTED, Reach, Staged, Stat, Target, Visitor, is_unreachable,
    temporary_name, unreachable,
};
use leat_sdk::FlowFile;
use reqwest::{Method, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::download::Download;
use super::status::{Listed, Status, Statuses};
use crate::http::{Http, Reply};

/// How a NameNode or a DataNode says that a file has a block that cannot be read.
const LOST_BLOCK: [&str; 3] =
    ["No active nodes contain this block", "Could not obtain block", "Cannot obtain block length"];
/// The exceptions, and the words, with which a cluster refuses every file.
const AWAY: [&str; 6] = [
    "StandbyException",
    "SafeModeException",
    "RetriableException",
    "InvalidToken",
    "SecurityException",
    "find datanode",
];
/// A file is created with this much, and grows by as much with each append.
const PIECE_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub struct Hdfs {
    pub http: Arc<Http>,
    pub namenode: Url,
    /// `user.name` or `delegation`, with its value.
    pub identity: Vec<(&'static str, String)>,
}

impl Hdfs {
    fn url(&self, path: &Path, query: &[(&str, &str)]) -> io::Result<Url> {
        let path = text(path);
        if path.split('/').any(|part| part == "..") {
            return Err(io::Error::new(ErrorKind::InvalidInput, "HDFS has no `..`"));
        }
        let mut url = self.namenode.clone();
        let escaped = percent_encoding::utf8_percent_encode(path.trim_start_matches('/'), ESCAPED_IN_URI);
        url.set_path(&format!("{}/webhdfs/v1/{escaped}", self.namenode.path().trim_end_matches('/')));
        url.query_pairs_mut().extend_pairs(query).extend_pairs(&self.identity);
        Ok(url)
    }

    /// The NameNode hands on to a DataNode whatever carries data. Only that one is sent the body.
    pub fn send(&self, method: Method, path: &Path, query: &[(&str, &str)], body: Option<Bytes>) -> io::Result<Reply> {
        let url = self.url(path, query)?;
        let headers = [("content-type".to_owned(), "application/octet-stream".to_owned())];
        let mut reply = self.http.send(method.clone(), url, &headers, Bytes::new())?;
        if reply.status() == 307 {
            let next = reply.header("location").and_then(|location| Url::parse(location).ok());
            let next = next.filter(|next| next.scheme() == "https" || next.scheme() == self.namenode.scheme());
            let next = next.ok_or_else(|| unreachable("The NameNode points to a DataNode without TLS, or to none"))?;
            reply = self.http.send(method, next, &headers, body.unwrap_or_default())?;
        } else if body.is_some() && reply.status().is_success() {
            return Err(unreachable("The NameNode named no DataNode to write to"));
        }
        if reply.status().is_success() { Ok(reply) } else { Err(self.refusal(reply)) }
    }

    /// Asks where a file would be written, and does not go there.
    pub fn find_datanode(&self, path: &Path) -> io::Result<()> {
        let reply = self.http.send(Method::PUT, self.url(path, &[("op", "CREATE")])?, &[], Bytes::new())?;
        if reply.status() == 307 { Ok(()) } else { Err(self.refusal(reply)) }
    }

    fn ask(&self, method: Method, path: &Path, query: &[(&str, &str)]) -> io::Result<Value> {
        let text = self.send(method, path, query, None)?.text()?;
        if text.is_empty() { Ok(Value::Null) } else { serde_json::from_str(&text).map_err(|error| self.foreign(error)) }
    }

    /// Read as it comes, since a large folder makes a large answer.
    fn get<T: DeserializeOwned>(&self, path: &Path, operation: &str) -> io::Result<T> {
        let reply = self.send(Method::GET, path, &[("op", operation)], None)?;
        serde_json::from_reader(BufReader::new(reply)).map_err(|error| self.foreign(error))
    }

    fn foreign(&self, error: serde_json::Error) -> io::Error {
        if error.is_io() {
            return error.into();
        }
        unreachable(format!("{} does not answer as WebHDFS does", self.namenode.authority()))
    }

    fn refusal(&self, reply: Reply) -> io::Error {
        let status = reply.status();
        let host = self.namenode.authority();
        let error: Value = reply.text().ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let field =
            |name: &str| error["RemoteException"][name].as_str().and_then(|text| text.lines().next()).unwrap_or("");
        let kind = match field("exception") {
            "FileNotFoundException" => ErrorKind::NotFound,
            "FileAlreadyExistsException" => ErrorKind::AlreadyExists,
            "AccessControlException" => ErrorKind::PermissionDenied,
            "ParentNotDirectoryException" => ErrorKind::NotADirectory,
            "InvalidPathException" | "PathComponentTooLongException" => ErrorKind::InvalidInput,
            _ if LOST_BLOCK.iter().any(|words| field("message").contains(words)) => ErrorKind::UnexpectedEof,
            _ if field("message").ends_with("must both be directories") => ErrorKind::IsADirectory,
            // A DataNode passes the NameNode's refusal on without its type.
            _ if field("message").starts_with("Invalid path name") => ErrorKind::InvalidInput,
            _ if status == 401 => {
                return unreachable(format!("{host} refused the user or the token. {}", field("message")).trim());
            }
            exception => {
                let cause = format!("{host} answered {status}. {}", field("message"));
                let is_away =
                    exception.is_empty() || AWAY.iter().any(|words| cause.contains(words) || exception == *words);
                let kind = if is_away { ErrorKind::NotConnected } else { REJECTED };
                return io::Error::new(kind, cause.trim().trim_end_matches('.'));
            }
        };
        io::Error::new(kind, field("message"))
    }

    fn status(&self, path: &Path) -> io::Result<Option<Stat>> {
        Ok(self.get::<Statuses<Status>>(path, "GETFILESTATUS")?.file_status.stat())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let statuses = self.get::<Listed>(folder, "LISTSTATUS")?.file_statuses.file_status;
        Ok(statuses.into_iter().filter_map(Status::into_entry).collect())
    }

    fn describe_url(&self, path: &Path, flowfile: &mut FlowFile) {
        let scheme = if self.namenode.scheme() == "https" { "s" } else { "" };
        flowfile.set("hadoop.file.url", format!("{scheme}{}{}", self.origin(), from_root(path)));
    }
}

fn from_root(path: &Path) -> String {
    format!("/{}", text(path).trim_start_matches('/'))
}

impl FileStore for Hdfs {
    fn origin(&self) -> String {
        format!("webhdfs://{}", self.namenode.authority())
    }

    fn walk(&self, root: &Path, reach: Reach, visitor: &mut dyn Visitor) -> io::Result<()> {
        tree::walk(root, reach, visitor, |folder| self.list(folder))
    }

    fn stat(&self, path: &Path) -> io::Result<Stat> {
        self.status(path)?.ok_or_else(|| io::Error::other("it is not a plain file"))
    }

    fn describe(&self, path: &Path, stat: &Stat, flowfile: &mut FlowFile) {
        tree::set_name(path, flowfile);
        flowfile.set("hdfs.length", stat.size.to_string());
        flowfile.set("hdfs.lastModified", stat.modified_at.to_string());
        tree::set_all(&stat.attributes, flowfile);
    }

    fn describe_fetched(&self, path: &Path, _: &Stat, flowfile: &mut FlowFile) {
        self.describe_url(path, flowfile);
    }

    fn describe_unfetched(&self, _: &Path, _: &str, error: &io::Error, flowfile: &mut FlowFile) {
        flowfile.set("hdfs.failure.reason", error.to_string());
    }

    fn describe_stored(&self, target: &Target, flowfile: &mut FlowFile) {
        self.describe_url(&target.path, flowfile);
        flowfile.set("filename", target.path.file_name().unwrap_or_default().to_string_lossy());
        flowfile.set("absolute.hdfs.path", from_root(&target.folder));
        flowfile.set("target.dir.created", target.is_in_new_folder.to_string());
    }

    fn open(&self, path: &Path, range: Range<u64>) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(Download::open(self, path, range)?))
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.ask(Method::DELETE, path, &[("op", "DELETE")]).map(drop)
    }

    fn rename(&self, from: &Path, to: &Path, replace: bool) -> io::Result<()> {
        // With options, a rename says why it fails, and never moves the file into a folder of that name.
        let to = from_root(to);
        let options = if replace { "OVERWRITE" } else { "NONE" };
        match self.ask(Method::PUT, from, &[("op", "RENAME"), ("destination", &to), ("renameoptions", options)])? {
            // HttpFS knows no options.
            reply if reply["boolean"] == false && replace => Err(io::Error::other("this server cannot replace a file")),
            reply if reply["boolean"] == false => Err(ErrorKind::AlreadyExists.into()),
            _ => Ok(()),
        }
    }

    fn locate_folder(&self, path: &Path) -> io::Result<PathBuf> {
        self.status(path)?.map_or(Ok(path.into()), |_| Err(ErrorKind::NotADirectory.into()))
    }

    fn create_folder(&self, path: &Path) -> io::Result<()> {
        self.ask(Method::PUT, path, &[("op", "MKDIRS")]).map(drop)
    }

    fn stage(&self, path: &Path, id: &str, _: Option<&FlowFile>) -> io::Result<Box<dyn Staged>> {
        // A request that was given up may still reach its DataNode, and must not meet the next attempt's file.
        let attempt = jiff::Timestamp::now().as_nanosecond();
        let temporary = path.with_file_name(temporary_name(&format!("{id}-{attempt:x}")));
        Ok(Box::new(Upload { store: self.clone(), temporary, is_created: false, size: 0, buffer: Vec::new() }))
    }

    fn remove_abandoned(&self, folder: &Path) {
        tree::remove_abandoned(self, folder, self.list(folder));
    }

    fn disconnect(&self) {
        self.http.disconnect();
    }
}

struct Upload {
    store: Hdfs,
    temporary: PathBuf,
    /// Whether there is a temporary file that can be reached.
    is_created: bool,
    size: u64,
    buffer: Vec<u8>,
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() >= PIECE_BYTES {
            self.flush()?;
        }
        self.buffer.extend_from_slice(bytes);
        self.size += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let store = &self.store;
        let body = Some(std::mem::take(&mut self.buffer).into());
        let sent = match self.is_created {
            true => store.send(Method::POST, &self.temporary, &[("op", "APPEND")], body),
            false => store.send(Method::PUT, &self.temporary, &[("op", "CREATE"), ("overwrite", "true")], body),
        };
        self.is_created = !sent.as_ref().is_err_and(is_unreachable);
        sent.map(drop)
    }
}

impl Staged for Upload {
    fn finish(&mut self, _: Option<jiff::Timestamp>, _: Option<u32>) -> io::Result<()> {
        self.flush()?;
        // A DataNode's answer is no proof that it could close the file.
        let stored = self.store.stat(&self.temporary)?.size;
        if stored != self.size {
            return Err(unreachable(format!("HDFS stored only {stored} of {} bytes", self.size)));
        }
        Ok(())
    }

    fn publish(mut self: Box<Self>, path: &Path, replace: bool) -> io::Result<Attributes> {
        let renamed = self.store.rename(&self.temporary, path, replace);
        self.is_created = renamed.as_ref().is_err_and(|error| !is_unreachable(error));
        renamed.map(|()| Attributes::new())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if self.is_created {
            let _ = self.store.remove(&self.temporary);
        }
    }
}

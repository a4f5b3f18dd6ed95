//! Reading a file, and telling a file whose blocks are lost from a cluster that is away.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use leat_file_store::FileStore;
use reqwest::Method;

use super::store::Hdfs;
use crate::http::Reply;

pub struct Download {
    store: Hdfs,
    path: PathBuf,
    left: Range<u64>,
    reply: Reply,
}

impl Download {
    pub fn open(store: &Hdfs, path: &Path, range: Range<u64>) -> io::Result<Self> {
        Ok(Self { reply: request(store, path, &range)?, store: store.clone(), path: path.into(), left: range })
    }

    /// A DataNode answers 200 before it looks for a block, and hangs up if it finds none. So one that answers
    /// again, and hangs up in the same place, is well, and the file is not.
    fn resume(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reply = request(&self.store, &self.path, &self.left)?;
        match self.reply.read(buffer) {
            Err(_) if self.reply.has_broken_off() => Err(lost_block(self.left.start)),
            read => read,
        }
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match self.reply.read(buffer) {
            Err(_) if self.reply.has_broken_off() => self.resume(buffer)?,
            read => read?,
        };
        self.left.start = self.left.end.min(self.left.start + count as u64);
        Ok(count)
    }
}

fn request(store: &Hdfs, path: &Path, range: &Range<u64>) -> io::Result<Reply> {
    let offset = range.start.to_string();
    let length = (range.end - range.start).to_string();
    match store.send(Method::GET, path, &[("op", "OPEN"), ("offset", &offset), ("length", &length)], None) {
        // A range past the end is refused as any other fault is.
        Err(_) if range.start > 0 && store.stat(path).is_ok_and(|stat| stat.size < range.end) => {
            Err(ErrorKind::InvalidData.into())
        }
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
            // With no DataNode left, every file seems to have lost its blocks.
            store.find_datanode(path).and(Err(lost_block(range.start)))
        }
        reply => reply,
    }
}

fn lost_block(offset: u64) -> io::Error {
    io::Error::other(format!("HDFS has no readable copy of its block at byte {offset}. Check it with `hdfs fsck`"))
}

//! Reading and writing with many requests in flight, so that a distant server is not waited for at each.

use std::io::{self, Cursor, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::try_join_all;
use leat_file_store::tree::text;
use leat_file_store::{Attributes, FileStore, Staged, is_unreachable};
use russh_sftp::client::error::Error as SftpError;
use russh_sftp::protocol::{FileAttributes, OpenFlags, StatusCode};

use crate::session::{Server, Session};
use crate::store::Sftp;

/// What every server takes in one request.
const REQUEST_BYTES: usize = 32 << 10;
const WINDOW_BYTES: usize = 32 * REQUEST_BYTES;

struct OpenFile {
    server: Arc<Server>,
    session: Arc<Session>,
    /// `None` once it is closed, or its connection is lost.
    handle: Option<String>,
}

impl OpenFile {
    fn open(server: Arc<Server>, path: String, flags: OpenFlags) -> io::Result<Self> {
        let session = server.session()?;
        let handle = server.run(session.sftp.open(path, flags, FileAttributes::empty()))?.handle;
        Ok(Self { server, session, handle: Some(handle) })
    }

    fn run<T>(&mut self, requests: impl AsyncFnOnce(&Session, &str) -> Result<T, SftpError>) -> io::Result<T> {
        let handle = self.handle.as_deref().ok_or(io::ErrorKind::NotConnected)?;
        let outcome = self.server.run(requests(&self.session, handle));
        self.handle.take_if(|_| outcome.as_ref().is_err_and(is_unreachable));
        outcome
    }

    fn close(&mut self) -> io::Result<()> {
        let closed = self.run(async |session, handle| session.sftp.close(handle).await);
        self.handle = None;
        closed.map(drop)
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        let _ = self.close();
    }
}

pub struct Download {
    file: OpenFile,
    left: Range<u64>,
    window: Cursor<Vec<u8>>,
}

impl Download {
    pub fn open(server: Arc<Server>, path: String, range: Range<u64>) -> io::Result<Self> {
        Ok(Self { file: OpenFile::open(server, path, OpenFlags::READ)?, left: range, window: Cursor::default() })
    }

    fn fill(&mut self) -> io::Result<()> {
        let Range { start, end } = self.left;
        let pieces = self.file.run(async |session, handle| {
            let read = async |offset: u64| match session
                .sftp
                .read(handle, offset, (end - offset).min(REQUEST_BYTES as u64) as u32)
                .await
            {
                Err(SftpError::Status(status)) if status.status_code == StatusCode::Eof => Ok(Vec::new()),
                piece => piece.map(|piece| piece.data),
            };
            try_join_all((start..end.min(start + WINDOW_BYTES as u64)).step_by(REQUEST_BYTES).map(read)).await
        })?;
        // After a short piece, those that follow it would leave a hole.
        let whole =
            pieces.iter().position(|piece| piece.len() != REQUEST_BYTES).map_or(pieces.len(), |short| short + 1);
        self.window = Cursor::new(pieces[..whole].concat());
        self.left.start += self.window.get_ref().len() as u64;
        Ok(())
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.window.position() == self.window.get_ref().len() as u64 && !self.left.is_empty() {
            self.fill()?;
        }
        self.window.read(buffer)
    }
}

pub struct Upload {
    store: Sftp,
    file: OpenFile,
    /// `None` once it has its real name, or cannot be reached.
    temporary: Option<PathBuf>,
    written: u64,
    buffer: Vec<u8>,
}

impl Upload {
    pub fn create(store: Sftp, temporary: PathBuf) -> io::Result<Self> {
        let flags = OpenFlags::WRITE | OpenFlags::CREATE | OpenFlags::TRUNCATE;
        let file = OpenFile::open(store.0.clone(), text(&temporary), flags)?;
        Ok(Self { store, file, temporary: Some(temporary), written: 0, buffer: Vec::new() })
    }

    fn run(&mut self, requests: impl AsyncFnOnce(&Session, &str) -> Result<(), SftpError>) -> io::Result<()> {
        let outcome = self.file.run(requests);
        // The next try writes over it.
        self.temporary.take_if(|_| outcome.as_ref().is_err_and(is_unreachable));
        outcome
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= WINDOW_BYTES {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let buffer = std::mem::take(&mut self.buffer);
        let start = self.written;
        self.written += buffer.len() as u64;
        self.run(async |session, handle| {
            let pieces = buffer.chunks(REQUEST_BYTES).zip((start..).step_by(REQUEST_BYTES));
            try_join_all(pieces.map(|(piece, offset)| session.sftp.write(handle, offset, piece.into()))).await.map(drop)
        })
    }
}

impl Staged for Upload {
    fn finish(&mut self, modified: Option<jiff::Timestamp>, permissions: Option<u32>) -> io::Result<()> {
        self.flush()?;
        let mtime = modified.and_then(|time| time.as_second().try_into().ok());
        self.run(async |session, handle| {
            if mtime.is_some() || permissions.is_some() {
                session
                    .sftp
                    .fsetstat(handle, FileAttributes { mtime, atime: mtime, permissions, ..FileAttributes::empty() })
                    .await?;
            }
            if session.can_sync { session.sftp.fsync(handle).await.map(drop) } else { Ok(()) }
        })?;
        self.file.close()
    }

    fn publish(mut self: Box<Self>, path: &Path, replace: bool) -> io::Result<Attributes> {
        let renamed = self.store.rename(self.temporary.as_ref().ok_or(io::ErrorKind::NotConnected)?, path, replace);
        self.temporary.take_if(|_| renamed.as_ref().err().is_none_or(is_unreachable));
        renamed.map(|()| Attributes::new())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        let is_connected = self.file.handle.is_none() || !self.file.close().is_err_and(|error| is_unreachable(&error));
        if let Some(temporary) = self.temporary.take().filter(|_| is_connected) {
            let _ = self.store.remove(&temporary);
        }
    }
}

//! Turns what a file has gained into FlowFiles of whole lines.

use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use leat_component_utils::Charset;
use leat_expr::Regex;
use leat_file_store::FileStore;
use leat_sdk::{Level, Transaction};

use super::cursor::{Cursor, MAX_UNFINISHED_BYTES};
use super::cut::{Unit, whole_lines};
use super::header::{Header, Headers};
use super::selection::{split_folder, stem};
use super::survey::Tracked;
use crate::table::is_table_name;

pub const ORIGINAL_PATH: &str = "tailfile.original.path";
const CHUNK_BYTES: usize = 8 << 20;
const CHUNKS_PER_TURN: usize = 4;
/// More, since each turn has to decompress its way back to where the last one stopped.
const COMPRESSED_CHUNKS_PER_TURN: usize = 32;
/// Fewer zero bytes than this may be a character.
const MIN_HOLE_BYTES: usize = 4;
/// Whole lines wait for the end of their stack trace or their row for no more than this many idle times.
const MAX_HOLD_IDLE_TIMES: u32 = 12;

/// From the least to the most urgent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Left {
    Nothing,
    /// Bytes that the idle time does not release, such as half a stack trace.
    Held,
    UnfinishedLine,
    More,
}

pub struct Follower<'a> {
    pub store: &'a dyn FileStore,
    pub base: &'a Path,
    pub line_start: Option<&'a Regex>,
    pub charset: Charset,
    pub idle_time: Duration,
    pub headers: &'a mut Headers,
}

impl Follower<'_> {
    /// With `is_idle`, the last line needs no end. After an error the cursor still agrees with what was sent.
    pub fn read_on(&mut self, tracked: &mut Tracked, is_idle: bool, tx: &mut Transaction) -> io::Result<Left> {
        let Tracked { file, cursor, length } = tracked;
        let mut reader = file.read_from(cursor.offset)?.take(*length - cursor.offset);
        let mut buffer = Vec::new();
        let is_closed = file.is_rotated() || file.codec().is_some();
        for _ in 0..if file.codec().is_some() { COMPRESSED_CHUNKS_PER_TURN } else { CHUNKS_PER_TURN } {
            if tx.room() == 0 || tx.is_stopping() {
                break;
            }
            reader.by_ref().take((CHUNK_BYTES - buffer.len()) as u64).read_to_end(&mut buffer)?;
            let mut seen = cursor.clone();
            seen.advance(&buffer);
            let header = self.headers.of_file(file, &seen.head)?;
            // Had the file been truncated and written again meanwhile, these would be the wrong bytes.
            if file.codec().is_none() && !(cursor.fits(file)? && seen.fits(file)?) {
                break;
            }
            let is_at_end = buffer.len() < CHUNK_BYTES || seen.offset == *length;
            let (charset, _) = self.charset.or_marked(&seen.head);
            skip_to_text(cursor, &mut buffer, charset);
            let cut = self.unit(&file.log).cut(&buffer, charset, is_at_end);
            let is_overdue = self.line_start.is_none() && cut.whole == 0 && self.has_held_too_long(cursor, tx.now());
            let is_held = cut.awaits_trace && !is_overdue;
            let count = match cut.whole {
                _ if is_at_end && is_idle && is_closed => buffer.len(),
                _ if is_at_end && is_idle && !is_held => charset.whole_units(&buffer),
                0 if buffer.len() == CHUNK_BYTES => {
                    let warning =
                        format!("{} has a line or message of more than 8 MB, which is sent in parts.", file.name);
                    tx.bulletin(Level::Warning, warning);
                    Some(whole_lines(&buffer, charset))
                        .filter(|count| *count > 0)
                        .unwrap_or(charset.whole_units(&buffer))
                }
                0 if is_overdue => whole_lines(&buffer, charset),
                count => count,
            };
            self.send(cursor, &header, &buffer[..count], tx)?;
            buffer.drain(..count);
            if is_at_end {
                let has_whole_lines = whole_lines(&buffer, charset) > 0;
                cursor.held_since = has_whole_lines.then(|| cursor.held_since.unwrap_or(tx.now()));
                let left = match buffer.len() {
                    0 => Left::Nothing,
                    _ if !is_closed && (is_held || is_idle) => Left::Held,
                    _ => Left::UnfinishedLine,
                };
                cursor.unfinished = if buffer.len() <= MAX_UNFINISHED_BYTES { buffer } else { Vec::new() };
                return Ok(left);
            }
        }
        Ok(Left::More)
    }

    /// Sends what was kept back of a file that has been truncated or deleted.
    pub fn send_unfinished(&self, cursor: &mut Cursor, tx: &mut Transaction) -> io::Result<()> {
        if cursor.unfinished.is_empty() {
            return Ok(());
        }
        let header = self.headers.of_cursor(cursor);
        let unfinished = std::mem::take(&mut cursor.unfinished);
        self.send(cursor, &header, &unfinished, tx)
    }

    fn unit(&self, log: &str) -> Unit<'_> {
        match self.line_start {
            Some(pattern) => Unit::Message(pattern),
            None if is_table_name(log) => Unit::Row,
            None => Unit::Line,
        }
    }

    fn has_held_too_long(&self, cursor: &Cursor, now: i64) -> bool {
        let limit = self.idle_time.saturating_mul(MAX_HOLD_IDLE_TIMES);
        // A clock that was set back ends the wait too.
        Duration::from_millis(now.abs_diff(cursor.held_since.unwrap_or(now))) >= limit
    }

    fn send(&self, cursor: &mut Cursor, header: &Header, bytes: &[u8], tx: &mut Transaction) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let end = cursor.offset + bytes.len() as u64;
        // A byte order mark alone is no line.
        if header.has_lines || !header.reaches(end) {
            let name = split_folder(&cursor.log).1;
            let (stem, extension) = name.split_at(stem(name).len());
            let mut writer = tx.writer();
            writer.write_all(header.missing_at(cursor.offset))?;
            writer.write_all(bytes)?;
            let content = writer.finish().map_err(io::Error::other)?;
            let mut flowfile = tx.receive(self.store.uri(&self.base.join(&cursor.name)));
            flowfile.set_content(content);
            flowfile.set("filename", format!("{stem}.{}-{end}{extension}", cursor.offset));
            flowfile.set("mime.type", if header.has_lines && is_table_name(name) { "text/csv" } else { "text/plain" });
            flowfile.set(ORIGINAL_PATH, self.base.join(&cursor.log).to_string_lossy());
            if header.reaches(end) {
                flowfile.set("record.count", "0");
            }
            tx.send(flowfile, "success").map_err(io::Error::other)?;
        }
        cursor.advance(bytes);
        cursor.unfinished.clear();
        cursor.held_since = None;
        Ok(())
    }
}

/// A program that does not append goes on at its old offset after a truncation, and leaves zero bytes before that.
/// And version 0.1.0 could stop in the middle of a UTF-16 line end.
fn skip_to_text(cursor: &mut Cursor, buffer: &mut Vec<u8>, charset: Charset) {
    let unit = charset.unit_bytes() as u64;
    let zeros = buffer.iter().take_while(|byte| **byte == 0).count();
    let is_hole = cursor.is_blank() && (zeros >= MIN_HOLE_BYTES || cursor.offset > 0);
    let hole_end = cursor.offset + if is_hole { zeros as u64 } else { 0 };
    let text_start = (hole_end - hole_end % unit).max(cursor.offset.next_multiple_of(unit));
    let count = buffer.len().min((text_start - cursor.offset) as usize);
    cursor.advance(&buffer[..count]);
    buffer.drain(..count);
}

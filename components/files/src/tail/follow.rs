//! Turns what a file has gained into FlowFiles of whole lines.

use std::io::{self, Read};
use std::path::Path;

use leat_expr::Regex;
use leat_file_store::FileStore;
use leat_sdk::{Level, Transaction};

use super::cursor::Cursor;
use super::selection::{split_folder, stem};
use super::survey::Tracked;

pub const ORIGINAL_PATH: &str = "tailfile.original.path";
const CHUNK_BYTES: usize = 8 << 20;
const CHUNKS_PER_TURN: usize = 4;
/// More, since each turn has to decompress its way back to where the last one stopped.
const COMPRESSED_CHUNKS_PER_TURN: usize = 32;
/// It is in the state, and so written with every commit.
const MAX_UNFINISHED_BYTES: usize = 16 << 10;
/// Fewer zero bytes than this may be a character.
const MIN_HOLE_BYTES: usize = 4;

#[derive(PartialEq, Eq)]
pub enum Left {
    Nothing,
    UnfinishedLine,
    More,
}

pub struct Follower<'a> {
    pub store: &'a dyn FileStore,
    pub base: &'a Path,
    pub line_start: Option<&'a Regex>,
}

impl Follower<'_> {
    /// With `is_over`, the last line needs no end. After an error the cursor still agrees with what was sent.
    pub fn read_on(&self, tracked: &mut Tracked, is_over: bool, tx: &mut Transaction) -> io::Result<Left> {
        let Tracked { file, cursor, length } = tracked;
        let mut reader = file.read_from(cursor.offset)?.take(*length - cursor.offset);
        let mut buffer = Vec::new();
        for _ in 0..if file.codec().is_some() { COMPRESSED_CHUNKS_PER_TURN } else { CHUNKS_PER_TURN } {
            if tx.room() == 0 || tx.is_stopping() {
                break;
            }
            reader.by_ref().take((CHUNK_BYTES - buffer.len()) as u64).read_to_end(&mut buffer)?;
            let mut seen = cursor.clone();
            seen.advance(&buffer);
            // Had the file been truncated and written again meanwhile, these would be the wrong bytes.
            if file.codec().is_none() && !(cursor.fits(file)? && seen.fits(file)?) {
                break;
            }
            let is_at_end = buffer.len() < CHUNK_BYTES || seen.offset == *length;
            skip_hole(cursor, &mut buffer);
            let count = match self.whole_lines(&buffer) {
                _ if is_at_end && is_over => buffer.len(),
                0 if buffer.len() == CHUNK_BYTES => {
                    let warning =
                        format!("{} has a line or message of more than 8 MB, which is sent in parts.", file.name);
                    tx.bulletin(Level::Warning, warning);
                    buffer.len()
                }
                count => count,
            };
            self.send(cursor, &buffer[..count], tx)?;
            buffer.drain(..count);
            if is_at_end {
                let left = if buffer.is_empty() { Left::Nothing } else { Left::UnfinishedLine };
                cursor.unfinished = if buffer.len() <= MAX_UNFINISHED_BYTES { buffer } else { Vec::new() };
                return Ok(left);
            }
        }
        Ok(Left::More)
    }

    pub fn send(&self, cursor: &mut Cursor, bytes: &[u8], tx: &mut Transaction) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let name = split_folder(&cursor.log).1;
        let (stem, extension) = name.split_at(stem(name).len());
        let mut flowfile = tx.receive(self.store.uri(&self.base.join(&cursor.name)));
        flowfile.set_content(tx.write_all(bytes).map_err(io::Error::other)?);
        flowfile.set("filename", format!("{stem}.{}-{}{extension}", cursor.offset, cursor.offset + bytes.len() as u64));
        flowfile.set("mime.type", "text/plain");
        flowfile.set(ORIGINAL_PATH, self.base.join(&cursor.log).to_string_lossy());
        tx.send(flowfile, "success").map_err(io::Error::other)?;
        cursor.advance(bytes);
        cursor.unfinished.clear();
        Ok(())
    }

    /// How many of these bytes are complete lines, or complete messages.
    fn whole_lines(&self, bytes: &[u8]) -> usize {
        let mut starts = memchr::memrchr_iter(b'\n', bytes).map(|at| at + 1);
        let mut end = starts.next().unwrap_or(0);
        let Some(pattern) = self.line_start else { return end };
        for start in starts {
            if pattern
                .find(&String::from_utf8_lossy(&bytes[start..end]))
                .is_ok_and(|found| found.is_some_and(|found| found.start == 0))
            {
                return start;
            }
            end = start;
        }
        0
    }
}

/// A program that does not append goes on at its old offset after a truncation, and leaves zero bytes before that.
fn skip_hole(cursor: &mut Cursor, buffer: &mut Vec<u8>) {
    let zeros = buffer.iter().take_while(|byte| **byte == 0).count();
    if cursor.is_blank() && (zeros >= MIN_HOLE_BYTES || cursor.offset > 0) {
        cursor.advance(&buffer[..zeros]);
        buffer.drain(..zeros);
    }
}

//! Content as one JSON document or as one a line, on its way to a worker and inside it.

use std::io::{BufRead, Read};

use encoding_rs::{DecoderResult, Encoding};
use leat_sdk::{Error, FlowFile, Result, Transaction};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::{self, SizeLimit};

/// Lines go to a worker about this many bytes at a time.
const CHUNK_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Layout {
    Whole,
    /// Whole lines, and the number of the first.
    Lines(usize),
}

impl Layout {
    /// In a worker: calls `visit` with each document and its line's number. Each has the whole time limit.
    pub fn for_each(self, bytes: &[u8], mut visit: impl FnMut(Option<usize>, Value) -> Result<()>) -> Result<()> {
        let mut read = |number, bytes| {
            let document = json::parse(&json::text(bytes)?)?;
            leat_worker::start_clock();
            visit(number, document)
        };
        let Layout::Lines(first) = self else { return read(None, bytes) };
        for (number, line) in (first..).zip(bytes.split(|byte| *byte == b'\n')) {
            if !line.trim_ascii().is_empty() {
                read(Some(number), line.trim_ascii_end())
                    .map_err(|reason| Error::data(format!("Line {number}: {reason}")))?;
            }
        }
        Ok(())
    }
}

/// Calls `visit` with whole lines in UTF-8, holding few at a time.
pub fn for_each_chunk(
    flowfile: &FlowFile,
    tx: &Transaction,
    limit: SizeLimit,
    mut visit: impl FnMut(Layout, &[u8]) -> Result<()>,
) -> Result<()> {
    let mut mark = Vec::new();
    tx.read(flowfile).take(3).read_to_end(&mut mark)?;
    let encoding = Encoding::for_bom(&mark).map_or(encoding_rs::UTF_8, |(encoding, _)| encoding);
    let mut decoder = encoding.new_decoder_with_bom_removal();
    let mut content = tx.read(flowfile);
    let mut decoded = vec![0; CHUNK_BYTES.min(2 * flowfile.size() as usize + 4)];
    // What has not been visited, the number of its first line, and how much of it is known to hold no line end.
    let mut pending = Vec::new();
    let mut first = 1;
    let mut searched = 0;
    loop {
        let piece = content.fill_buf()?;
        let is_last = piece.is_empty();
        let (outcome, read, written) = decoder.decode_to_utf8_without_replacement(piece, &mut decoded, is_last);
        content.consume(read);
        pending.extend_from_slice(&decoded[..written]);
        if let DecoderResult::Malformed(..) = outcome {
            let number = first + line_ends(&pending);
            let name = encoding.name();
            return Err(Error::data(format!("Line {number}: The content is not {name} text. Save it as UTF-8.")));
        }
        let whole = match pending[searched..].iter().rposition(|byte| *byte == b'\n') {
            _ if is_last => pending.len(),
            Some(at) => searched + at + 1,
            None => 0,
        };
        if whole > 0 {
            let lines = &pending[..whole];
            let mut lengths = lines.split_inclusive(|byte| *byte == b'\n').map(|line| line.len() as u64);
            if let Some(long) = lengths.position(|length| length > limit.0.0) {
                return Err(limit.exceeded(&format!("Line {}", first + long)));
            }
            visit(Layout::Lines(first), lines)?;
            first += line_ends(lines);
            pending.drain(..whole);
        }
        searched = pending.len();
        if searched as u64 > limit.0.0 {
            return Err(limit.exceeded(&format!("Line {first}")));
        }
        if is_last {
            return Ok(());
        }
    }
}

fn line_ends(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte == b'\n').count()
}

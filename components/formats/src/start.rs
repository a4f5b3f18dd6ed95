//! The start of some content, from which its format is told.

use std::io::{self, Read, Seek};

use leat_record::{Charset, Input};

const START_BYTES: u64 = 64 << 10;

/// Leaves `input` at its start.
pub fn start_bytes(input: &mut Box<dyn Input>) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    input.by_ref().take(START_BYTES).read_to_end(&mut start)?;
    input.rewind()?;
    Ok(start)
}

/// A byte order mark overrides `encoding`.
pub fn start_text(start: &[u8], encoding: Charset) -> String {
    let (encoding, mark) = encoding.or_marked(start);
    encoding.decode_lossy(&start[mark..])
}

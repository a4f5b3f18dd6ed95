use std::io::{self, BufRead, Write};

/// Unlike `io::copy`, it writes from the reader's own buffer: in large pieces, and with no buffer to
/// set up for each of many small FlowFiles.
pub fn copy(mut from: impl BufRead, to: &mut (impl Write + ?Sized)) -> io::Result<()> {
    loop {
        let piece = from.fill_buf()?;
        if piece.is_empty() {
            return Ok(());
        }
        to.write_all(piece)?;
        let written = piece.len();
        from.consume(written);
    }
}

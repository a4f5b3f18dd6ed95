//! Content as text, in a window that moves over it.

use std::cell::Cell;
use std::io::{self, BufRead, Read, Write};

use leat_record::limits::{self, MAX_RECORD_BYTES};
use leat_record::{Charset, Error, InvalidBytes, Output, Position, Result, TextDecoder};

/// About how much text one core works on at a time. It and its columns stay in the cache.
pub const PIECE_BYTES: usize = 256 << 10;
const READ_BYTES: usize = 64 << 10;
const FLUSH_BYTES: usize = 32 << 10;

/// Holds the text from the start of the current record, and no more of it than one record may be.
pub struct TextInput<R> {
    input: R,
    decoder: TextDecoder,
    undecoded: Vec<u8>,
    window: String,
    record_start: usize,
    cursor: usize,
    /// Line feeds and carriage returns before a place in the window that is not past `record_start`.
    /// A file ends its lines with either.
    breaks: Cell<(usize, [u64; 2])>,
    state: State,
    size_hint: &'static str,
}

#[derive(PartialEq)]
enum State {
    Open,
    Ended,
    Invalid,
}

impl<R: Read> TextInput<R> {
    /// A byte order mark overrides `encoding`. `size_hint` says what to do about too large a record.
    pub fn new(input: R, encoding: Charset, invalid_bytes: InvalidBytes, size_hint: &'static str) -> Self {
        Self {
            input,
            decoder: TextDecoder::new(encoding, invalid_bytes),
            undecoded: Vec::new(),
            window: String::new(),
            record_start: 0,
            cursor: 0,
            breaks: Cell::default(),
            state: State::Open,
            size_hint,
        }
    }

    /// The text from the cursor on, as far as it has been read.
    #[inline]
    pub fn rest(&self) -> &str {
        &self.window[self.cursor..]
    }

    /// Whether [`Self::rest`] is all that is left.
    pub fn is_last(&self) -> bool {
        self.state == State::Ended
    }

    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        self.cursor += bytes;
    }

    #[inline]
    pub fn start_record(&mut self) {
        self.record_start = self.cursor;
    }

    /// Takes the next `bytes`, and gives the line on which they start.
    pub fn take_piece(&mut self, bytes: usize) -> (String, u64) {
        self.start_record();
        self.breaks.set((self.cursor, self.breaks_before(self.cursor)));
        let piece = (self.rest()[..bytes].to_owned(), self.line_ahead(0));
        self.advance(bytes);
        piece
    }

    /// Reads on, and says whether there was anything new to learn.
    pub fn fill(&mut self) -> Result<bool> {
        match self.state {
            State::Ended => return Ok(false),
            State::Invalid => {
                let message = format!(
                    "the text is not {}; set `character_set` to the one it is in, such as windows-1252, \
                     or `invalid_bytes` to \"replace\"",
                    self.decoder.charset().name()
                );
                return Err(Error::data(message).at(Position::Line(self.line_at(self.window.len()))));
            }
            State::Open => {}
        }
        self.breaks.set((0, self.breaks_before(self.record_start)));
        self.window.drain(..self.record_start);
        self.cursor -= std::mem::take(&mut self.record_start);
        if self.window.len() >= MAX_RECORD_BYTES {
            return Err(limits::too_large(self.size_hint).at(self.position()));
        }
        // Doubling keeps the cost linear for a parser that starts a long record over.
        let wanted = self.window.len().min(MAX_RECORD_BYTES - self.window.len()).max(READ_BYTES);
        let goal = self.window.len() + wanted;
        while self.state == State::Open && self.window.len() < goal {
            self.decode_piece()?;
        }
        Ok(true)
    }

    fn decode_piece(&mut self) -> io::Result<()> {
        self.undecoded.clear();
        let is_last = (&mut self.input).take(READ_BYTES as u64).read_to_end(&mut self.undecoded)? < READ_BYTES;
        if !self.decoder.decode(&self.undecoded, is_last, &mut self.window) {
            self.state = State::Invalid;
        } else if is_last {
            self.state = State::Ended;
        }
        Ok(())
    }

    /// Takes the next line, without its line end.
    pub fn line(&mut self) -> Result<Option<&str>> {
        loop {
            let rest = self.rest();
            let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
            if end + 1 < rest.len() || self.is_last() {
                let start = self.cursor;
                let taken = end + line_end_length(&rest[end..]);
                self.cursor += taken;
                return Ok((taken > 0).then(|| &self.window[start..start + end]));
            }
            self.fill()?;
        }
    }

    /// The line on which the current record starts.
    pub fn position(&self) -> Position {
        self.breaks.set((self.record_start, self.breaks_before(self.record_start)));
        Position::Line(self.line_at(self.record_start))
    }

    /// The line of the text that lies `offset` bytes after the cursor.
    pub fn line_ahead(&self, offset: usize) -> u64 {
        self.line_at(self.cursor + offset)
    }

    fn line_at(&self, offset: usize) -> u64 {
        let [feeds, returns] = self.breaks_before(offset);
        feeds.max(returns) + 1
    }

    fn breaks_before(&self, offset: usize) -> [u64; 2] {
        let (counted, [feeds, returns]) = self.breaks.get();
        let count = |byte| memchr::memchr_iter(byte, &self.window.as_bytes()[counted..offset]).count() as u64;
        [feeds + count(b'\n'), returns + count(b'\r')]
    }
}

/// The length of the line end that `text` starts with, if it is not empty.
#[inline]
pub fn line_end_length(text: &str) -> usize {
    if text.starts_with("\r\n") { 2 } else { text.len().min(1) }
}

impl<R: Read> Read for TextInput<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

/// For parsers from libraries. An error of [`TextInput::fill`] travels inside the I/O error.
impl<R: Read> BufRead for TextInput<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.cursor == self.window.len() && self.fill().map_err(io::Error::other)? {}
        Ok(&self.window.as_bytes()[self.cursor..])
    }

    fn consume(&mut self, bytes: usize) {
        self.advance(bytes);
    }
}

/// What text in this character set starts with.
pub fn byte_order_mark(encoding: Charset) -> &'static str {
    if encoding.unit_bytes() > 1 { "\u{feff}" } else { "" }
}

pub fn encode(text: String, encoding: Charset) -> Result<Vec<u8>> {
    if encoding == Charset::UTF_8 {
        Ok(text.into_bytes())
    } else {
        Ok(encoding.encode(&text).map_err(Error::data)?.into())
    }
}

/// Gathers text, and passes it on in large pieces.
pub struct TextOutput {
    pub text: String,
    output: Output,
    encoding: Charset,
}

impl TextOutput {
    pub fn new(output: Output, encoding: Charset) -> Self {
        Self { text: byte_order_mark(encoding).into(), output, encoding }
    }

    #[inline]
    pub fn end_record(&mut self) -> Result<()> {
        if self.text.len() < FLUSH_BYTES { Ok(()) } else { self.pass_on() }
    }

    pub fn finish(mut self) -> Result<()> {
        self.pass_on()?;
        Ok(self.output.flush()?)
    }

    fn pass_on(&mut self) -> Result<()> {
        Ok(self.output.write_all(&encode(std::mem::take(&mut self.text), self.encoding)?)?)
    }
}

//! Where to end a FlowFile, so that no character, row or message is cut in two.

use leat_component_utils::Charset;
use leat_component_utils::log_lines::{continues, is_stack_trace, is_unfinished_trace};
use leat_expr::Regex;

use super::cursor::MAX_UNFINISHED_BYTES;
use crate::table::Rows;

/// What belongs together in a file.
#[derive(Clone, Copy)]
pub enum Unit<'a> {
    /// A line and its stack trace.
    Line,
    /// A row of CSV, which may have line breaks in quotes.
    Row,
    /// From a line that begins with this pattern to the next.
    Message(&'a Regex),
}

pub struct Cut {
    /// How many bytes are whole units.
    pub whole: usize,
    /// Whether the rest is a stack trace that is known to go on.
    pub awaits_trace: bool,
}

impl Unit<'_> {
    /// `is_at_end` says that the file has no more than these bytes for now.
    pub fn cut(self, bytes: &[u8], charset: Charset, is_at_end: bool) -> Cut {
        let whole = match self {
            Self::Line => return before_trace(bytes, charset, is_at_end),
            Self::Row => whole_rows(bytes, charset),
            Self::Message(pattern) => whole_messages(bytes, charset, pattern),
        };
        Cut { whole, awaits_trace: false }
    }
}

pub fn whole_lines(bytes: &[u8], charset: Charset) -> usize {
    charset.line_ends_backward(bytes).next().unwrap_or(0)
}

fn whole_rows(bytes: &[u8], charset: Charset) -> usize {
    if charset == Charset::UTF_8 && memchr::memchr(b'"', bytes).is_none() {
        return whole_lines(bytes, charset);
    }
    let mut rows = Rows::new(charset);
    let mut whole = 0;
    for (index, unit) in bytes.chunks_exact(charset.unit_bytes()).enumerate() {
        if rows.ends_row(unit) {
            whole = (index + 1) * unit.len();
        }
    }
    whole
}

fn whole_messages(bytes: &[u8], charset: Charset, pattern: &Regex) -> usize {
    let mut starts = charset.line_ends_backward(bytes);
    let mut end = starts.next().unwrap_or(0);
    for start in starts {
        let found = pattern.find(&charset.decode_lossy(&bytes[start..end]));
        if found.is_ok_and(|found| found.is_some_and(|found| found.start == 0)) {
            return start;
        }
        end = start;
    }
    0
}

/// Keeps the last message back if a stack trace has begun in it, or if the file goes on and so one may follow.
fn before_trace(bytes: &[u8], charset: Charset, is_at_end: bool) -> Cut {
    let lines_end = whole_lines(bytes, charset);
    let all_lines = Cut { whole: lines_end, awaits_trace: false };
    let mut lines = lines_backward(bytes, charset).peekable();
    let mut further = Vec::new();
    while let Some((start, line)) = lines.next() {
        let previous = lines.peek().map_or("", |(_, line)| line);
        // A line that has no end yet may still turn out to be part of a trace.
        if start >= lines_end || continues(&line, previous) {
            further.push((start, line));
            continue;
        }
        let has_trace = further.iter().any(|(_, line)| is_stack_trace(line));
        if !has_trace && (is_at_end || start == 0) {
            return all_lines;
        }
        let ended = further.iter().filter(|(start, _)| *start < lines_end).map(|(_, line)| line.as_str());
        return Cut { whole: start, awaits_trace: is_unfinished_trace(ended) };
    }
    all_lines
}

/// With their starts, without blank ones, and no further back than can be kept waiting.
fn lines_backward(bytes: &[u8], charset: Charset) -> impl Iterator<Item = (usize, String)> {
    let mut end = bytes.len();
    let starts = charset.line_ends_backward(bytes).chain([0]);
    starts.take_while(move |start| bytes.len() - start <= MAX_UNFINISHED_BYTES).filter_map(move |start| {
        let line = charset.decode_lossy(&bytes[start..std::mem::replace(&mut end, start)]);
        let line = line.trim_end();
        (!line.is_empty()).then(|| (start, line.to_owned()))
    })
}

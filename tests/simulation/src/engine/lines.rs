//! All input is lines, numbered in the order of their writing. A line's bytes follow from its number.

pub type Line = usize;

const DIGITS: usize = 3;

/// Some are short enough to travel in the log, and the others go into slabs.
pub fn text(line: Line) -> Vec<u8> {
    let mut bytes = format!("{line:0DIGITS$}").into_bytes();
    bytes.resize(DIGITS + line * 37 % 120, b'a' + (line % 26) as u8);
    bytes.push(b'\n');
    bytes
}

/// `None` unless it is one or more intact lines.
pub fn parse(bytes: &[u8]) -> Option<Vec<Line>> {
    let intact = |found: &[u8]| {
        let line = str::from_utf8(found.get(..DIGITS)?).ok()?.parse().ok()?;
        (text(line) == found).then_some(line)
    };
    let lines: Vec<_> = bytes.split_inclusive(|byte| *byte == b'\n').map(intact).collect::<Option<_>>()?;
    (!lines.is_empty()).then_some(lines)
}

//! The header and the rows of a CSV file that is read or written in parts.

use std::io::{self, Read};

use leat_component_utils::Charset;

/// A header must end within this much of the text.
const START_BYTES: u64 = 256 << 10;
const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// How many titles, comments and blank lines may stand above the names of the columns.
const MAX_TITLE_ROWS: usize = 20;

pub fn is_table_name(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, end)| ["csv", "tsv", "psv"].iter().any(|own| end.eq_ignore_ascii_case(own)))
}

/// The first part of a text.
pub struct Start {
    pub bytes: Vec<u8>,
    pub charset: Charset,
    pub mark_len: usize,
}

impl Start {
    /// A byte order mark overrides `charset`.
    pub fn read(text: impl Read, charset: Charset) -> io::Result<Self> {
        let mut bytes = Vec::new();
        text.take(START_BYTES).read_to_end(&mut bytes)?;
        let (charset, mark_len) = charset.or_marked(&bytes);
        Ok(Self { bytes, charset, mark_len })
    }

    /// Where the first `count` lines end, or as many as there are.
    pub fn lines_end(&self, count: usize) -> usize {
        let mut ends: Vec<_> = self.charset.line_ends_backward(&self.bytes).collect();
        ends.reverse();
        ends.into_iter().take(count).next_back().unwrap_or(self.mark_len)
    }

    /// Where the first row ends.
    pub fn row_end(&self) -> usize {
        self.row_ends().next().unwrap_or(self.mark_len)
    }

    /// Where the header ends, with any titles and comments above it. A row that holds numbers or times is no header.
    pub fn header_end(&self) -> usize {
        let mut start = self.mark_len;
        let mut rows = Vec::new();
        for end in self.row_ends().take(MAX_TITLE_ROWS + 2) {
            rows.push((start, end, self.charset.decode_lossy(&self.bytes[start..end])));
            start = end;
        }
        let first = rows.iter().position(|(.., row)| !is_title(row)).unwrap_or(0);
        let Some((start, end, row)) = rows.get(first) else { return self.mark_len };
        let next = rows.get(first + 1).map(|(.., row)| row.as_str());
        if is_header(row, next) { *end } else { *start }
    }

    fn row_ends(&self) -> impl Iterator<Item = usize> {
        let mut rows = Rows::new(self.charset);
        let units = self.bytes.chunks_exact(self.charset.unit_bytes()).skip(self.mark_len / self.charset.unit_bytes());
        let mut end = self.mark_len;
        units.filter_map(move |unit| {
            end += unit.len();
            rows.ends_row(unit).then_some(end)
        })
    }
}

/// A separator in quotes divides nothing.
fn cells(row: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let divides = move |c: char| {
        is_quoted ^= c == '"';
        !is_quoted && SEPARATORS.contains(&c)
    };
    row.split(divides).map(|cell| cell.trim().trim_matches('"'))
}

fn is_title(row: &str) -> bool {
    row.starts_with('#') || row.starts_with("sep=") || (cells(row).nth(1).is_none() && !is_value(row.trim()))
}

fn is_header(row: &str, next: Option<&str>) -> bool {
    let values: Vec<_> = cells(row).filter(|cell| is_value(cell)).collect();
    let is_year = |cell: &&str| cell.parse().is_ok_and(|year: u16| (1900..2100).contains(&year));
    let starts_with_value = |row: &str| cells(row).next().is_some_and(is_value);
    // Columns may be named by years, or by numbers as in `time,1,2,3`.
    let names_numbers = (values.len() > 1 && values.iter().all(is_year))
        || (!starts_with_value(row) && next.is_some_and(starts_with_value));
    !row.contains('\0') && (values.is_empty() || names_numbers)
}

/// A number, a date or a time.
fn is_value(cell: &str) -> bool {
    let is_number = cell.contains(|c: char| c.is_ascii_digit())
        && !cell.starts_with(char::is_alphabetic)
        && cell.chars().all(|c| c.is_ascii_digit() || ".,:-+/ eETZ".contains(c));
    let is_clock = |bytes: &[u8]| matches!(bytes, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']);
    is_number || cell.as_bytes().windows(4).any(is_clock)
}

/// Tells the line feeds that end a row from those in a quoted field.
pub struct Rows {
    charset: Charset,
    is_utf8: bool,
    place: Place,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// A quote opens a field only here, so that `5" disk` opens none.
    FieldStart,
    Plain,
    Quoted,
}

impl Rows {
    pub fn new(charset: Charset) -> Self {
        Self { charset, is_utf8: charset == Charset::UTF_8, place: Place::FieldStart }
    }

    /// Takes the next code unit.
    #[inline]
    pub fn ends_row(&mut self, unit: &[u8]) -> bool {
        let byte = if self.is_utf8 { Some(unit[0]) } else { self.charset.ascii(unit) };
        let was_quoted = self.place == Place::Quoted;
        self.place = match (self.place, byte) {
            (Place::Quoted, Some(b'"')) => Place::FieldStart,
            (Place::Quoted, _) | (Place::FieldStart, Some(b'"')) => Place::Quoted,
            (_, Some(b',' | b';' | b'\t' | b'|' | b'\n')) | (Place::FieldStart, Some(b' ')) => Place::FieldStart,
            _ => Place::Plain,
        };
        byte == Some(b'\n') && !was_quoted
    }
}

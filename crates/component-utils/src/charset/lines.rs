//! Finding line ends without decoding. In UTF-16 and UTF-32, the byte of a line end may be part of another character.

use std::io::{self, BufRead, Read, Seek};

use super::code_page::EBCDIC_LINE_FEEDS;
use super::{Charset, Kind};

impl Charset {
    /// Appends the next line to the empty `line`, with its LF, CR LF or CR. It stops early once `line` is past `limit`.
    pub fn read_line(self, reader: &mut (impl BufRead + Seek), limit: usize, line: &mut Vec<u8>) -> io::Result<()> {
        let unit = self.unit_bytes();
        let [feed, other_feed] = self.line_feeds();
        while line.len() <= limit {
            let piece = reader.fill_buf()?;
            if piece.is_empty() {
                break;
            }
            let found = memchr::memchr3(feed, other_feed, b'\r', piece);
            let count = found.map_or(piece.len(), |at| at + 1);
            line.extend_from_slice(&piece[..count]);
            reader.consume(count);
            if found.is_none() {
                continue;
            }
            if unit > 1 {
                let missing = line.len().next_multiple_of(unit) - line.len();
                if reader.by_ref().take(missing as u64).read_to_end(line)? < missing {
                    break;
                }
            }
            match self.ascii(&line[line.len() - unit..]) {
                Some(b'\n') => break,
                Some(b'\r') => return self.take_line_feed(reader, line),
                _ => {}
            }
        }
        Ok(())
    }

    fn take_line_feed(self, reader: &mut (impl BufRead + Seek), line: &mut Vec<u8>) -> io::Result<()> {
        let unit = self.unit_bytes();
        let end = line.len();
        if reader.fill_buf()?.get(..unit).is_some_and(|next| self.ascii(next) != Some(b'\n')) {
            return Ok(());
        }
        let count = reader.by_ref().take(unit as u64).read_to_end(line)?;
        if self.ascii(&line[end..]) != Some(b'\n') {
            line.truncate(end);
            reader.seek_relative(-(count as i64))?;
        }
        Ok(())
    }

    /// The place after each line feed, from the last to the first. `bytes` must begin with a whole character.
    pub fn line_ends_backward(self, bytes: &[u8]) -> impl Iterator<Item = usize> {
        let unit = self.unit_bytes();
        let [feed, other_feed] = self.line_feeds();
        memchr::memrchr2_iter(feed, other_feed, bytes)
            .map(move |at| at - at % unit + unit)
            .filter(move |end| bytes.get(end - unit..*end).is_some_and(|last| self.ascii(last) == Some(b'\n')))
    }

    /// How many of these bytes can be cut off without cutting a character of UTF-16 or UTF-32 in two.
    pub fn whole_units(self, bytes: &[u8]) -> usize {
        let unit = self.unit_bytes();
        let count = bytes.len() - bytes.len() % unit;
        let is_broken = |length: usize| self.decode(&bytes[count.saturating_sub(length)..count]).is_err();
        let ends_in_half_a_pair = unit == 2 && is_broken(2) && is_broken(4);
        if ends_in_half_a_pair { count - 2 } else { count }
    }

    fn line_feeds(self) -> [u8; 2] {
        match self.0 {
            Kind::CodePage(page) if page.is_ebcdic() => EBCDIC_LINE_FEEDS,
            _ => [b'\n'; 2],
        }
    }
}

//! Tells a table from prose and log lines, any of which a CSV reader would take for one column.

const LINES: usize = 50;
/// More words than this, on average, are not the names or the short values of columns.
const WORDS_PER_CELL: usize = 3;
const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

/// Empty text is a table with no rows. If `is_said_to_be_csv`, only its first line must look like a header.
pub fn is_table(text: &str, is_said_to_be_csv: bool) -> bool {
    let lines: Vec<_> = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).take(LINES).collect();
    let Some((header, rows)) = lines.split_first() else { return true };
    // Titles and notes may stand around the rows.
    if lines.iter().filter(|line| is_separated(line)).count() * 3 > lines.len() {
        return true;
    }
    if is_said_to_be_csv {
        return !ends_sentence(header) && is_terse(header, 2 * WORDS_PER_CELL);
    }
    let is_values = |line: &str| is_terse(line, WORDS_PER_CELL) && !ends_sentence(line);
    let mostly_values = rows.iter().filter(|row| is_values(row)).count() * 2 > rows.len();
    // A log line begins with its time, and a header hardly ever with a digit.
    let is_header = is_values(header) && !header.starts_with(|c: char| c.is_ascii_digit());
    is_header && (mostly_values || is_separated(header))
}

/// Whether it has a separator where prose has none. Prose puts a space after a comma, or three digits.
fn is_separated(line: &str) -> bool {
    let line = line.trim_start();
    line.match_indices(SEPARATORS).any(|(at, mark)| {
        let after = &line[at + 1..];
        let is_thousands = line[..at].ends_with(|c: char| c.is_ascii_digit())
            && after.bytes().take_while(u8::is_ascii_digit).count() == 3
            && after[3..].starts_with(' ');
        match mark {
            "," | ";" => !after.is_empty() && !after.starts_with(' ') && !after.starts_with("\" ") && !is_thousands,
            _ => true,
        }
    })
}

fn is_terse(line: &str, words_per_cell: usize) -> bool {
    word_count(line) <= line.split(SEPARATORS).filter(|cell| !cell.trim().is_empty()).count() * words_per_cell
}

fn ends_sentence(line: &str) -> bool {
    word_count(line) > 2 && line.trim_end().ends_with(['.', '!', '?', '。', '！', '？'])
}

/// Chinese and Japanese have no spaces, and about two characters to a word.
fn word_count(line: &str) -> usize {
    let unspaced = line.chars().filter(|c| ('\u{3040}'..='\u{9fff}').contains(c)).count();
    line.split_whitespace().count().max(unspaced / 2)
}

//! Finds secrets in a text by what stands before them. The text may be cut off at either end.
//!
//! | Form | Example |
//! | --- | --- |
//! | JSON, also within a quoted string | `"access_token": "…"` |
//! | A form, a query or a setting | `client_secret=…` |
//! | A header | `Authorization: …` at the start of a line |
//! | XML | `<password>…</password>` |
//! | A URL | `https://user:…@host` |
//! | A bearer token, or a JSON Web Token | `Bearer …`, `eyJ….….…` |

use std::ops::Range;

use super::SensitiveNames;

const MIN_BEARER_BYTES: usize = 8;

/// In order, and apart from one another.
pub fn secrets_in(text: &[u8], names: &SensitiveNames) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let value = match text[at] {
            b':' if text[at..].starts_with(b"://") => url_password(text, at + 3),
            b':' | b'=' => assigned_value(text, at, names),
            b'>' => element_text(text, at, names),
            b' ' => bearer_token(text, at),
            b'e' => web_token(text, at),
            _ => None,
        };
        match value.filter(|value| !value.is_empty()) {
            Some(value) => {
                at = value.end;
                found.push(value);
            }
            None => at += 1,
        }
    }
    found
}

/// Where the run of such bytes that begins at `start` ends.
fn run_end(text: &[u8], start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    start + text[start..].iter().take_while(|byte| belongs(**byte)).count()
}

/// Where the run of such bytes that ends at `end` begins.
fn run_start(text: &[u8], end: usize, belongs: impl Fn(u8) -> bool) -> usize {
    end - text[..end].iter().rev().take_while(|byte| belongs(**byte)).count()
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'')
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.') || !byte.is_ascii()
}

/// Where the name that ends at `end` begins, if it is a sensitive one.
fn sensitive_name(text: &[u8], end: usize, names: &SensitiveNames) -> Option<usize> {
    let start = run_start(text, end, is_in_name);
    let name = str::from_utf8(&text[start..end]).ok()?;
    (!name.is_empty() && names.contains_field(name)).then_some(start)
}

fn assigned_value(text: &[u8], sign: usize, names: &SensitiveNames) -> Option<Range<usize>> {
    let key_end = run_start(text, sign, is_blank);
    let is_key_quoted = key_end > 0 && is_quote(text[key_end - 1]);
    let name_end = if is_key_quoted { run_start(text, key_end - 1, |byte| byte == b'\\') } else { key_end };
    let name_start = sensitive_name(text, name_end, names)?;

    let start = run_end(text, sign + 1, |byte| is_blank(byte) || (is_key_quoted && byte.is_ascii_whitespace()));
    let opening = run_end(text, start, |byte| byte == b'\\');
    let is_header = text[sign] == b':' && !is_key_quoted;
    // Within a sentence, as in "unexpected token: `,`", a colon gives no value.
    if is_header && !matches!(text[..run_start(text, name_start, is_blank)], [] | [.., b'\n']) {
        return None;
    }
    if is_quote(*text.get(opening)?) {
        return Some(opening + 1..closing_quote(text, opening + 1, &text[start..=opening]));
    }
    let end = match (is_header, is_key_quoted) {
        (true, _) => run_end(text, start, |byte| !matches!(byte, b'\r' | b'\n')),
        (_, true) => run_end(text, start, |byte| byte.is_ascii_digit()),
        _ => run_end(text, start, |byte| !byte.is_ascii_whitespace() && !b"&;,\"'<\\".contains(&byte)),
    };
    Some(start..end)
}

/// `quote` has the backslashes that the opening one had.
fn closing_quote(text: &[u8], start: usize, quote: &[u8]) -> usize {
    let mut at = start;
    while at < text.len() && text[at] != b'\n' && !text[at..].starts_with(quote) {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at.min(text.len())
}

fn element_text(text: &[u8], bracket: usize, names: &SensitiveNames) -> Option<Range<usize>> {
    let name_start = sensitive_name(text, bracket, names)?;
    let tag_start = run_start(text, name_start, |byte| is_in_name(byte) || byte == b':');
    let start = run_end(text, bracket + 1, |byte| byte.is_ascii_whitespace());
    text[..tag_start].ends_with(b"<").then(|| start..run_end(text, start, |byte| byte != b'<'))
}

fn url_password(text: &[u8], start: usize) -> Option<Range<usize>> {
    let authority = &text[start..run_end(text, start, |byte| !byte.is_ascii_whitespace() && !b"/?\"".contains(&byte))];
    let login = &authority[..authority.iter().rposition(|byte| *byte == b'@')?];
    Some(start + login.iter().position(|byte| *byte == b':')? + 1..start + login.len())
}

fn bearer_token(text: &[u8], space: usize) -> Option<Range<usize>> {
    if !text[space.checked_sub("bearer".len())?..space].eq_ignore_ascii_case(b"bearer") {
        return None;
    }
    let token = space + 1..run_end(text, space + 1, |byte| byte.is_ascii_alphanumeric() || b"-._~+/=".contains(&byte));
    // As in "Bearer authentication failed."
    let is_word = text[token.clone()].iter().all(|byte| byte.is_ascii_lowercase() || *byte == b'.');
    (token.len() >= MIN_BEARER_BYTES && !is_word).then_some(token)
}

fn web_token(text: &[u8], start: usize) -> Option<Range<usize>> {
    if !text[start..].starts_with(b"eyJ") || text[..start].last().is_some_and(|byte| is_in_name(*byte)) {
        return None;
    }
    let token = start..run_end(text, start, |byte| byte.is_ascii() && is_in_name(byte));
    (text[token.clone()].iter().filter(|byte| **byte == b'.').count() >= 2).then_some(token)
}

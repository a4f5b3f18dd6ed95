use std::fmt::Write;

use super::entities;

const JSON_ESCAPES: [(char, char); 8] =
    [('"', '"'), ('\\', '\\'), ('/', '/'), ('\u{8}', 'b'), ('\u{c}', 'f'), ('\n', 'n'), ('\r', 'r'), ('\t', 't')];

/// The inside of a JSON string, in ASCII.
pub fn escape_json(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match JSON_ESCAPES.iter().find(|(plain, _)| *plain == c) {
            Some(&(_, letter)) => out.extend(['\\', letter]),
            None if (' '..='~').contains(&c) => out.push(c),
            None => {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    let _ = write!(out, "\\u{unit:04X}");
                }
            }
        }
    }
    out
}

pub fn unescape_json(text: &str) -> Result<String, String> {
    let mut units = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        units.extend(before.encode_utf16());
        rest = after;
        if let Some(code) = after.strip_prefix('u') {
            let unit = code.get(..4).and_then(|digits| u16::from_str_radix(digits, 16).ok());
            units.push(unit.ok_or(r"\u is not followed by four hexadecimal digits")?);
            rest = &code[4..];
        } else if let Some(&(plain, _)) = JSON_ESCAPES.iter().find(|(_, letter)| after.starts_with(*letter)) {
            units.push(plain as u16);
            rest = &after[1..];
        }
    }
    units.extend(rest.encode_utf16());
    String::from_utf16(&units).map_err(|_| r"a \u escape is half of a pair".into())
}

const NEEDS_CSV_QUOTES: [char; 4] = [',', '"', '\r', '\n'];

pub fn escape_csv(text: &str) -> String {
    if text.contains(NEEDS_CSV_QUOTES) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text.into() }
}

pub fn unescape_csv(text: &str) -> String {
    match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if inner.contains(NEEDS_CSV_QUOTES) => inner.replace("\"\"", "\""),
        _ => text.into(),
    }
}

/// A language that writes characters as `&name;`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markup {
    Xml,
    Html3,
    Html4,
}

const BASIC: [(char, &str); 5] = [('&', "amp"), ('<', "lt"), ('>', "gt"), ('"', "quot"), ('\'', "apos")];

impl Markup {
    fn has_name_for(self, c: char) -> bool {
        match self {
            Markup::Xml => c.is_ascii(),
            Markup::Html3 => c != '\'' && c < '\u{100}',
            Markup::Html4 => c != '\'',
        }
    }

    /// For XML, leaves out the control characters that XML 1.0 has no way to write.
    pub fn escape(self, text: &str) -> String {
        let mut out = String::with_capacity(text.len());
        for c in text.chars() {
            let name = match c.is_ascii() {
                true => BASIC.iter().find(|(plain, _)| *plain == c).map(|(_, name)| name),
                false => entities::NAMES.get(&c),
            };
            match (name.filter(|_| self.has_name_for(c)), self, c) {
                (Some(name), ..) => out.extend(["&", name, ";"]),
                (_, _, '\t' | '\n' | '\r' | '\u{85}') => out.push(c),
                (_, Markup::Xml, ..' ' | '\u{FFFE}' | '\u{FFFF}') => {}
                (_, Markup::Xml, '\u{7F}'..='\u{9F}') => _ = write!(out, "&#{};", u32::from(c)),
                _ => out.push(c),
            }
        }
        out
    }

    /// Leaves an unknown name as it is.
    pub fn unescape(self, text: &str) -> String {
        let mut pieces = text.split('&');
        let mut out = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            match piece.split_once(';').and_then(|(name, rest)| Some((self.character(name)?, rest))) {
                Some((c, rest)) => _ = write!(out, "{c}{rest}"),
                None => out.extend(["&", piece]),
            }
        }
        out
    }

    fn character(self, name: &str) -> Option<char> {
        if let Some(code) = name.strip_prefix('#') {
            let (digits, radix) = code.strip_prefix(['x', 'X']).map_or((code, 10), |digits| (digits, 16));
            return char::from_u32(u32::from_str_radix(digits, radix).ok()?);
        }
        let basic = BASIC.iter().find(|(_, known)| *known == name).map(|(c, _)| c);
        basic.or_else(|| entities::CHARACTERS.get(name)).copied().filter(|&c| self.has_name_for(c))
    }
}

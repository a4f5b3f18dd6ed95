//! Java's character classes and escaped characters. `\d`, `\w` and `\s` are ASCII unless `(?U)` is set.

use super::translate::{Dialect, Translator};

const MAX_CLASS_NESTING: usize = 32;

/// Name, members, and members under `(?U)`.
const NAMED: &[(&str, &str, &str)] = &[
    ("Lower", "a-z", r"\p{Lowercase}"),
    ("Upper", "A-Z", r"\p{Uppercase}"),
    ("Alpha", "a-zA-Z", r"\p{Alphabetic}"),
    ("Digit", "0-9", r"\d"),
    ("Alnum", "a-zA-Z0-9", r"\p{Alphabetic}\d"),
    ("Punct", r"\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E", r"\p{P}"),
    ("Graph", r"\x21-\x7E", r"[^\s\p{Cc}\p{Cn}]"),
    ("Print", r"\x20-\x7E", r"[^\p{Cc}\p{Cn}\p{Zl}\p{Zp}]"),
    ("Blank", r"\x20\t", r"\p{Zs}\t"),
    ("Cntrl", r"\x00-\x1F\x7F", r"\p{Cc}"),
    ("XDigit", "0-9a-fA-F", r"\d\p{Hex_Digit}"),
    ("Space", r"\x20\t-\r", r"\s"),
    ("ASCII", r"\x00-\x7F", r"\x00-\x7F"),
];

impl Translator<'_> {
    /// Starts after the `[`.
    pub fn class(&mut self, depth: usize) -> Result<(), String> {
        if depth == MAX_CLASS_NESTING {
            return Err(format!("classes nest more than {MAX_CLASS_NESTING} deep"));
        }
        let open = if self.eat("^") { "[^" } else { "[" };
        self.push(open);
        let mut first = true;
        let mut may_start_range = false;
        let mut in_range = false;
        loop {
            let c = self.next().ok_or("a ] is missing")?;
            let single = match c {
                _ if self.skips(c) => continue,
                ']' if !first => break,
                '[' if self.posix_class() => false,
                '[' => self.class(depth + 1).map(|()| false)?,
                '&' if self.eat("&") => {
                    self.push("&&");
                    false
                }
                '-' if may_start_range && !self.rest.starts_with([']', '[']) => {
                    self.push("-");
                    may_start_range = false;
                    in_range = true;
                    continue;
                }
                '\\' => match self.next().ok_or("a ] is missing")? {
                    'Q' => {
                        for c in self.quoted().chars() {
                            self.literal(c);
                        }
                        false
                    }
                    escaped => self.class_or_character(escaped)?,
                },
                _ => {
                    self.literal(c);
                    true
                }
            };
            first = false;
            may_start_range = single && !in_range;
            in_range = false;
        }
        self.push("]");
        Ok(())
    }

    /// Translates the rest of a `[:alpha:]`, if that is what follows.
    fn posix_class(&mut self) -> bool {
        let mut classes = NAMED.iter().map(|(name, members, _)| (*name, *members)).chain([("Word", "a-zA-Z0-9_")]);
        if self.dialect == Dialect::Grok
            && let Some((_, members)) = classes.find(|(name, _)| self.eat(&format!(":{}:]", name.to_lowercase())))
        {
            self.push(members);
            return true;
        }
        false
    }

    /// Translates what follows a backslash, and returns whether it is a single character.
    pub fn class_or_character(&mut self, escaped: char) -> Result<bool, String> {
        let unicode = self.flags.unicode_classes;
        let members = match escaped.to_ascii_lowercase() {
            'd' => self.property("Digit"),
            's' => self.property("Space"),
            'w' => if unicode { r"\w" } else { "a-zA-Z0-9_" }.into(),
            'h' => r"\t\p{Zs}\x{180E}".into(),
            'v' => r"\n-\r\x{85}\x{2028}\x{2029}".into(),
            'p' if self.eat("{") => {
                let name = self.until('}')?;
                self.property(name)
            }
            'p' => format!(r"\p{{{}}}", self.next().ok_or(r"\p needs the name of a property")?),
            _ => {
                let c = self.character(escaped)?;
                self.literal(c);
                return Ok(true);
            }
        };
        let negation = if escaped.is_ascii_uppercase() { "^" } else { "" };
        self.push(&format!("[{negation}{members}]"));
        Ok(false)
    }

    fn property(&self, name: &str) -> String {
        let bare = name.strip_prefix("Is").unwrap_or(name);
        if let Some((_, ascii, unicode)) = NAMED.iter().find(|(known, ..)| *known == bare) {
            return if self.flags.unicode_classes || bare != name { *unicode } else { *ascii }.into();
        }
        match bare {
            "javaLetterOrDigit" => r"\p{L}\d".into(),
            "javaDigit" => r"\d".into(),
            _ => format!(r"\p{{{}}}", bare.strip_prefix("java").unwrap_or(bare)),
        }
    }

    fn character(&mut self, escaped: char) -> Result<char, String> {
        let code = match escaped {
            't' => Some(9),
            'n' => Some(10),
            'f' => Some(12),
            'r' => Some(13),
            'a' => Some(7),
            'e' => Some(27),
            'c' => self.next().map(|c| u32::from(c) ^ 64),
            '0' => {
                let most = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                let length = self.rest.chars().take(most).take_while(|c| c.is_digit(8)).count();
                self.digits(length, 8)
            }
            'x' if self.eat("{") => u32::from_str_radix(self.until('}')?, 16).ok(),
            'x' => self.digits(2, 16),
            'u' => match self.digits(4, 16) {
                Some(high @ 0xD800..0xDC00) if self.eat(r"\u") => {
                    (self.digits(4, 16)).map(|low| 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF))
                }
                unit => unit,
            },
            _ if escaped.is_ascii_alphanumeric() => {
                return Err(format!(r"\{escaped} is not supported"));
            }
            _ => Some(escaped.into()),
        };
        code.and_then(char::from_u32).ok_or_else(|| format!(r"\{escaped} is not followed by a character's code"))
    }

    fn digits(&mut self, length: usize, radix: u32) -> Option<u32> {
        let (digits, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        u32::from_str_radix(digits, radix).ok()
    }
}

use super::{Captures, Regex, RegexError};

/// A replacement text whose `$1` and `${name}` are known to be groups of its [`Regex`].
#[derive(Clone, Debug)]
pub struct Replacement(Vec<Piece>);

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Group(usize),
}

impl Replacement {
    pub(super) fn new(regex: &Regex, java: &str) -> Result<Replacement, RegexError> {
        let invalid = |cause: String| RegexError::Replacement(cause);
        let mut pieces = Vec::new();
        let mut text = String::new();
        let mut chars = java.chars().peekable();
        while let Some(c) = chars.next() {
            if c == '\\' {
                text.push(chars.next().ok_or_else(|| invalid(r"it ends in a lone \".into()))?);
            } else if c != '$' {
                text.push(c);
            } else {
                let group = match chars.next() {
                    Some('{') => {
                        let name: String = chars.by_ref().take_while(|&c| c != '}').collect();
                        regex.group_index(&name).ok_or_else(|| invalid(format!("no group is named {name}")))?
                    }
                    Some(first @ '0'..='9') => {
                        // Digits count for as long as they name a group, so `$12` can be `$1` and `2`.
                        let mut group = first as usize - '0' as usize;
                        while let Some(digit) = chars.peek().and_then(|c| c.to_digit(10))
                            && group * 10 + digit as usize <= regex.group_count()
                        {
                            group = group * 10 + digit as usize;
                            chars.next();
                        }
                        if group > regex.group_count() {
                            return Err(invalid(format!("the regex has no group {group}")));
                        }
                        group
                    }
                    _ => return Err(invalid("$ must be followed by a group".into())),
                };
                pieces.extend([Piece::Text(std::mem::take(&mut text)), Piece::Group(group)]);
            }
        }
        pieces.push(Piece::Text(text));
        Ok(Replacement(pieces))
    }

    /// The whole text, if it refers to no group.
    pub fn as_literal(&self) -> Option<&str> {
        match self.0.as_slice() {
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The number of bytes that [`Replacement::expand`] would append.
    pub fn expanded_len(&self, captures: &Captures) -> usize {
        self.pieces(captures).map(str::len).sum()
    }

    /// A group that took no part in the match gives nothing.
    pub fn expand(&self, captures: &Captures, out: &mut String) {
        out.extend(self.pieces(captures));
    }

    fn pieces<'a>(&'a self, captures: &'a Captures) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Group(group) => captures.get(*group).unwrap_or_default(),
        })
    }
}

/// Escapes `text` so that as a replacement it stands for itself.
pub fn quote_replacement(text: &str) -> String {
    text.replace('\\', r"\\").replace('$', r"\$")
}

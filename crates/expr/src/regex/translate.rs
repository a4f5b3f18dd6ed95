//! Rewrites Java's syntax into that of the engine, where the two differ in form or in meaning.

use std::fmt::Write;

const LINE_ENDS: &str = r"\n\r\x{85}\x{2028}\x{2029}";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Java,
    /// Also takes what Grok patterns rely on from Ruby: a repeated group name, a `{` that starts no count, `{,3}`
    /// and `[[:alpha:]]`.
    Grok,
}

/// Which branch of which group. A group is known by its place in the pattern.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Branch {
    pub group: usize,
    pub number: usize,
}

pub(super) struct Translation {
    pub pattern: String,
    pub group_count: usize,
    pub names: Vec<(String, usize)>,
    /// For each named group, the branches that it lies in, from the outermost.
    pub branches: Vec<Vec<Branch>>,
    /// Whether the pattern depends on `final_line_end`.
    pub minds_final_line_end: bool,
}

/// Java's anchors treat a line end that closes the text specially, which takes look-around and so
/// the slow engine. With `final_line_end` off they are plain anchors, right for any other text.
pub(super) fn translate(java: &str, dialect: Dialect, final_line_end: bool) -> Result<Translation, String> {
    let mut translator = Translator {
        rest: java,
        dialect,
        final_line_end,
        branches: vec![Branch::default()],
        flags: Flags::default(),
        outer: Vec::new(),
        out: Translation {
            pattern: String::new(),
            group_count: 0,
            names: Vec::new(),
            branches: Vec::new(),
            minds_final_line_end: false,
        },
    };
    match translator.run() {
        Ok(()) => Ok(translator.out),
        Err(cause) => {
            let position = java[..java.len() - translator.rest.len()].chars().count();
            Err(format!("{cause} (at character {position})"))
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Flags {
    ignore_case: bool,
    comments: bool,
    dot_all: bool,
    multiline: bool,
    unix_lines: bool,
    pub unicode_classes: bool,
}

pub(super) struct Translator<'p> {
    pub rest: &'p str,
    pub flags: Flags,
    pub dialect: Dialect,
    final_line_end: bool,
    /// Those that are open.
    branches: Vec<Branch>,
    /// The flags to go back to as each open group closes.
    outer: Vec<Flags>,
    out: Translation,
}

impl<'p> Translator<'p> {
    pub fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    pub fn until(&mut self, end: char) -> Result<&'p str, String> {
        let (inside, rest) = self.rest.split_once(end).ok_or_else(|| format!("a {end} is missing"))?;
        self.rest = rest;
        Ok(inside)
    }

    pub fn push(&mut self, text: &str) {
        self.out.pattern.push_str(text);
    }

    pub fn literal(&mut self, c: char) {
        if c.is_ascii_alphanumeric() {
            self.out.pattern.push(c);
        } else {
            let _ = write!(self.out.pattern, r"\x{{{:X}}}", u32::from(c));
        }
    }

    /// Skips what the `x` flag allows, if `c` starts it.
    pub fn skips(&mut self, c: char) -> bool {
        if self.flags.comments && c == '#' {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
        }
        self.flags.comments && (c == '#' || c.is_ascii_whitespace())
    }

    /// The text between `\Q` and `\E`.
    pub fn quoted(&mut self) -> &'p str {
        let (text, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
        self.rest = rest;
        text
    }

    /// Writes one thing to match. Each carries its own flag, so that Java's scoping of flags holds.
    fn atom<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (open, close) = if self.flags.ignore_case { ("(?i:", ")") } else { ("", "") };
        self.push(open);
        let written = write(self);
        self.push(close);
        written
    }

    fn back_reference(&mut self, group: usize) {
        self.atom(|this| this.push(&format!(r"(?:\{group})")));
    }

    fn run(&mut self) -> Result<(), String> {
        while let Some(c) = self.next() {
            match c {
                _ if self.skips(c) => {}
                '\\' => self.escape()?,
                '[' => self.atom(|this| this.class(0))?,
                '(' => self.group()?,
                ')' => {
                    self.flags = self.outer.pop().ok_or("this ) closes no group")?;
                    self.branches.pop();
                    self.push(")");
                }
                '.' if self.flags.dot_all => self.push("(?s:.)"),
                '.' if self.flags.unix_lines => self.push(r"[^\n]"),
                '.' => self.push(&format!("[^{LINE_ENDS}]")),
                '^' if self.flags.multiline => {
                    let start = if self.flags.unix_lines { "(?m:^)" } else { "(?mR:^)" };
                    self.line_anchor(start, &format!(r"{start}(?!\z)"));
                }
                '^' => self.anchor(r"\A"),
                '$' if self.flags.multiline => {
                    self.anchor(if self.flags.unix_lines { "(?m:$)" } else { "(?mR:$)" });
                }
                '$' => self.end_anchor(),
                '{' => self.count()?,
                '|' => {
                    if let Some(branch) = self.branches.last_mut() {
                        branch.number += 1;
                    }
                    self.push("|");
                }
                '*' | '+' | '?' => self.out.pattern.push(c),
                _ => self.atom(|this| this.literal(c)),
            }
        }
        if self.outer.is_empty() { Ok(()) } else { Err("a ) is missing".into()) }
    }

    /// Starts after the `{`.
    fn count(&mut self) -> Result<(), String> {
        let length = self.rest.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b',').count();
        let (counts, rest) = self.rest.split_at(length);
        let is_grok = self.dialect == Dialect::Grok;
        match (counts.as_bytes(), rest.strip_prefix('}')) {
            ([b'0'..=b'9', ..], Some(rest)) => {
                self.push(&format!("{{{counts}}}"));
                self.rest = rest;
            }
            ([b',', b'0'..=b'9', ..], Some(rest)) if is_grok => {
                self.push(&format!("{{0{counts}}}"));
                self.rest = rest;
            }
            _ if is_grok => self.literal('{'),
            _ => return Err(r"{ starts a count such as {2,5}; write \{ for the character".into()),
        }
        Ok(())
    }

    /// Java lets an anchor be repeated, which the engine refuses. An optional one says nothing.
    fn anchor(&mut self, anchor: &str) {
        let optional = self.eat("?") || self.eat("*");
        if optional || self.eat("+") {
            let _ = self.eat("?") || self.eat("+");
        }
        if !optional {
            self.push(anchor);
        }
    }

    fn line_anchor(&mut self, plain: &str, exact: &str) {
        self.out.minds_final_line_end = true;
        self.anchor(if self.final_line_end { exact } else { plain });
    }

    fn end_anchor(&mut self) {
        let exact = match self.flags.unix_lines {
            true => r"(?=\n?\z)".into(),
            false => format!(r"(?=(?:\r\n|[{LINE_ENDS}])?\z)(?!(?<=\r)\n)"),
        };
        self.line_anchor(r"\z", &exact);
    }

    fn group(&mut self) -> Result<(), String> {
        let before = self.flags;
        if let Some(kind) = ["?:", "?=", "?!", "?>", "?<=", "?<!"].into_iter().find(|kind| self.eat(kind)) {
            self.push(&format!("({kind}"));
        } else if self.eat("?<") {
            let name = self.until('>')?;
            let is_taken = self.dialect == Dialect::Java && self.out.names.iter().any(|(known, _)| known == name);
            if name.is_empty() || is_taken {
                return Err(format!("the group name '{name}' is empty or used twice"));
            }
            // The engine sees only numbered groups, since it will not mix the two kinds of reference.
            self.out.group_count += 1;
            self.out.names.push((name.into(), self.out.group_count));
            self.out.branches.push(self.branches.clone());
            self.push("(");
        } else if self.eat("?") {
            if !self.read_flags()? {
                return Ok(());
            }
            self.push("(?:");
        } else {
            self.out.group_count += 1;
            self.push("(");
        }
        self.outer.push(before);
        self.branches.push(Branch { group: self.out.pattern.len(), number: 0 });
        Ok(())
    }

    /// Returns whether the flags open a group, as in `(?i:`.
    fn read_flags(&mut self) -> Result<bool, String> {
        let mut on = true;
        loop {
            match self.next().ok_or("a ) is missing")? {
                ':' => return Ok(true),
                ')' => return Ok(false),
                '-' => on = false,
                'i' => self.flags.ignore_case = on,
                'x' => self.flags.comments = on,
                's' => self.flags.dot_all = on,
                'm' => self.flags.multiline = on,
                'd' => self.flags.unix_lines = on,
                'U' => self.flags.unicode_classes = on,
                'u' => {}
                other => {
                    return Err(format!("{other} is not a flag; the flags are i, s, m, x, d, u and U"));
                }
            }
        }
    }

    fn escape(&mut self) -> Result<(), String> {
        match self.next().ok_or(r"the pattern ends in a lone \")? {
            'Q' => {
                for c in self.quoted().chars() {
                    self.atom(|this| this.literal(c));
                }
            }
            'Z' => self.end_anchor(),
            c @ ('A' | 'z' | 'b' | 'B' | 'G') => self.anchor(&format!(r"\{c}")),
            'R' => self.push(&format!(r"(?:\r\n|[\x0B\x0C{LINE_ENDS}])")),
            'k' if self.eat("<") => {
                let name = self.until('>')?;
                let group = self.out.names.iter().find(|(known, _)| known == name);
                let index = group.ok_or_else(|| format!("no earlier group is named {name}"))?.1;
                self.back_reference(index);
            }
            first @ '1'..='9' => {
                let mut index = first as usize - '0' as usize;
                while let Some(digit) = self.rest.chars().next().and_then(|c| c.to_digit(10))
                    && index * 10 + digit as usize <= self.out.group_count
                {
                    index = index * 10 + digit as usize;
                    self.next();
                }
                self.back_reference(index);
            }
            other => _ = self.atom(|this| this.class_or_character(other))?,
        }
        Ok(())
    }
}

//! Regular expressions in Java's syntax.
//!
//! Most patterns run in time linear in the text. Those with look-around, back-references or the
//! like need backtracking, which is bounded, so every search can fail.

mod classes;
mod replacement;
mod translate;
mod watch;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub use replacement::{Replacement, quote_replacement};
use translate::{Branch, Dialect, translate};
pub use watch::Interruptible;
use watch::Watched;

/// The backtracking steps that a search of up to `BASE_BYTES` may take. Each start position costs
/// a step, so a longer text gets more: four times the steps for four times the length.
const BASE_STEPS: usize = 1_000_000;
const BASE_BYTES: usize = 64 << 10;
const SIZE_CLASSES: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RegexError {
    #[error("not a valid regular expression: {0}")]
    Syntax(String),
    #[error(r"not a valid replacement: {0}; write \$ for a dollar sign and \\ for a backslash")]
    Replacement(String),
    #[error(
        "the regular expression backtracks too much on this text; \
         avoid a repeat inside a repeat, or make it possessive, as in (a+)++"
    )]
    Backtracking,
    #[error(
        "the regular expression takes more than {seconds} seconds on this text; \
         anchor it, or split the text first"
    )]
    TooSlow { seconds: u64 },
    #[error("the search was terminated")]
    Interrupted,
}

#[derive(Clone)]
pub struct Regex(Arc<Inner>);

struct Inner {
    source: String,
    group_count: usize,
    names: Vec<(String, usize)>,
    branches: Vec<Vec<Branch>>,
    dialect: Dialect,
    minds_final_line_end: bool,
    /// Compiled on first use, by whole match, final line end and size class.
    engines: [[[OnceLock<Box<fancy_regex::Regex>>; SIZE_CLASSES]; 2]; 2],
}

impl Regex {
    pub fn new(source: &str) -> Result<Regex, RegexError> {
        Self::in_dialect(source, Dialect::Java)
    }

    /// As [`Self::new`], but takes a repeated group name, a `{` that starts no count, `{,3}` and `[[:alpha:]]`.
    pub fn for_grok(source: &str) -> Result<Regex, RegexError> {
        Self::in_dialect(source, Dialect::Grok)
    }

    fn in_dialect(source: &str, dialect: Dialect) -> Result<Regex, RegexError> {
        let translation = translate(source, dialect, false).map_err(RegexError::Syntax)?;
        let regex = Regex(Arc::new(Inner {
            source: source.into(),
            group_count: translation.group_count,
            names: translation.names,
            branches: translation.branches,
            dialect,
            minds_final_line_end: translation.minds_final_line_end,
            engines: Default::default(),
        }));
        regex.engine(" ", false)?;
        Ok(regex)
    }

    fn engine(&self, text: &str, whole: bool) -> Result<&fancy_regex::Regex, RegexError> {
        let final_line_end = self.0.minds_final_line_end
            && text.chars().next_back().is_none_or(|c| "\n\r\u{85}\u{2028}\u{2029}".contains(c));
        let size_class = (0..SIZE_CLASSES - 1).take_while(|class| text.len() > BASE_BYTES << (2 * class)).count();
        let slot = &self.0.engines[usize::from(whole)][usize::from(final_line_end)][size_class];
        if let Some(engine) = slot.get() {
            return Ok(engine);
        }
        let mut pattern =
            translate(&self.0.source, self.0.dialect, final_line_end).map_err(RegexError::Syntax)?.pattern;
        if whole {
            pattern = format!(r"\A(?:{pattern})\z");
        }
        let engine = fancy_regex::RegexBuilder::new(&pattern)
            .backtrack_limit(BASE_STEPS << (2 * size_class))
            .build()
            .map_err(syntax_error)?;
        Ok(slot.get_or_init(|| Box::new(engine)))
    }

    pub fn as_str(&self) -> &str {
        &self.0.source
    }

    /// Not counting group 0, the whole match.
    pub fn group_count(&self) -> usize {
        self.0.group_count
    }

    /// Each named group with its number.
    pub fn group_names(&self) -> impl Iterator<Item = (&str, usize)> {
        self.0.names.iter().map(|(name, index)| (name.as_str(), *index))
    }

    /// Whether a `|` stands between two named groups, which are given by their places in [`Self::group_names`].
    pub fn are_alternatives(&self, one: usize, other: usize) -> bool {
        let mut pairs = self.0.branches[one].iter().zip(&self.0.branches[other]);
        pairs.any(|(one, other)| one.group == other.group && one.number != other.number)
    }

    fn group_index(&self, name: &str) -> Option<usize> {
        self.group_names().find_map(|(known, index)| (known == name).then_some(index))
    }

    /// Whether it matches anywhere in `text`.
    pub fn is_match(&self, text: &str) -> Result<bool, RegexError> {
        self.has_match(text, false)
    }

    /// Whether it matches all of `text`.
    pub fn matches(&self, text: &str) -> Result<bool, RegexError> {
        self.has_match(text, true)
    }

    fn has_match(&self, text: &str, whole: bool) -> Result<bool, RegexError> {
        let engine = self.engine(text, whole)?;
        let watched = Watched::new(text);
        if watched.is_long() { Ok(watched.find(engine, 0)?.is_some()) } else { engine.is_match(text).map_err(gave_up) }
    }

    pub fn find(&self, text: &str) -> Result<Option<Range<usize>>, RegexError> {
        self.find_iter(text).next().transpose()
    }

    pub fn find_iter<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Result<Range<usize>, RegexError>> + 'a {
        let watched = Watched::new(text);
        successive(text, Range::clone, move |from| watched.find(self.engine(text, false)?, from))
    }

    /// The groups of the first match.
    pub fn captures<'a>(&'a self, text: &'a str) -> Result<Option<Captures<'a>>, RegexError> {
        self.captures_from(&Watched::new(text), false, 0)
    }

    /// The groups of a match of all of `text`.
    pub fn captures_whole<'a>(&'a self, text: &'a str) -> Result<Option<Captures<'a>>, RegexError> {
        self.captures_from(&Watched::new(text), true, 0)
    }

    pub fn captures_iter<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Result<Captures<'a>, RegexError>> + 'a {
        let watched = Watched::new(text);
        successive(text, Captures::whole, move |from| self.captures_from(&watched, false, from))
    }

    fn captures_from<'a>(
        &'a self,
        watched: &Watched<'a>,
        whole: bool,
        mut from: usize,
    ) -> Result<Option<Captures<'a>>, RegexError> {
        let engine = self.engine(watched.text, whole)?;
        if watched.is_long() {
            // The watched search finds the place, and so shows that the groups can be found in time.
            let Some(found) = watched.find(engine, from)? else { return Ok(None) };
            if !self.0.source.contains(r"\G") {
                from = found.start;
            }
        }
        let groups = engine.captures_from_pos(watched.text, from).map_err(gave_up)?;
        Ok(groups.map(|groups| Captures { regex: self, groups }))
    }

    /// As Java's `String.split`, which drops empty pieces at the end.
    pub fn split<'t>(&self, text: &'t str) -> Result<Vec<&'t str>, RegexError> {
        let mut pieces = Vec::new();
        let mut start = 0;
        for found in self.find_iter(text) {
            let found = found?;
            if found.end > 0 {
                pieces.push(&text[start..found.start]);
                start = found.end;
            }
        }
        pieces.push(&text[start..]);
        while !text.is_empty() && pieces.pop_if(|piece| piece.is_empty()).is_some() {}
        Ok(pieces)
    }

    /// Reads a replacement in Java's syntax: `$1`, `${name}`, and `\` before a plain character.
    pub fn replacement(&self, text: &str) -> Result<Replacement, RegexError> {
        Replacement::new(self, text)
    }

    pub fn replace_all<'t>(&self, text: &'t str, with: &Replacement) -> Result<Cow<'t, str>, RegexError> {
        let Some(literal) = with.as_literal() else {
            return self.replace_with(text, usize::MAX, |captures, out| {
                with.expand(captures, out);
                Ok(())
            });
        };
        // Finding a match is several times quicker than finding its groups.
        splice(text, self.find_iter(text), Range::clone, |_, out| {
            out.push_str(literal);
            Ok(())
        })
    }

    /// Replaces the first `most` matches by what `write` appends to the result so far.
    pub fn replace_with<'t, E: From<RegexError>>(
        &self,
        text: &'t str,
        most: usize,
        mut write: impl FnMut(&Captures, &mut String) -> Result<(), E>,
    ) -> Result<Cow<'t, str>, E> {
        splice(text, self.captures_iter(text).take(most), Captures::whole, |captures, out| write(captures, out))
    }
}

/// Steps from match to match as Java does, where an empty match may directly follow another match.
fn successive<T>(
    text: &str,
    range: fn(&T) -> Range<usize>,
    search: impl Fn(usize) -> Result<Option<T>, RegexError>,
) -> impl Iterator<Item = Result<T, RegexError>> {
    let mut from = Some(0);
    std::iter::from_fn(move || {
        let found = search(from.take()?).transpose()?;
        if let Ok(found) = &found {
            let Range { start, end } = range(found);
            from = if start < end { Some(end) } else { text[end..].chars().next().map(|c| end + c.len_utf8()) };
        }
        Some(found)
    })
}

fn splice<T, E: From<RegexError>>(
    text: &str,
    matches: impl Iterator<Item = Result<T, RegexError>>,
    range: fn(&T) -> Range<usize>,
    mut write: impl FnMut(&T, &mut String) -> Result<(), E>,
) -> Result<Cow<'_, str>, E> {
    let mut result = None;
    let mut copied = 0;
    for found in matches {
        let found = found?;
        let out = result.get_or_insert_with(|| String::with_capacity(text.len() + 32));
        let Range { start, end } = range(&found);
        out.push_str(&text[copied..start]);
        write(&found, out)?;
        copied = end;
    }
    Ok(result.map_or(text.into(), |out| (out + &text[copied..]).into()))
}

fn gave_up(_: fancy_regex::Error) -> RegexError {
    RegexError::Backtracking
}

/// Leaves out positions, which are those of the translated pattern.
fn syntax_error(error: fancy_regex::Error) -> RegexError {
    RegexError::Syntax(match error {
        fancy_regex::Error::ParseError(_, cause) => cause.to_string(),
        other => other.to_string(),
    })
}

impl fmt::Debug for Regex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Regex").field(&self.0.source).finish()
    }
}

/// The groups of one match. Group 0 is the match itself.
pub struct Captures<'a> {
    regex: &'a Regex,
    groups: fancy_regex::Captures<'a, str>,
}

#[expect(clippy::len_without_is_empty, reason = "there is always group 0")]
impl<'a> Captures<'a> {
    /// `None` for a group that took no part in the match.
    pub fn get(&self, group: usize) -> Option<&'a str> {
        self.groups.get(group).map(|found| found.as_str())
    }

    pub fn name(&self, name: &str) -> Option<&'a str> {
        self.get(self.regex.group_index(name)?)
    }

    pub fn range(&self, group: usize) -> Option<Range<usize>> {
        self.groups.get(group).map(|found| found.range())
    }

    /// The number of groups, with group 0.
    pub fn len(&self) -> usize {
        self.regex.group_count() + 1
    }

    fn whole(&self) -> Range<usize> {
        self.range(0).unwrap_or_default()
    }
}

/// Escapes `text` so that as a pattern it matches itself.
pub fn quote(text: &str) -> String {
    format!(r"\Q{}\E", text.replace(r"\E", r"\E\\E\Q"))
}

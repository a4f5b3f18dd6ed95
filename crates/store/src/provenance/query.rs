//! The one syntax in which provenance is searched and subscribed to. All terms must match.
//!
//! `filename:orders-*  type:SEND,DROP  component:put  flowfile:UUID  parent:UUID  size>1MB  last 15 min  word`

use std::cmp::Ordering;

use leat_common::{DataSize, TimeSpan, did_you_mean};

use super::{EventKind, RecordedEvent};

/// The words that the designer shows in place of a type's name.
const SHOWN_WORDS: [(Type, &str); 4] = [
    (Type::Kind(EventKind::ContentModified), "CONTENT"),
    (Type::Kind(EventKind::AttributesModified), "ATTRIBUTES"),
    (Type::Drop { is_finished: true }, "FINISHED"),
    (Type::Drop { is_finished: false }, "DROPPED"),
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query(pub(super) Vec<Term>);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Term {
    Types(Vec<Type>),
    /// By id or by label.
    Component(String),
    FlowFile(String),
    /// The events that made FlowFiles from this one.
    Parent(String),
    Size {
        bytes: u64,
        side: Ordering,
        or_equal: bool,
    },
    Last {
        millis: i64,
    },
    After(i64),
    Before(i64),
    Attribute {
        name: String,
        pattern: String,
    },
    /// In lower case.
    FilenameContains(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Type {
    Kind(EventKind),
    Drop { is_finished: bool },
}

impl Type {
    fn named(name: &str) -> Result<Self, String> {
        let all = || EventKind::ALL.into_iter().map(|(kind, name)| (Self::Kind(kind), name)).chain(SHOWN_WORDS);
        let found = all().find(|(_, known)| known.eq_ignore_ascii_case(name));
        let hint = || did_you_mean(name, all().map(|(_, known)| known));
        found.map(|(found, _)| found).ok_or_else(|| format!("There is no event type `{name}`.{}", hint()))
    }

    pub fn kind(self) -> EventKind {
        match self {
            Self::Kind(kind) => kind,
            Self::Drop { .. } => EventKind::Drop,
        }
    }

    pub fn matches(self, recorded: &RecordedEvent) -> bool {
        recorded.event.kind == self.kind() && self != Self::Drop { is_finished: !recorded.is_finished() }
    }
}

impl Query {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut words = split_words(text)?.into_iter().peekable();
        let mut terms = Vec::new();
        while let Some(word) = words.next() {
            let amount = words.next_if(|next| word == "last" && next.starts_with(|c: char| c.is_ascii_digit()));
            terms.push(match amount {
                Some(amount) => {
                    let unit = words.next_if(|_| amount.ends_with(|c: char| c.is_ascii_digit())).unwrap_or_default();
                    let span: TimeSpan =
                        format!("{amount} {unit}").trim().parse().map_err(|error| format!("{error}"))?;
                    Term::Last { millis: span.0.as_millis().try_into().unwrap_or(i64::MAX) }
                }
                None => Term::parse(&word)?,
            });
        }
        Ok(Self(terms))
    }
}

impl Term {
    fn parse(word: &str) -> Result<Self, String> {
        for (sign, side) in [("size>", Ordering::Greater), ("size<", Ordering::Less)] {
            if let Some(rest) = word.strip_prefix(sign) {
                let size: DataSize = rest.trim_start_matches('=').parse().map_err(|error| format!("{error}"))?;
                return Ok(Self::Size { bytes: size.0, side, or_equal: rest.starts_with('=') });
            }
        }
        Ok(match word.split_once(':') {
            None if word.contains('*') => Self::Attribute { name: "filename".into(), pattern: word.into() },
            None => Self::FilenameContains(word.to_lowercase()),
            Some(("type", names)) => Self::Types(names.split(',').map(Type::named).collect::<Result<_, _>>()?),
            Some(("component", pattern)) => Self::Component(pattern.into()),
            Some(("flowfile" | "uuid", uuid)) => Self::FlowFile(uuid.into()),
            Some(("after", time)) => Self::After(moment(time)?),
            Some(("before", time)) => Self::Before(moment(time)?),
            Some((name, pattern)) if name.starts_with('@') => {
                Self::Attribute { name: name[1..].into(), pattern: pattern.into() }
            }
            Some(("parent", uuid)) => Self::Parent(uuid.into()),
            Some((name, pattern)) => Self::Attribute { name: name.into(), pattern: pattern.into() },
        })
    }
}

/// In this machine's time zone, unless it names an offset.
fn moment(text: &str) -> Result<i64, String> {
    let local = || text.parse::<jiff::civil::DateTime>()?.to_zoned_datetime(jiff::tz::TimeZone::system());
    let time = text.parse::<jiff::Timestamp>().or_else(|_| local().map(|zoned| zoned.timestamp()));
    time.map(|time| time.as_millisecond()).map_err(|_| format!("`{text}` is not a time such as 2026-03-01T09:30."))
}

/// Double quotes keep spaces within a word, and in them a backslash keeps the next character.
fn split_words(text: &str) -> Result<Vec<String>, String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut quoted = false;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => quoted = !quoted,
            '\\' if quoted => word.extend(characters.next()),
            space if space.is_whitespace() && !quoted => words.push(std::mem::take(&mut word)),
            other => word.push(other),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    if quoted { Err("A quote in the search is not closed.".into()) } else { Ok(words) }
}

use super::DateError;

/// Each pattern letter with the most times that it may be repeated.
const LETTERS: &[(&str, usize)] =
    &[("aFW", 1), ("dhHkKmswV", 2), ("D", 3), ("zO", 4), ("GMLQqEecXxZ", 5), ("S", 9), ("yuYAnN", 19)];

const MAX_OPTIONAL_NESTING: usize = 8;

/// A compiled pattern such as `yyyy-MM-dd'T'HH:mm:ss[.SSS]XXX`.
#[derive(Clone, Debug)]
pub struct DatePattern {
    source: String,
    pub(super) items: Vec<Item>,
}

#[derive(Clone, Debug)]
pub(super) enum Item {
    Literal(char),
    Field { letter: char, width: usize },
    Optional(Vec<Item>),
}

impl Item {
    /// The width of a field that is written in digits.
    pub fn digits(&self) -> Option<usize> {
        match *self {
            Item::Field { letter: 'M' | 'L' | 'Q' | 'q' | 'e' | 'c', width } => (width <= 2).then_some(width),
            Item::Field { letter, width } => "yuYDdwWFhHkKmsSAnN".contains(letter).then_some(width),
            _ => None,
        }
    }
}

impl DatePattern {
    pub fn new(source: &str) -> Result<DatePattern, DateError> {
        let items = items(&mut source.chars().peekable(), 0)
            .map_err(|cause| DateError(format!("not a valid date pattern: {cause}")))?;
        Ok(DatePattern { source: source.into(), items })
    }

    pub fn as_str(&self) -> &str {
        &self.source
    }
}

fn items(chars: &mut std::iter::Peekable<std::str::Chars>, depth: usize) -> Result<Vec<Item>, String> {
    let mut found = Vec::new();
    while let Some(c) = chars.next() {
        match c {
            '[' if depth == MAX_OPTIONAL_NESTING => {
                return Err(format!("[ ] nest more than {MAX_OPTIONAL_NESTING} deep"));
            }
            '[' => found.push(Item::Optional(items(chars, depth + 1)?)),
            ']' if depth == 0 => return Err("a ] has no [".into()),
            ']' => break,
            '\'' if chars.next_if_eq(&'\'').is_some() => found.push(Item::Literal('\'')),
            '\'' => loop {
                match chars.next().ok_or("a closing ' is missing")? {
                    '\'' if chars.next_if_eq(&'\'').is_none() => break,
                    quoted => found.push(Item::Literal(quoted)),
                }
            },
            letter if letter.is_ascii_alphabetic() => {
                let width = 1 + std::iter::from_fn(|| chars.next_if_eq(&letter)).count();
                let (_, most) = LETTERS.iter().find(|(letters, _)| letters.contains(letter)).ok_or_else(|| {
                    format!("the letter {letter} is not supported; put plain text in quotes, as in '{letter}'")
                })?;
                if width > *most {
                    return Err(format!("{letter} is written {width} times, and the most is {most}"));
                }
                found.push(Item::Field { letter, width });
            }
            other => found.push(Item::Literal(other)),
        }
    }
    Ok(found)
}

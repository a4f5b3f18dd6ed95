//! Putting the values of parameters in place of `#{name}`.

/// A stretch of a setting's text.
#[derive(Debug, PartialEq)]
enum Piece<'a> {
    Text(&'a str),
    /// `#{name}` after `hashes` further hashes. Each pair of hashes stands for one, so the
    /// reference is escaped when their number is odd.
    Reference {
        name: &'a str,
        hashes: usize,
    },
}

fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    let is_name = |c: char| c.is_alphanumeric() || "_-. ".contains(c);
    let mut pieces = Vec::new();
    while let Some(at) = text.find("#{") {
        let after = &text[at + 2..];
        let (name, rest) = after.split_at(after.find(|c| !is_name(c)).unwrap_or(after.len()));
        match rest.strip_prefix('}').filter(|_| !name.is_empty()) {
            Some(rest) => {
                let before = text[..at].trim_end_matches('#');
                pieces.push(Piece::Text(before));
                pieces.push(Piece::Reference {
                    name,
                    hashes: at - before.len(),
                });
                text = rest;
            }
            None => {
                pieces.push(Piece::Text(&text[..at + 2]));
                text = after;
            }
        }
    }
    pieces.push(Piece::Text(text));
    pieces
}

/// The parameters that a text uses.
pub(crate) fn references(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).into_iter().filter_map(|piece| match piece {
        Piece::Reference { name, hashes } if hashes % 2 == 0 => Some(name),
        _ => None,
    })
}

pub(crate) fn rename_references(text: &str, old: &str, new: &str) -> String {
    let rewrite = |piece| match piece {
        Piece::Text(text) => text.to_owned(),
        Piece::Reference { name, hashes } => {
            let name = if name == old && hashes % 2 == 0 {
                new
            } else {
                name
            };
            format!("{}#{{{name}}}", "#".repeat(hashes))
        }
    };
    pieces(text).into_iter().map(rewrite).collect()
}

pub(crate) struct Substitution<'a> {
    pub value: &'a str,
    pub is_secret: bool,
}

/// Where `expression` is set, a value inside `${…}` goes in as quoted text and so is never code.
/// Outside, a value may itself be an expression, as in NiFi, unless it is a secret.
pub(crate) fn substitute<'a>(
    text: &str,
    expression: bool,
    mut look_up: impl FnMut(&str) -> Result<Substitution<'a>, String>,
) -> Result<String, String> {
    let mut out = Output::default();
    for piece in pieces(text) {
        match piece {
            Piece::Text(text) => out.push(text),
            Piece::Reference { name, hashes } if hashes % 2 == 1 => {
                out.push(&format!("{}#{{{name}}}", "#".repeat(hashes / 2)));
            }
            Piece::Reference { name, hashes } => {
                out.push(&"#".repeat(hashes / 2));
                let found = look_up(name)?;
                let written = if expression {
                    out.embed(name, &found)?
                } else {
                    found.value.into()
                };
                out.push(&written);
            }
        }
    }
    Ok(out.text)
}

#[derive(Clone, Copy, PartialEq)]
enum Context {
    Expression,
    Quoted(char),
    Comment,
}

/// Text so far, and where in the expression language its end lies.
#[derive(Default)]
struct Output {
    text: String,
    contexts: Vec<Context>,
    dollars: usize,
    escaped: bool,
}

impl Output {
    fn push(&mut self, text: &str) {
        for c in text.chars() {
            let escaped = std::mem::take(&mut self.escaped);
            match (self.contexts.last().copied(), c) {
                (Some(Context::Comment), '\n') | (Some(Context::Expression), '}') => {
                    self.contexts.pop();
                }
                (Some(Context::Comment), _) => {}
                (Some(Context::Quoted(_)), '\\') => self.escaped = !escaped,
                (_, '{') if self.dollars % 2 == 1 => self.contexts.push(Context::Expression),
                (Some(Context::Quoted(quote)), _) if c == quote && !escaped => {
                    self.contexts.pop();
                }
                (Some(Context::Expression), '\'' | '"') if !escaped => self.quote_in_expression(c),
                (Some(Context::Expression), '\\') => self.escaped = !escaped,
                (Some(Context::Expression), '#') => self.contexts.push(Context::Comment),
                _ => {}
            }
            self.dollars = if c == '$' { self.dollars + 1 } else { 0 };
        }
        self.text.push_str(text);
    }

    /// A quote opens a string, unless it closes one in which a `${` was never closed.
    fn quote_in_expression(&mut self, quote: char) {
        match self
            .contexts
            .iter()
            .position(|context| *context == Context::Quoted(quote))
        {
            Some(open) => self.contexts.truncate(open),
            None => self.contexts.push(Context::Quoted(quote)),
        }
    }

    /// How a value has to be written here.
    fn embed(&self, name: &str, found: &Substitution) -> Result<String, String> {
        let value = found.value;
        let opens_expression = value.contains('$') || (self.dollars > 0 && value.starts_with('{'));
        let as_expression = || format!("${{{}}}", literal(value));
        let around = &self.contexts[..self.contexts.len().saturating_sub(1)];
        if around
            .iter()
            .any(|context| matches!(context, Context::Quoted(_)))
        {
            return Err(format!(
                "`#{{{name}}}` is in an expression that is itself in quotes. Take the quotes away."
            ));
        }
        Ok(match self.contexts.last() {
            None if found.is_secret && opens_expression => as_expression(),
            None => value.into(),
            Some(Context::Comment) => String::new(),
            Some(Context::Quoted(_)) if opens_expression => escape(&as_expression()),
            Some(Context::Quoted(_)) => escape(value),
            Some(Context::Expression) if self.text.trim_end().ends_with("${") => literal(value),
            Some(Context::Expression) if opens_expression => as_expression(),
            Some(Context::Expression) => format!("'{}'", escape(value)),
        })
    }
}

/// A subject whose value is this text. Expressions are evaluated even within quotes, so the text
/// is cut after each `$`.
fn literal(text: &str) -> String {
    let parts: Vec<String> = text.split_inclusive('$').map(escape).collect();
    format!("literal('{}')", parts.join("'):append('"))
}

fn escape(text: &str) -> String {
    let replacements = [
        ('\\', r"\\"),
        ('\'', r"\'"),
        ('"', r#"\""#),
        ('\n', r"\n"),
        ('\r', r"\r"),
        ('\t', r"\t"),
    ];
    replacements
        .iter()
        .fold(text.to_owned(), |text, (c, escaped)| {
            text.replace(*c, escaped)
        })
}

/// Every way in which a secret can be spelt in a setting, so that messages can mask them all.
pub(crate) fn spellings(secret: &str) -> Vec<String> {
    let mut spellings = vec![escape(secret), secret.to_owned()];
    if secret.contains('$') {
        spellings.splice(..0, [escape(&literal(secret)), literal(secret)]);
    }
    spellings.dedup();
    spellings.retain(|spelling| !spelling.is_empty());
    spellings
}

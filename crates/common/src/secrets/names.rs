//! Which names of attributes, and of fields in a text, hold a secret.

use std::sync::Arc;

use crate::matches_glob;

/// Compared without letter case and punctuation, so `apikey` also stands for `X-API-Key`.
const USUAL_ENDINGS: [&str; 16] = [
    "accesskey",
    "apikey",
    "auth",
    "authorization",
    "bearer",
    "cookie",
    "credential",
    "credentials",
    "jwt",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "secretkey",
    "token",
];
/// These only say where the next page begins.
const CURSOR_ENDINGS: [&str; 3] = ["continuationtoken", "nexttoken", "pagetoken"];
const LONGEST_ENDING: usize = "continuationtoken".len();

/// The usual names, and a flow's `sensitive_attributes`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SensitiveNames {
    /// In lower case. One that begins with `!` makes an exception.
    patterns: Arc<[String]>,
    /// Fields in content from which the flow extracts a sensitive attribute.
    fields: Arc<[String]>,
}

impl SensitiveNames {
    pub fn new(patterns: &[String]) -> Self {
        let patterns = patterns.iter().map(|pattern| pattern.trim().to_lowercase()).collect();
        Self { patterns, fields: Arc::default() }
    }

    pub fn with_fields(self, fields: Vec<String>) -> Self {
        Self { fields: fields.into(), ..self }
    }

    /// Of an attribute.
    pub fn contains(&self, name: &str) -> bool {
        // Everything else finds a FlowFile by its `uuid`.
        name != "uuid" && self.marked(name).unwrap_or_else(|| is_usual(name))
    }

    pub(super) fn contains_field(&self, name: &str) -> bool {
        self.marked(name).unwrap_or_else(|| is_usual(name) || self.fields.iter().any(|field| field == name))
    }

    /// What the last pattern that matches says.
    fn marked(&self, name: &str) -> Option<bool> {
        if self.patterns.is_empty() {
            return None;
        }
        let name = name.to_lowercase();
        let matches = |pattern: &&String| matches_glob(pattern.strip_prefix('!').unwrap_or(pattern), &name);
        self.patterns.iter().rfind(matches).map(|pattern| !pattern.starts_with('!'))
    }
}

/// This runs for every attribute that is shown or searched, and so allocates nothing.
fn is_usual(name: &str) -> bool {
    let mut tail = [0; LONGEST_ENDING];
    let letters = name.bytes().rev().filter(u8::is_ascii_alphanumeric);
    for (slot, letter) in tail.iter_mut().rev().zip(letters) {
        *slot = letter.to_ascii_lowercase();
    }
    let ends_in = |ending: &&str| tail.ends_with(ending.as_bytes());
    USUAL_ENDINGS.iter().any(ends_in) && !CURSOR_ENDINGS.iter().any(ends_in)
}

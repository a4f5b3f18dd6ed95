//! Masks the secrets of some FlowFiles, and copies of them, in attributes, messages and content.

use std::collections::BTreeSet;
use std::ops::Range;

use super::fields::secrets_in;
use super::{Secrets, SensitiveNames};

/// What is shown in place of a secret.
pub const DOTS: &str = "••••";
/// A shorter value is masked under its own name only, since it turns up elsewhere by chance.
pub const MIN_SECRET_BYTES: usize = 6;
/// A message may quote only the start of a long secret. This much of it is enough to know it by.
const TELLING_BYTES: usize = 16;

pub struct Mask {
    names: SensitiveNames,
    values: BTreeSet<String>,
    has_learnt: bool,
}

impl Mask {
    pub(super) fn new(secrets: &Secrets) -> Self {
        let values = secrets.values.iter().filter(|value| value.len() >= MIN_SECRET_BYTES).cloned().collect();
        Self { names: secrets.names.clone(), values, has_learnt: false }
    }

    /// Notes the secrets in an attribute, so that copies of them are masked too.
    pub fn learn(&mut self, name: &str, value: &str) {
        if self.names.contains(name) {
            self.add(value.trim());
            // The scheme of `Basic dXNlcg==` is no part of the secret.
            if let Some((_, credentials)) = value.trim().split_once(' ') {
                self.add(credentials);
            }
        }
        self.learn_from(value.as_bytes());
    }

    /// Likewise, the secrets in a body.
    pub fn learn_from(&mut self, text: &[u8]) {
        for place in secrets_in(text, &self.names) {
            self.add(&String::from_utf8_lossy(&text[place]));
        }
    }

    /// Whether it knows more than [`Secrets::mask`] does.
    pub fn has_learnt(&self) -> bool {
        self.has_learnt
    }

    /// What is shown as the value of an attribute.
    pub fn attribute(&self, name: &str, value: &str) -> String {
        match name {
            "uuid" => value.into(),
            _ if !value.is_empty() && self.names.contains(name) => DOTS.into(),
            _ => self.text(value),
        }
    }

    pub fn attributes<'a>(&self, attributes: impl IntoIterator<Item = (&'a String, &'a mut String)>) {
        for (name, value) in attributes {
            *value = self.attribute(name, value);
        }
    }

    pub fn text(&self, text: &str) -> String {
        let mut shown = String::with_capacity(text.len());
        let mut done = 0;
        for place in self.places(text.as_bytes()) {
            shown += &text[done..text.floor_char_boundary(place.start).max(done)];
            shown += DOTS;
            done = text.ceil_char_boundary(place.end);
        }
        shown + &text[done..]
    }

    /// With a `*` for each byte, so that sizes and offsets hold. Says whether it changed anything.
    pub fn content(&self, bytes: &mut [u8]) -> bool {
        let places = self.places(bytes);
        for place in &places {
            let is_json_number = bytes[..place.start].trim_ascii_end().ends_with(b"\":")
                && bytes[place.clone()].iter().all(u8::is_ascii_digit);
            bytes[place.clone()].fill(b'*');
            // So that it stays JSON.
            if is_json_number && let [first, .., last] = &mut bytes[place.clone()] {
                *first = b'"';
                *last = b'"';
            }
        }
        !places.is_empty()
    }

    fn add(&mut self, value: &str) {
        if value.len() < MIN_SECRET_BYTES
            || value.contains(DOTS)
            || is_masked(value.as_bytes())
            || self.values.contains(value)
        {
            return;
        }
        self.has_learnt = true;
        let in_json = serde_json::Value::from(value).to_string();
        self.values.extend([value.into(), in_json[1..in_json.len() - 1].into(), percent_encoded(value)]);
    }

    /// In order, with those that overlap joined.
    fn places(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut places = secrets_in(text, &self.names);
        places.retain(|place| !is_masked(&text[place.clone()]));
        for value in self.values.iter().map(String::as_bytes) {
            for start in memchr::memmem::find_iter(text, &value[..value.len().min(TELLING_BYTES)]) {
                let alike = text[start..].iter().zip(value).take_while(|(one, other)| one == other).count();
                places.push(start..start + alike);
            }
        }
        places.sort_by_key(|place| place.start);
        places.dedup_by(|next, last| {
            let overlaps = next.start <= last.end;
            if overlaps {
                last.end = last.end.max(next.end);
            }
            overlaps
        });
        places
    }
}

fn is_masked(value: &[u8]) -> bool {
    value == DOTS.as_bytes() || value.iter().all(|byte| *byte == b'*')
}

fn percent_encoded(value: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    percent_encoding::utf8_percent_encode(value, RESERVED).to_string()
}

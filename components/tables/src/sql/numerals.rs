//! Telling a column of numbers that came as text, such as `007` or ` 12`, from one of words.

use leat_record::{Value, is_number_with_comma};

/// What the values of a column look like. Blank ones do not count.
#[derive(Debug, Clone, Copy, Default)]
pub struct Numerals {
    numbers: u64,
    with_commas: u64,
    others: u64,
}

impl Numerals {
    pub fn observe(&mut self, value: &Value) {
        let text = match value {
            Value::Text(text) => text.trim(),
            Value::Int(_) | Value::Float(_) | Value::Decimal(_) => return self.numbers += 1,
            _ => return self.others += 1,
        };
        if text.chars().all(|c| c.is_ascii_digit() || "+-.eE".contains(c)) && Value::lenient_number(text).is_some() {
            self.numbers += 1;
        } else if is_number_with_comma(text) {
            self.with_commas += 1;
        } else if !text.is_empty() {
            self.others += 1;
        }
    }

    pub fn prevail(&self) -> bool {
        self.numbers + self.with_commas >= self.others.max(1)
    }

    pub fn are_all_plain(&self) -> bool {
        self.with_commas + self.others == 0
    }

    pub fn have_commas(&self) -> bool {
        self.with_commas > 0
    }
}

//! Tells JSON whose numbers JavaScript would change from JSON that its own, quicker parser can take.

/// A double holds any number of this many digits.
const SAFE_DIGITS: usize = 15;

/// Whether every number is certain to be written as it was read.
pub fn are_plain(json: &str) -> bool {
    let mut rest = json.as_bytes();
    while let Some(first) = rest.first() {
        let length = match first {
            b'"' => string_length(rest),
            b'-' | b'0'..=b'9' => {
                let length = rest.iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
                if !is_plain(&rest[..length]) {
                    return false;
                }
                length
            }
            _ => 1,
        };
        rest = rest.get(length..).unwrap_or_default();
    }
    true
}

fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(byte) = text.get(at).filter(|byte| **byte != b'"') {
        at += if *byte == b'\\' { 2 } else { 1 };
    }
    at + 1
}

fn is_plain(number: &[u8]) -> bool {
    let digits = number.strip_prefix(b"-").unwrap_or(number);
    let has_exponent = digits.iter().any(|byte| matches!(byte, b'e' | b'E'));
    let has_trailing_zero = digits.contains(&b'.') && digits.ends_with(b"0");
    let would_get_exponent = digits.starts_with(b"0.000000");
    digits.len() <= SAFE_DIGITS && number != b"-0" && !has_exponent && !has_trailing_zero && !would_get_exponent
}

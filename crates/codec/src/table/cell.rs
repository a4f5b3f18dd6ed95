//! What the text of one cell looks like. All of it is evidence, and none of it changes a value.

use compact_str::CompactString;
use leat_record::Value;

const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];
const CURRENCY_CODES: &str =
    "usd|eur|gbp|chf|jpy|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|ron|cny|hkd|sgd|inr|brl|mxn|zar|kr|zł";
const MISSING: &str = "-|--|–|—|.|..|...|?|na|n/a|n.a.|#n/a|nan|null|nil|none|tbd|unknown|missing|\\n";
const UNITS: &str = "%|‰|°|°c|°f|degc|deg|k|mm|cm|m|km|in|ft|mi|m2|m²|m3|m³|ha|ml|l|mg|µg|g|kg|t|lb|lbs|oz|ms|s|sec|\
    min|h|hours|d|days|years|hz|khz|mhz|rpm|pa|hpa|kpa|mpa|bar|mbar|psi|n|kn|nm|j|kj|kcal|w|kw|mw|wh|kwh|mwh|v|mv|kv|a|\
    ma|db|ppm|ppb|mol|mmol|kb|mb|gb|pcs|pieces|units|count|$|€|£|¥|usd|eur|gbp|chf|jpy|cad|aud|sek|nok|dkk|cny|inr";

/// Whether `word` is in `list`, whose entries are in lower case with `|` between them.
pub fn is_among(word: &str, list: &str) -> bool {
    let word = CompactString::from_str_to_lowercase(word);
    // Every small file asks this many times, and the search alone nearly always says no.
    list.contains(word.as_str()) && list.split('|').any(|entry| entry == word)
}

/// A number, an amount, a date or a time, in any of their usual spellings.
pub fn is_figure(cell: &str) -> bool {
    if !cell.bytes().any(|byte| byte.is_ascii_digit()) {
        return false;
    }
    let is_timestamp = || cell.get(..10).is_some_and(is_date);
    let belongs = |c: char| {
        c.is_ascii_digit()
            || c.is_whitespace()
            || ".,'’-−+/:%()".contains(c)
            || CURRENCIES.contains(&c)
            || (matches!(c, 'T' | 'Z') && is_timestamp())
    };
    cell.chars().all(belongs) || (cell.contains(['e', 'E']) && Value::lenient_number(cell).is_some())
}

/// A mark that stands for no value, such as `n/a`.
pub fn is_missing(cell: &str) -> bool {
    cell.len() < 8 && is_among(cell, MISSING)
}

/// Text that is neither a figure nor a mark for a missing one.
pub fn is_words(cell: &str) -> bool {
    !cell.is_empty() && !is_figure(cell) && !is_missing(cell)
}

pub fn year(cell: &str) -> Option<u32> {
    cell.parse().ok().filter(|year| cell.len() == 4 && (1800..=2200).contains(year))
}

/// A day, a month or a span of years in digits: `31.01.2026`, `2026-01` or `2025/26`.
pub fn is_date(cell: &str) -> bool {
    let parts: Vec<_> = cell.split(['-', '/', '.']).collect();
    let is_digits = |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_decimal = parts.len() == 2 && cell.contains('.');
    (2..=3).contains(&parts.len())
        && !is_decimal
        && parts.iter().all(is_digits)
        && parts.iter().any(|part| year(part).is_some())
}

pub fn is_bracketed(cell: &str) -> bool {
    (cell.starts_with('[') && cell.ends_with(']') || cell.starts_with('(') && cell.ends_with(')')) && !is_figure(cell)
}

pub fn is_unit(cell: &str) -> bool {
    is_bracketed(cell) || cell.split('/').all(|part| is_among(part.trim(), UNITS))
}

fn without_currency_code(cell: &str) -> &str {
    let after = cell.trim_start_matches(char::is_alphabetic);
    let before = cell.trim_end_matches(char::is_alphabetic);
    if after.len() < cell.len() && is_among(&cell[..cell.len() - after.len()], CURRENCY_CODES) {
        after
    } else if before.len() < cell.len() && is_among(&cell[before.len()..], CURRENCY_CODES) {
        before
    } else {
        cell
    }
}

/// A figure, also with a currency code. In a header, `2026 EUR` is a name.
pub fn is_value(cell: &str) -> bool {
    is_figure(without_currency_code(cell))
}

/// Words that are more than the currency code of an amount.
pub fn is_wording(cell: &str) -> bool {
    is_words(cell) && !is_value(cell)
}

/// The number that `cell` spells with `decimal` as its decimal separator.
pub fn amount(cell: &str, decimal: char) -> Option<f64> {
    let cell = without_currency_code(cell);
    let grouping = if decimal == '.' { ',' } else { '.' };
    let is_decoration = |c: char| c.is_whitespace() || CURRENCIES.contains(&c) || "'’%)".contains(c);
    let bare = cell.replace(is_decoration, "").replace(['(', '−'], "-");
    let (whole, fraction) = bare.split_once(decimal).unwrap_or((&bare, ""));
    if !is_figure(cell) || whole.split(grouping).skip(1).any(|group| group.len() != 3) {
        return None;
    }
    format!("{}.{fraction}", whole.replace(grouping, "")).parse().ok()
}

//! Patterns, and bounds on the text that a function makes.

use datafusion::arrow::array::{ArrayRef, AsArray, BinaryArray, BooleanArray, StringArray};
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::logical_expr::Expr;
use leat_expr::Regex;
use leat_record::limits::MAX_RECORD_BYTES;
use leat_record::{Error, Result};

use super::{Kernel, shared};

/// A batch has thousands of rows, and all their results are in memory at once.
const MAX_REPEATS: i64 = 10_000;

/// Keeps the last thing parsed from a column of patterns, which nearly always holds only one.
pub struct Latest<T>(parking_lot::Mutex<Option<(String, std::sync::Arc<T>)>>);

impl<T> Default for Latest<T> {
    fn default() -> Self {
        Self(None.into())
    }
}

impl<T> Latest<T> {
    /// Calls `apply` for each row that has a pattern.
    pub fn each<R>(
        &self,
        patterns: &ArrayRef,
        parse: impl Fn(&str) -> Result<T>,
        mut apply: impl FnMut(usize, &T) -> Result<Option<R>>,
    ) -> Result<Vec<Option<R>>> {
        let mut latest = self.0.lock().clone();
        let mut results = Vec::new();
        for (row, pattern) in patterns.as_string::<i32>().iter().enumerate() {
            let Some(pattern) = pattern else {
                results.push(None);
                continue;
            };
            let (_, parsed) = match &mut latest {
                Some(known) if known.0 == pattern => known,
                slot => slot.insert((pattern.into(), parse(pattern)?.into())),
            };
            results.push(apply(row, parsed)?);
        }
        *self.0.lock() = latest;
        Ok(results)
    }
}

/// REGEXP, in the syntax that every other regular expression in a flow has.
pub fn matches(text: Expr, pattern: Expr) -> Expr {
    let latest = Latest::default();
    let run = move |arrays: &[ArrayRef]| {
        let texts: Vec<_> = arrays[0].as_string::<i32>().iter().collect();
        let test =
            |row: usize, regex: &Regex| texts[row].map(|text| regex.is_match(text)).transpose().map_err(Error::data);
        shared(BooleanArray::from(latest.each(&arrays[1], |source| Regex::new(source).map_err(Error::data), test)?))
    };
    Kernel::new("regexp", DataType::Boolean, run).call(vec![text, pattern])
}

/// Arrow's LIKE always escapes with a backslash. SQL's has no escape unless it names one.
pub fn like_pattern(pattern: Expr, escape: Option<char>) -> Expr {
    let translate = move |pattern: &str| {
        let mut translated = String::new();
        let mut characters = pattern.chars();
        while let Some(character) = characters.next() {
            if Some(character) == escape {
                translated.extend(['\\', characters.next().unwrap_or(character)]);
            } else if character == '\\' {
                translated.push_str("\\\\");
            } else {
                translated.push(character);
            }
        }
        translated
    };
    let run = move |arrays: &[ArrayRef]| {
        shared(StringArray::from_iter(arrays[0].as_string::<i32>().iter().map(|pattern| pattern.map(translate))))
    };
    Kernel::new(format!("pattern {escape:?}"), DataType::Utf8, run).call(vec![pattern])
}

/// The count for `repeat`, `lpad` or `rpad` of a text, unless the results would fill the memory.
pub fn bounded_count(count: Expr, text: Expr) -> Expr {
    let run = |arrays: &[ArrayRef]| {
        for (count, text) in arrays[0].as_primitive::<Int64Type>().iter().zip(arrays[1].as_string::<i32>()) {
            let count = count.unwrap_or(0);
            if count > MAX_REPEATS || count.max(0) as usize * text.map_or(0, str::len) > MAX_RECORD_BYTES {
                let limit = MAX_RECORD_BYTES >> 20;
                return Err(Error::data(format!(
                    "a text can be repeated or padded {MAX_REPEATS} times at most, and to {limit} MiB"
                )));
            }
        }
        Ok(arrays[0].clone())
    };
    Kernel::new("bounded count", DataType::Int64, run).can_fail(true).call(vec![count, text])
}

pub fn to_hex(bytes: Expr) -> Expr {
    let run = |arrays: &[ArrayRef]| {
        shared(StringArray::from_iter(arrays[0].as_binary::<i32>().iter().map(|bytes| bytes.map(hex::encode))))
    };
    Kernel::new("to hex", DataType::Utf8, run).call(vec![bytes])
}

pub fn from_hex(text: Expr) -> Expr {
    let decode = |text: &str| {
        hex::decode(text).map_err(|_| Error::data(format!("{} is not hexadecimal", leat_record::excerpt(text))))
    };
    let run = move |arrays: &[ArrayRef]| {
        shared(
            arrays[0]
                .as_string::<i32>()
                .iter()
                .map(|text| text.map(decode).transpose())
                .collect::<Result<BinaryArray>>()?,
        )
    };
    Kernel::new("from hex", DataType::Binary, run).can_fail(true).call(vec![text])
}

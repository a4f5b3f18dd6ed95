use super::math::{self, NO_WHOLE_RESULT};
use super::{Function, Outcome, method, on_text, source};
use crate::error::{Fault, excerpt};
use crate::eval::{Args, fits};
use crate::number::Number::Whole;
use crate::value::Type::{Number, Text};
use crate::value::Value::{self, Null};

#[rustfmt::skip]
pub(super) fn table() -> Vec<Function> {
    vec![
        method(Number, "toNumber()", Number,
            "As a whole number, without any fraction. A date gives milliseconds since 1970.",
            |subject, args| Ok(args.to_whole(&subject)?.into())),
        method(Number, "toDecimal()", Number, "As a decimal number.",
            |subject, _| Ok(subject.number()?.map(|number| number.as_f64()).into())),
        method(Number, "plus(number)", Number, "The sum. Null if either is null.",
            |subject, args| calculate(subject, args, i64::checked_add, |a, b| a + b)),
        method(Number, "minus(number)", Number, "The difference.",
            |subject, args| calculate(subject, args, i64::checked_sub, |a, b| a - b)),
        method(Number, "multiply(number)", Number, "The product.",
            |subject, args| calculate(subject, args, i64::checked_mul, |a, b| a * b)),
        method(Number, "divide(number)", Number, "The quotient. For two whole numbers, without its fraction.",
            |subject, args| calculate(subject, args, i64::checked_div, |a, b| a / b)),
        method(Number, "mod(number)", Number, "The remainder, with the sign of the subject.",
            |subject, args| calculate(subject, args, i64::checked_rem, |a, b| a % b)),
        method(Number, "toRadix(radix, width?)", Text,
            "Written in a base from 2 to 36, filled with zeros to a width.", to_radix),
        method(Text, "fromRadix(radix)", Number, "Read in a base from 2 to 36.", from_radix),
        method(Number, "math(method, number?)", Number,
            "Applies a method of Java's `Math`, such as `abs`, `round` or `pow`.",
            math::with_subject),
        source("math(method)", Number, "`math('random')` is a random decimal from 0 up to 1.", math::without_subject),
    ]
}

fn calculate<'a>(
    subject: Value<'a>,
    args: &Args<'_, 'a>,
    whole: fn(i64, i64) -> Option<i64>,
    decimal: fn(f64, f64) -> f64,
) -> Outcome<'a> {
    Ok(match subject.number()?.zip(args.number(0)?) {
        Some((Whole(a), Whole(b))) => whole(a, b).ok_or(NO_WHOLE_RESULT)?.into(),
        Some((a, b)) => decimal(a.as_f64(), b.as_f64()).into(),
        None => Null,
    })
}

fn radix(args: &Args) -> Result<Option<u32>, Fault> {
    match args.whole(0)? {
        Some(radix @ 2..=36) => Ok(Some(radix as u32)),
        Some(radix) => Err(format!("the radix must be from 2 to 36, not {radix}").into()),
        None => Ok(None),
    }
}

fn to_radix<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    let Some((number, radix)) = args.to_whole(&subject)?.zip(radix(args)?) else {
        return Ok(Null);
    };
    let base = u64::from(radix);
    let digits: Vec<_> =
        std::iter::successors(Some(number.unsigned_abs()), |rest| (*rest >= base).then(|| rest / base))
            .filter_map(|rest| char::from_digit((rest % base) as u32, radix))
            .collect();
    let width = args.whole(1)?.unwrap_or(0).max(0) as usize;
    fits(width)?;
    let mut text = String::from(if number < 0 { "-" } else { "" });
    text.extend(std::iter::repeat_n('0', width.saturating_sub(text.len() + digits.len())));
    text.extend(digits.iter().rev());
    Ok(text.into())
}

fn from_radix<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    on_text(subject, Null, |text| {
        let read = |radix| {
            i64::from_str_radix(&text, radix)
                .map_err(|_| format!("{} is not a 64-bit number in base {radix}", excerpt(&text)))
        };
        Ok(radix(args)?.map(read).transpose()?)
    })
}

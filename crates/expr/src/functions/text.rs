use super::{Function, Outcome, method, on_text, slice};
use crate::eval::{Args, fits};
use crate::value::Type::{Number, Text};
use crate::value::Value::{self, Null};

#[rustfmt::skip]
pub(super) fn table() -> Vec<Function> {
    vec![
        method(Text, "toString()", Text, "The subject as text.", |subject, _| Ok(subject.text().into())),
        method(Text, "toUpper()", Text, "In upper case.",
            |subject, _| on_text(subject, Null, |text| Ok(text.to_uppercase()))),
        method(Text, "toLower()", Text, "In lower case.",
            |subject, _| on_text(subject, Null, |text| Ok(text.to_lowercase()))),
        method(Text, "trim()", Text, "Without spaces, tabs and line ends at either end.", trim),
        method(Text, "length()", Number, "The number of characters. Null has 0.",
            |subject, _| Ok((subject.text_or_empty().chars().count() as i64).into())),
        method(Text, "append(text)", Text, "The subject, then the text.",
            |subject, args| Ok((subject.text_or_empty() + args.value(0)?.text_or_empty()).into())),
        method(Text, "prepend(text)", Text, "The text, then the subject.",
            |subject, args| Ok((args.value(0)?.text_or_empty() + subject.text_or_empty()).into())),
        method(Text, "substring(start, end?)", Text,
            "The characters from `start`, counted from 0, up to but not including `end`. Empty if either is out \
             of range.",
            substring),
        method(Text, "substringBefore(text)", Text, "What comes before the first occurrence, or all if there is none.",
            |subject, args| cut(subject, args, |text, mark| text.find(mark).map(|at| 0..at))),
        method(Text, "substringBeforeLast(text)", Text,
            "What comes before the last occurrence, or all if there is none.",
            |subject, args| cut(subject, args, |text, mark| text.rfind(mark).map(|at| 0..at))),
        method(Text, "substringAfter(text)", Text, "What comes after the first occurrence, or all if there is none.",
            |subject, args| cut(subject, args, |text, mark| text.find(mark).map(|at| at + mark.len()..text.len()))),
        method(Text, "substringAfterLast(text)", Text, "What comes after the last occurrence, or all if there is none.",
            |subject, args| cut(subject, args, |text, mark| text.rfind(mark).map(|at| at + mark.len()..text.len()))),
        method(Text, "padLeft(length, padding?)", Text, "Filled at the start to a length, by default with `_`.",
            |subject, args| pad(subject, args, |text, padding| padding + text)),
        method(Text, "padRight(length, padding?)", Text, "Filled at the end to a length, by default with `_`.",
            |subject, args| pad(subject, args, |text, padding| format!("{text}{padding}"))),
        method(Text, "repeat(times, most?)", Text,
            "Repeated so many times, or a random number of times up to `most`.", repeat),
        method(Text, "evaluateELString()", Text, "Evaluates the subject as an expression.",
            |subject, args| Ok(args.scope.reevaluate(&subject.text_or_empty())?.into())),
    ]
}

fn trim<'a>(subject: Value<'a>, _: &Args<'_, 'a>) -> Outcome<'a> {
    on_text(subject, Null, |text| {
        let blank = |c| c <= ' ';
        let end = text.trim_end_matches(blank).len();
        let start = end - text[..end].trim_start_matches(blank).len();
        Ok(slice(text, start..end))
    })
}

fn substring<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    on_text(subject, "", |text| {
        let offset = |index| {
            let mut offsets = text.char_indices().map(|(at, _)| at).chain([text.len()]);
            offsets.nth(usize::try_from(index).ok()?)
        };
        let start = offset(args.required(0, Args::whole)?);
        let end = if args.count() > 1 { offset(args.required(1, Args::whole)?) } else { Some(text.len()) };
        Ok(match start.zip(end) {
            Some((start, end)) if start <= end => slice(text, start..end),
            _ => "".into(),
        })
    })
}

type Locate = fn(&str, &str) -> Option<std::ops::Range<usize>>;

fn cut<'a>(subject: Value<'a>, args: &Args<'_, 'a>, locate: Locate) -> Outcome<'a> {
    on_text(subject, "", |text| {
        let mark = args.text(0)?.filter(|mark| !mark.is_empty());
        Ok(match mark.and_then(|mark| locate(&text, &mark)) {
            Some(range) => slice(text, range),
            None => text,
        })
    })
}

fn pad<'a>(subject: Value<'a>, args: &Args<'_, 'a>, attach: fn(&str, String) -> String) -> Outcome<'a> {
    on_text(subject, Null, |text| {
        // As in NiFi, a length that is no positive 32-bit number asks for no padding.
        let length = args.whole(0)?.and_then(|length| i32::try_from(length).ok()).unwrap_or(0);
        let missing = (length.max(0) as usize).saturating_sub(text.chars().count());
        fits(missing)?;
        let padding = args.text(1)?.filter(|padding| !padding.is_empty()).unwrap_or("_".into());
        Ok(attach(&text, padding.chars().cycle().take(missing).collect()))
    })
}

fn repeat<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    on_text(subject, "", |text| {
        let least = args.required(0, Args::whole)?;
        let most = if args.count() > 1 { args.required(1, Args::whole)? } else { least };
        if least < 1 || most < least {
            return Err("the number of times must be at least 1, and no more than `most`".into());
        }
        fits(text.len().saturating_mul(most as usize))?;
        Ok(text.repeat(fastrand::i64(least..=most) as usize))
    })
}

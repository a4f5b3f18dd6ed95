//! The functions of text and of floating point that are DataFusion's own.

use std::sync::Arc;

use datafusion::functions::{math, regex, string, unicode};
use datafusion::logical_expr::{Expr, ScalarUDF, cast, lit};

use super::Kind::{Bool, Float, Int, Text};
use super::{Kind, Typed};
use crate::kernels::text;
use crate::mistake::{Mistake, Result};

struct Function {
    make: fn() -> Arc<ScalarUDF>,
    /// What each argument is cast to. The last stands for any further ones.
    takes: &'static [Kind],
    least: usize,
    most: usize,
    gives: Kind,
}

fn named(name: &str) -> Option<Function> {
    let fixed =
        |make, takes: &'static [Kind], gives| Function { make, takes, least: takes.len(), most: takes.len(), gives };
    let last_optional =
        |make, takes: &'static [Kind], gives| Function { least: takes.len() - 1, ..fixed(make, takes, gives) };
    let of_float = |make| fixed(make, &[Float], Float);
    Some(match name {
        "upper" => fixed(string::upper, &[Text], Text),
        "lower" => fixed(string::lower, &[Text], Text),
        "initcap" => fixed(unicode::initcap, &[Text], Text),
        "reverse" => fixed(unicode::reverse, &[Text], Text),
        "length" | "char_length" | "character_length" => fixed(unicode::character_length, &[Text], Int),
        "octet_length" => fixed(string::octet_length, &[Text], Int),
        "ascii" => fixed(string::ascii, &[Text], Int),
        "chr" => fixed(string::chr, &[Int], Text),
        "btrim" => last_optional(string::btrim, &[Text, Text], Text),
        "ltrim" => last_optional(string::ltrim, &[Text, Text], Text),
        "rtrim" => last_optional(string::rtrim, &[Text, Text], Text),
        "lpad" => last_optional(unicode::lpad, &[Text, Int, Text], Text),
        "rpad" => last_optional(unicode::rpad, &[Text, Int, Text], Text),
        "repeat" => fixed(string::repeat, &[Text, Int], Text),
        "left" => fixed(unicode::left, &[Text, Int], Text),
        "right" => fixed(unicode::right, &[Text, Int], Text),
        "substr" => last_optional(unicode::substr, &[Text, Int, Int], Text),
        "split_part" => fixed(string::split_part, &[Text, Text, Int], Text),
        "strpos" => fixed(unicode::strpos, &[Text, Text], Int),
        "replace" => fixed(string::replace, &[Text, Text, Text], Text),
        "translate" => fixed(unicode::translate, &[Text, Text, Text], Text),
        "starts_with" => fixed(string::starts_with, &[Text, Text], Bool),
        "ends_with" => fixed(string::ends_with, &[Text, Text], Bool),
        "contains" => fixed(string::contains, &[Text, Text], Bool),
        "concat" => Function { most: usize::MAX, ..fixed(string::concat, &[Text], Text) },
        "concat_ws" => Function { most: usize::MAX, ..fixed(string::concat_ws, &[Text, Text], Text) },
        "regexp_like" => last_optional(regex::regexp_like, &[Text, Text, Text], Bool),
        "regexp_replace" => last_optional(regex::regexp_replace, &[Text, Text, Text, Text], Text),
        "uuid" => fixed(string::uuid, &[], Text),
        "random" => fixed(math::random, &[], Float),
        "pi" => fixed(math::pi, &[], Float),
        "power" | "pow" => fixed(math::power, &[Float, Float], Float),
        "atan2" => fixed(math::atan2, &[Float, Float], Float),
        "signum" => of_float(math::signum),
        "sqrt" => of_float(math::sqrt),
        "exp" => of_float(math::exp),
        "ln" => of_float(math::ln),
        "log10" => of_float(math::log10),
        "log2" => of_float(math::log2),
        "sin" => of_float(math::sin),
        "cos" => of_float(math::cos),
        "tan" => of_float(math::tan),
        "asin" => of_float(math::asin),
        "acos" => of_float(math::acos),
        "atan" => of_float(math::atan),
        "degrees" => of_float(math::degrees),
        "radians" => of_float(math::radians),
        _ => return None,
    })
}

pub fn has(name: &str) -> bool {
    named(name).is_some()
}

pub fn wrong_count(name: &str, least: usize, most: usize) -> Mistake {
    Mistake::new(match (least, most) {
        (1, 1) => format!("{name}() takes 1 argument"),
        _ if least == most => format!("{name}() takes {least} arguments"),
        (_, usize::MAX) => format!("{name}() takes {least} or more arguments"),
        _ => format!("{name}() takes {least} to {most} arguments"),
    })
}

pub fn call(name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let function = named(name).ok_or_else(|| Mistake::new(format!("no such function: {name}")))?;
    if !(function.least..=function.most).contains(&arguments.len()) {
        return Err(wrong_count(name, function.least, function.most));
    }
    let kinds = function.takes.iter().chain(function.takes.last().into_iter().cycle());
    let cast_one = |(argument, kind): (Typed, &Kind)| Ok(argument.cast(*kind)?.expr);
    let mut arguments: Vec<Expr> = arguments.into_iter().zip(kinds).map(cast_one).collect::<Result<_>>()?;
    match name {
        "repeat" => {
            arguments[1] =
                text::bounded_count(arguments[1].clone(), Typed::new(arguments[0].clone(), Text).repeatable()?.expr)
        }
        "lpad" | "rpad" => arguments[1] = text::bounded_count(arguments[1].clone(), lit(" ")),
        // SQLite counts such a start from the end, and standard SQL gives the whole text.
        "substr" if arguments[1].as_literal().is_some_and(|start| *start < 0_i64.into()) => {
            return Err(Mistake::new("substr() from a negative position is SQLite's; write right(text, count)"));
        }
        _ => {}
    }
    Ok(Typed::new(cast((function.make)().call(arguments), function.gives.arrow()), function.gives))
}

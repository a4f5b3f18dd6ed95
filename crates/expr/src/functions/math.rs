//! The methods of `java.lang.Math`.

use super::Outcome;
use crate::error::excerpt;
use crate::eval::Args;
use crate::number::Number::{self, Decimal, Whole};
use crate::value::Value;

pub(super) const NO_WHOLE_RESULT: &str = "this divides by zero, or its result does not fit in 64 bits";

pub(super) enum Method {
    Random,
    Decimal(fn(f64) -> f64),
    Decimals(fn(f64, f64) -> f64),
    One(fn(Number) -> Option<Number>),
    Two(fn(Number, Number) -> Option<Number>),
    Whole(fn(i64) -> Option<i64>),
    Wholes(fn(i64, i64) -> Option<i64>),
}

impl Method {
    pub fn named(name: &str) -> Result<Method, String> {
        Ok(match name {
            "random" => Method::Random,
            "sin" => Method::Decimal(f64::sin),
            "cos" => Method::Decimal(f64::cos),
            "tan" => Method::Decimal(f64::tan),
            "asin" => Method::Decimal(f64::asin),
            "acos" => Method::Decimal(f64::acos),
            "atan" => Method::Decimal(f64::atan),
            "sinh" => Method::Decimal(f64::sinh),
            "cosh" => Method::Decimal(f64::cosh),
            "tanh" => Method::Decimal(f64::tanh),
            "toRadians" => Method::Decimal(f64::to_radians),
            "toDegrees" => Method::Decimal(f64::to_degrees),
            "exp" => Method::Decimal(f64::exp),
            "expm1" => Method::Decimal(f64::exp_m1),
            "log" => Method::Decimal(f64::ln),
            "log10" => Method::Decimal(f64::log10),
            "log1p" => Method::Decimal(f64::ln_1p),
            "sqrt" => Method::Decimal(f64::sqrt),
            "cbrt" => Method::Decimal(f64::cbrt),
            "ceil" => Method::Decimal(f64::ceil),
            "floor" => Method::Decimal(f64::floor),
            "rint" => Method::Decimal(f64::round_ties_even),
            "nextUp" => Method::Decimal(f64::next_up),
            "nextDown" => Method::Decimal(f64::next_down),
            "ulp" => Method::Decimal(|x| x.abs().next_up() - x.abs()),
            "signum" => Method::Decimal(|x| if x == 0.0 { x } else { x.signum() }),
            "pow" => Method::Decimals(f64::powf),
            "atan2" => Method::Decimals(f64::atan2),
            "hypot" => Method::Decimals(f64::hypot),
            "copySign" => Method::Decimals(f64::copysign),
            "scalb" => Method::Decimals(|x, power| x * power.trunc().exp2()),
            "IEEEremainder" => Method::Decimals(|a, b| (-b).mul_add((a / b).round_ties_even(), a)),
            "nextAfter" => Method::Decimals(|x, towards| towards.max(x.next_down()).min(x.next_up())),
            "getExponent" => Method::One(|x| Some(Whole((x.as_f64().to_bits() >> 52 & 0x7FF) as i64 - 1023))),
            "abs" | "absExact" => Method::One(|x| match x {
                Whole(x) => x.checked_abs().map(Whole),
                Decimal(x) => Some(Decimal(x.abs())),
            }),
            "round" => Method::One(|x| match x {
                Decimal(x) => Some(Whole(if x - x.floor() < 0.5 { x.floor() } else { x.ceil() } as i64)),
                whole => Some(whole),
            }),
            "max" => Method::Two(|a, b| Some(choose(a, b, i64::max, f64::max))),
            "min" => Method::Two(|a, b| Some(choose(a, b, i64::min, f64::min))),
            "negateExact" => Method::Whole(i64::checked_neg),
            "incrementExact" => Method::Whole(|x| x.checked_add(1)),
            "decrementExact" => Method::Whole(|x| x.checked_sub(1)),
            "toIntExact" => Method::Whole(|x| i32::try_from(x).ok().map(i64::from)),
            "addExact" => Method::Wholes(i64::checked_add),
            "subtractExact" => Method::Wholes(i64::checked_sub),
            "multiplyExact" => Method::Wholes(i64::checked_mul),
            "divideExact" => Method::Wholes(i64::checked_div),
            "multiplyHigh" => Method::Wholes(|a, b| Some(((i128::from(a) * i128::from(b)) >> 64) as i64)),
            "floorDiv" | "floorDivExact" => Method::Wholes(|a, b| Some(divide(a, b, -1)?.0)),
            "floorMod" => Method::Wholes(|a, b| Some(divide(a, b, -1)?.1)),
            "ceilDiv" | "ceilDivExact" => Method::Wholes(|a, b| Some(divide(a, b, 1)?.0)),
            "ceilMod" => Method::Wholes(|a, b| Some(divide(a, b, 1)?.1)),
            _ => {
                return Err(format!("{} is not a supported method of Java's Math", excerpt(name)));
            }
        })
    }
}

fn choose(a: Number, b: Number, whole: fn(i64, i64) -> i64, decimal: fn(f64, f64) -> f64) -> Number {
    match (a, b) {
        (Whole(a), Whole(b)) => Whole(whole(a, b)),
        _ => Decimal(decimal(a.as_f64(), b.as_f64())),
    }
}

/// The quotient, rounded down (`direction` -1) or up (1), and its remainder.
fn divide(a: i64, b: i64, direction: i64) -> Option<(i64, i64)> {
    let quotient = a.checked_div(b)?;
    let remainder = a % b;
    let rounds = remainder.signum() * b.signum() == direction;
    Some(if rounds { (quotient + direction, remainder - direction.wrapping_mul(b)) } else { (quotient, remainder) })
}

pub(super) fn with_subject<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    let second = args.number(1)?;
    let (Some(method), Some(first)) = (args.compiled::<Method>(0)?, subject.number()?) else {
        return Ok(Value::Null);
    };
    let result = match (&*method, first, second) {
        (_, _, None) if args.count() > 1 => return Ok(Value::Null),
        (Method::Decimal(run), x, None) => Some(Decimal(run(x.as_f64()))),
        (Method::Decimals(run), a, Some(b)) => Some(Decimal(run(a.as_f64(), b.as_f64()))),
        (Method::One(run), x, None) => run(x),
        (Method::Two(run), a, Some(b)) => run(a, b),
        (Method::Whole(run), Whole(x), None) => run(x).map(Whole),
        (Method::Wholes(run), Whole(a), Some(Whole(b))) => run(a, b).map(Whole),
        (method, ..) => return Err(usage(method).into()),
    };
    Ok(result.ok_or(NO_WHOLE_RESULT)?.into())
}

pub(super) fn without_subject<'a>(_: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    match &*args.required(0, Args::compiled::<Method>)? {
        Method::Random => Ok(fastrand::f64().into()),
        method => Err(usage(method).into()),
    }
}

fn usage(method: &Method) -> &'static str {
    match method {
        Method::Random => "this method takes no subject",
        Method::Decimal(_) | Method::One(_) => "this method takes a subject and no other number",
        Method::Decimals(_) | Method::Two(_) => "this method takes a subject and one other number",
        Method::Whole(_) => "this method takes a whole number as its subject, and no other",
        Method::Wholes(_) => "this method takes two whole numbers",
    }
}

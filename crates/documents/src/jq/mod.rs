//! jq filters, run by jaq within limits on time and on recursion.

mod convert;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use jaq_core::data::{DataT, HasLut};
use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Filter, Lut, Native, Vars, native};
use jaq_json::Val;
use serde_json::Value;

/// jaq parses and compiles by recursion, so a filter's length is bounded and its stack is large.
const MAX_FILTER_BYTES: usize = 16_000;
const COMPILER_STACK_BYTES: usize = 256 << 20;
/// Half of what a thread has by default.
const MAX_STACK_BYTES: usize = 1 << 20;
const STEPS_BETWEEN_CLOCK_READS: u32 = 256;

pub struct Program(Filter<Guarded>);

struct Guarded;

impl DataT for Guarded {
    type V<'a> = Val;
    type Data<'a> = &'a Guard<'a>;
}

struct Guard<'a> {
    lut: &'a Lut<Guarded>,
    started: Instant,
    time_limit: Duration,
    steps: Cell<u32>,
}

/// Unwinds out of a filter, past any `try` in it.
struct Stop(&'static str);

impl<'a> HasLut<'a, Guarded> for &'a Guard<'a> {
    /// jaq asks for this at every step, and offers no other way to interrupt it.
    fn lut(&self) -> &'a Lut<Guarded> {
        let steps = self.steps.get().wrapping_add(1);
        self.steps.set(steps);
        // The guard lives on the stack, where the run began.
        if (&raw const steps).addr().abs_diff(std::ptr::from_ref(*self).addr()) > MAX_STACK_BYTES {
            resume_unwind(Box::new(Stop("It recurses too deeply.")));
        }
        if steps.is_multiple_of(STEPS_BETWEEN_CLOCK_READS) && self.started.elapsed() > self.time_limit {
            resume_unwind(Box::new(Stop("It ran past its `time_limit`.")));
        }
        self.lut
    }
}

fn definitions(code: &'static str) -> Vec<load::parse::Def<&'static str>> {
    load::parse(code, |parser| parser.defs()).expect("valid built-in definitions")
}

fn natives() -> impl Iterator<Item = native::Fun<Guarded>> {
    let check_nesting = Native::<Guarded>::new(|(_, value)| {
        let checked = match &value {
            Val::TStr(text) | Val::BStr(text) => crate::json::check_nesting(text),
            _ => Ok(()),
        };
        native::bome(checked.map(|()| value).map_err(jaq_core::Error::str))
    });
    let stock = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    let guarded = stock.filter_map(|(name, arguments, run)| match name {
        "env" => None,
        "range" => Some(("unchecked_range", arguments, run)),
        "fromjson" => Some(("unchecked_fromjson", arguments, run)),
        // These would write the data into the program's log.
        "debug_empty" | "stderr_empty" => {
            Some((name, arguments, Native::<Guarded>::new(|_| Box::new(std::iter::empty()))))
        }
        _ => Some((name, arguments, run)),
    });
    guarded.chain([("check_nesting", native::v(0), check_nesting)])
}

impl Program {
    pub fn new(code: &str) -> Result<Program, String> {
        if code.len() > MAX_FILTER_BYTES {
            return Err(format!("it is longer than {MAX_FILTER_BYTES} bytes; split it over several processors"));
        }
        std::thread::scope(|scope| {
            let compiler = std::thread::Builder::new().stack_size(COMPILER_STACK_BYTES);
            let compiling =
                compiler.spawn_scoped(scope, || Program::compile(code)).map_err(|error| error.to_string())?;
            compiling.join().unwrap_or_else(|panic| resume_unwind(panic))
        })
    }

    fn compile(code: &str) -> Result<Program, String> {
        let stock = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs());
        let all = definitions(include_str!("prelude.jq"))
            .into_iter()
            .chain(stock)
            .chain(definitions(include_str!("extras.jq")));
        let arena = Arena::default();
        let modules = Loader::new(all).load(&arena, File { code, path: () }).map_err(|errors| {
            let at = |part: &str| {
                let offset = part.as_ptr().addr().wrapping_sub(code.as_ptr().addr());
                code.get(..offset).unwrap_or(code).chars().count() + 1
            };
            let describe = |(_, error): (_, load::Error<&str>)| match error {
                load::Error::Io(_) => Some("it cannot import files".into()),
                load::Error::Lex(errors) => errors
                    .first()
                    .map(|(wanted, rest)| format!("expected {} at character {}", wanted.as_str(), at(rest))),
                load::Error::Parse(errors) => errors
                    .first()
                    .map(|(wanted, found)| format!("expected {} at character {}", wanted.as_str(), at(found))),
            };
            errors.into_iter().find_map(describe).unwrap_or_default()
        })?;
        let mut imports = false;
        let _ = load::import(&modules, |_| {
            imports = true;
            Ok(())
        });
        if imports {
            return Err("it cannot import files".into());
        }
        let compiler = Compiler::default().with_funs(natives()).with_global_vars(["$attributes"]);
        compiler.compile(modules).map(Program).map_err(|errors| {
            let first = errors.into_iter().flat_map(|(_, errors)| errors).next();
            first.map(|(name, kind)| format!("there is no {} `{name}`", kind.as_str())).unwrap_or_default()
        })
    }

    pub fn with_attributes(&self, attributes: BTreeMap<String, String>) -> Bound<'_> {
        let attributes = Val::obj(attributes.into_iter().map(|(name, value)| (name.into(), value.into())).collect());
        Bound { filter: &self.0, attributes }
    }
}

/// A program with one FlowFile's attributes.
pub struct Bound<'p> {
    filter: &'p Filter<Guarded>,
    attributes: Val,
}

impl Bound<'_> {
    pub fn run(
        &self,
        input: Value,
        time_limit: Duration,
        mut emit: impl FnMut(Value) -> Result<(), String>,
    ) -> Result<(), String> {
        let guard = Guard { lut: &self.filter.lut, started: Instant::now(), time_limit, steps: Cell::new(0) };
        let run = AssertUnwindSafe(|| {
            let context = Ctx::<Guarded>::new(&guard, Vars::new([self.attributes.clone()]));
            for result in self.filter.id.run((context, convert::to_jaq(input))) {
                match result.map_err(|exception| exception.get_err().map_err(|other| other.get_halt())) {
                    Ok(value) => emit(convert::from_jaq(&value, 0)?)?,
                    Err(Ok(error)) => return Err(error.to_string()),
                    Err(Err(Ok(0))) => break,
                    Err(Err(_)) => return Err("It halted with an error.".into()),
                }
            }
            Ok(())
        });
        catch_unwind(run).unwrap_or_else(|panic| match panic.downcast::<Stop>() {
            Ok(stop) => Err(stop.0.into()),
            Err(panic) => resume_unwind(panic),
        })
    }
}

//! Walks a compiled expression. Text is borrowed from the attributes for as long as nothing changes it.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;

use crate::attributes::look_up;
use crate::error::{Fault, excerpt};
use crate::functions::{Body, Outcome};
use crate::number::{Number, format_double};
use crate::tree::{Call, Chain, Fold, Node, Part, Subject, Template};
use crate::value::{Type, Value};
use crate::{Attributes, EvalError, InvalidNumber, MAX_RESULT_BYTES, MAX_STEPS};

/// How deep `evaluateELString` may call itself.
const MAX_REEVALUATIONS: usize = 4;

pub(crate) fn fits(bytes: usize) -> Result<(), Fault> {
    if bytes > MAX_RESULT_BYTES {
        return Err(format!("the result is over the limit of {} MiB", MAX_RESULT_BYTES >> 20).into());
    }
    Ok(())
}

pub(crate) struct Scope<'a> {
    pub attributes: &'a dyn Attributes,
    pub invalid_number: InvalidNumber,
    steps: Cell<usize>,
    reevaluations: usize,
}

impl<'a> Scope<'a> {
    pub fn new(attributes: &'a dyn Attributes, invalid_number: InvalidNumber) -> Self {
        Scope { attributes, invalid_number, steps: Cell::new(0), reevaluations: 0 }
    }

    pub fn spend(&self, steps: usize) -> Result<(), Fault> {
        self.steps.set(self.steps.get() + steps);
        if self.steps.get() > MAX_STEPS {
            return Err(format!("the evaluation is over the limit of {MAX_STEPS} steps").into());
        }
        Ok(())
    }

    pub fn template(&self, template: &'a Template) -> Result<Cow<'a, str>, EvalError> {
        match template.0.as_slice() {
            [Part::Plain(text)] => Ok(text.into()),
            [Part::Chain(chain)] => Ok(self.chain(chain)?.text_or_empty()),
            _ => self.concatenate(template, |text| text).map(Cow::Owned),
        }
    }

    pub fn concatenate(
        &self,
        template: &'a Template,
        mut escape: impl FnMut(Cow<'a, str>) -> Cow<'a, str>,
    ) -> Result<String, EvalError> {
        let mut result = String::with_capacity(64);
        for part in &template.0 {
            match part {
                Part::Plain(text) => result.push_str(text),
                Part::Chain(chain) => {
                    let text = escape(self.chain(chain)?.text_or_empty());
                    fits(result.len() + text.len()).map_err(|fault| fault.at(chain.column, "${…}"))?;
                    result.push_str(&text);
                }
            }
        }
        Ok(result)
    }

    /// Compiles and evaluates text that is only known now.
    pub fn reevaluate(&self, source: &str) -> Result<String, Fault> {
        if self.reevaluations == MAX_REEVALUATIONS {
            return Err(format!("it calls itself more than {MAX_REEVALUATIONS} deep").into());
        }
        self.spend(source.len())?;
        let template = crate::parser::parse(source).map_err(|error| format!("in its subject, {error}"))?;
        let inner = Scope {
            attributes: self.attributes,
            invalid_number: self.invalid_number,
            steps: self.steps.clone(),
            reevaluations: self.reevaluations + 1,
        };
        let result = inner.template(&template).map_err(|error| error.message)?;
        self.steps.set(inner.steps.get());
        Ok(result.into_owned())
    }

    fn node(&self, node: &'a Node) -> Result<Value<'a>, EvalError> {
        Ok(match node {
            Node::Null => Value::Null,
            Node::Bool(truth) => Value::Bool(*truth),
            Node::Number(number) => Value::Number(*number),
            Node::Chain(chain) => self.chain(chain)?,
            Node::Text(template) => match template.0.as_slice() {
                [Part::Chain(chain)] => self.chain(chain)?.text().into(),
                _ => self.template(template)?.into(),
            },
        })
    }

    fn chain(&self, chain: &'a Chain) -> Result<Value<'a>, EvalError> {
        let (value, rest) = match &chain.subject {
            Subject::Attribute(name) => {
                let value = self.node(name)?.text().and_then(|name| look_up(self.attributes, &name));
                (value.into(), &chain.calls[..])
            }
            Subject::Call(call) => (self.call(Value::Null, call)?, &chain.calls[..]),
            Subject::Many { select, mapped, fold } => {
                let (each, rest) = chain.calls.split_at(*mapped);
                let value = (self.many(select, each, *fold, rest.first()))
                    .map_err(|fault| fault.at(select.column, select.function.name))?;
                (value, rest.get(1..).unwrap_or_default())
            }
        };
        self.calls(value, rest)
    }

    fn calls(&self, subject: Value<'a>, calls: &'a [Call]) -> Result<Value<'a>, EvalError> {
        calls.iter().try_fold(subject, |value, call| self.call(value, call))
    }

    fn call(&self, subject: Value<'a>, call: &'a Call) -> Result<Value<'a>, EvalError> {
        let run = || {
            self.spend(1)?;
            let value = match call.function.body {
                Body::Plain(run) => {
                    let args = Args { call, scope: self };
                    let wants_number = call.function.subject == Some(Type::Number);
                    let subject = if wants_number { args.to_number(&subject)?.into() } else { subject };
                    run(subject, &args)?
                }
                Body::Reduce(fold) => self.fold(fold, [Ok(subject)].into_iter(), Some(call))?,
                Body::Select(..) => unreachable!("the checker makes a selection a Subject::Many"),
            };
            if let Value::Text(text) = &value {
                fits(text.len())?;
            }
            Ok(value)
        };
        run().map_err(|fault: Fault| fault.at(call.column, call.function.name))
    }

    fn many(&self, select: &'a Call, each: &'a [Call], fold: Fold, reducer: Option<&'a Call>) -> Outcome<'a> {
        let Body::Select(_, run) = select.function.body else {
            unreachable!("the checker makes only a selection a Subject::Many")
        };
        let mut values = run(&Args { call: select, scope: self })?;
        self.spend(values.len())?;
        if values.is_empty() {
            // So that "all of none" is false, and `isNull` can ask whether there are any.
            values.push(Value::Null);
        }
        self.fold(fold, values.into_iter().map(|value| self.calls(value, each)), reducer)
    }

    fn fold(
        &self,
        fold: Fold,
        results: impl Iterator<Item = Result<Value<'a>, EvalError>>,
        reducer: Option<&'a Call>,
    ) -> Outcome<'a> {
        match fold {
            Fold::Any | Fold::All => {
                let decisive = fold == Fold::Any;
                for result in results {
                    if result?.boolean()?.unwrap_or(false) == decisive {
                        return Ok(decisive.into());
                    }
                }
                Ok((!decisive).into())
            }
            Fold::Count => {
                let mut count = 0;
                for result in results {
                    count += i64::from(!matches!(result?, Value::Null | Value::Bool(false)));
                }
                Ok(count.into())
            }
            Fold::Join => {
                let delimiter = reducer.map(|call| Args { call, scope: self }.text(0)).transpose()?;
                let delimiter = delimiter.flatten().unwrap_or_default();
                let mut joined = String::new();
                for (index, result) in results.enumerate() {
                    if index > 0 {
                        joined.push_str(&delimiter);
                    }
                    joined.push_str(&result?.text_or_empty());
                    fits(joined.len())?;
                }
                Ok(joined.into())
            }
        }
    }
}

/// A call's arguments, each evaluated only when it is asked for. One that is left out is null.
pub(crate) struct Args<'s, 'a> {
    call: &'a Call,
    pub scope: &'s Scope<'a>,
}

impl<'a> Args<'_, 'a> {
    pub fn count(&self) -> usize {
        self.call.arguments.len()
    }

    pub fn value(&self, index: usize) -> Outcome<'a> {
        match self.call.arguments.get(index) {
            Some(argument) => Ok(self.scope.node(&argument.node)?),
            None => Ok(Value::Null),
        }
    }

    pub fn text(&self, index: usize) -> Result<Option<Cow<'a, str>>, Fault> {
        Ok(self.value(index)?.text())
    }

    pub fn number(&self, index: usize) -> Result<Option<Number>, Fault> {
        self.to_number(&self.value(index)?)
    }

    pub fn whole(&self, index: usize) -> Result<Option<i64>, Fault> {
        self.to_whole(&self.value(index)?)
    }

    /// Blank text is null, as a missing value is.
    fn to_number(&self, value: &Value) -> Result<Option<Number>, Fault> {
        let number = value.number()?;
        let Value::Text(text) = value else { return Ok(number) };
        let is_number = number.is_some_and(|number| !number.as_f64().is_nan());
        if is_number || self.scope.invalid_number == InvalidNumber::Null {
            return Ok(number);
        }
        if self.call.is_null_handled || text.trim().is_empty() {
            return Ok(None);
        }
        Err(format!(
            "{} is not a number; {}, give it a value with `:toDecimal():replaceNull(…)`, \
             or set `invalid_number` to \"null\"",
            excerpt(text),
            self.scope.attributes.number_advice()
        )
        .into())
    }

    /// Drops the fraction. Java also makes 0 of NaN, and the largest whole number of any larger one.
    pub fn to_whole(&self, value: &Value) -> Result<Option<i64>, Fault> {
        let number = self.to_number(value)?;
        if let Some(Number::Decimal(decimal)) = number
            && self.scope.invalid_number == InvalidNumber::Fail
            && !(i64::MIN as f64..i64::MAX as f64).contains(&decimal)
        {
            return Err(format!("{} does not fit in a whole number of 64 bits", format_double(decimal)).into());
        }
        Ok(number.map(Number::as_i64))
    }

    /// Fetches an argument that the function cannot do without.
    pub fn required<T>(
        &self,
        index: usize,
        fetch: impl Fn(&Self, usize) -> Result<Option<T>, Fault>,
    ) -> Result<T, Fault> {
        fetch(self, index)?
            .ok_or_else(|| format!("its argument `{}` has no usable value", self.call.function.parameter(index)).into())
    }

    /// The argument as the regex, date pattern or the like that its name in the signature stands for.
    pub fn compiled<T: Send + Sync + 'static>(&self, index: usize) -> Result<Option<Arc<T>>, Fault> {
        let Some(argument) = self.call.arguments.get(index) else {
            return Ok(None);
        };
        let shared = match &argument.compiled {
            Some(shared) => shared.clone(),
            None => {
                let Some(text) = self.text(index)? else {
                    return Ok(None);
                };
                let mut last = argument.last_compiled.lock().unwrap_or_else(|e| e.into_inner());
                match &*last {
                    Some((source, shared)) if *source == text => shared.clone(),
                    _ => {
                        let compile = self.call.function.compiler(index).expect("a compiled parameter");
                        let shared = compile(&text)?;
                        *last = Some((text.into_owned(), shared.clone()));
                        shared
                    }
                }
            }
        };
        Ok(Some(shared.downcast().expect("the type that the parameter's name stands for")))
    }
}

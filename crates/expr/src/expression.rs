use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::eval::Scope;
use crate::tree::{Part, Template};
use crate::{Attributes, EvalError, InvalidNumber, ParseError};

/// Text with `${…}` in it, compiled. Clones share the compiled form.
#[derive(Clone)]
pub struct Expression {
    source: Arc<str>,
    template: Arc<Template>,
    invalid_number: InvalidNumber,
}

impl Expression {
    pub fn parse(source: &str) -> Result<Expression, ParseError> {
        let template = Arc::new(crate::parser::parse(source)?);
        Ok(Expression { source: source.into(), template, invalid_number: InvalidNumber::Fail })
    }

    /// An expression whose value is `text`, whatever that holds.
    pub fn literal(text: &str) -> Expression {
        let template = Arc::new(Template(vec![Part::Plain(text.into())]));
        Expression { source: text.into(), template, invalid_number: InvalidNumber::Fail }
    }

    pub fn with_invalid_number(self, invalid_number: InvalidNumber) -> Expression {
        Expression { invalid_number, ..self }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// The value, if there is no `${…}` to evaluate.
    pub fn as_literal(&self) -> Option<&str> {
        self.template.as_literal()
    }

    /// The plain text before the first `${…}`.
    pub fn literal_prefix(&self) -> &str {
        match self.template.0.first() {
            Some(Part::Plain(text)) => text,
            _ => "",
        }
    }

    /// Null gives empty text.
    pub fn evaluate(&self, attributes: &dyn Attributes) -> Result<String, EvalError> {
        self.evaluate_cow(attributes).map(Cow::into_owned)
    }

    /// Does not allocate for a literal, a lone attribute, or a test's `true` or `false`.
    pub fn evaluate_cow<'a>(&'a self, attributes: &'a dyn Attributes) -> Result<Cow<'a, str>, EvalError> {
        Scope::new(attributes, self.invalid_number).template(&self.template)
    }

    /// Passes the value of each outermost `${…}` through `escape`, and leaves the text around them as it is.
    pub fn evaluate_escaped(
        &self,
        attributes: &dyn Attributes,
        mut escape: impl FnMut(&str) -> String,
    ) -> Result<String, EvalError> {
        Scope::new(attributes, self.invalid_number).concatenate(&self.template, |text| escape(&text).into())
    }

    /// As [`Self::evaluate_escaped`], where the escape depends on the place. `escape` gets the text so
    /// far, the name of the last function that the `${…}` calls, and its value.
    pub fn evaluate_in_place<E: From<EvalError>>(
        &self,
        attributes: &dyn Attributes,
        mut escape: impl FnMut(&str, &str, &str) -> Result<String, E>,
    ) -> Result<String, E> {
        let mut values = Vec::new();
        self.evaluate_escaped(attributes, |value| {
            values.push(value.to_owned());
            value.into()
        })?;
        let mut values = values.into_iter();
        let mut result = String::new();
        for part in &self.template.0 {
            match part {
                Part::Plain(text) => result += text,
                Part::Chain(chain) => {
                    let function = chain.calls.last().map_or("", |call| call.function.name);
                    result += &escape(&result, function, &values.next().unwrap_or_default())?;
                }
            }
        }
        Ok(result)
    }
}

impl Default for Expression {
    fn default() -> Self {
        Expression::literal("")
    }
}

impl std::str::FromStr for Expression {
    type Err = ParseError;

    fn from_str(source: &str) -> Result<Self, ParseError> {
        Expression::parse(source)
    }
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Expression").field(&self.source).finish()
    }
}

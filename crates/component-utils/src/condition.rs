use leat_expr::{Attributes, Expression};
use leat_sdk::{Error, Result};

/// Evaluates a condition. No value counts as false; any other text is a mistake, not a no.
pub fn holds(condition: &Expression, name: &str, flowfile: &dyn Attributes) -> Result<bool> {
    let value = condition.evaluate_cow(flowfile).map_err(|error| Error::data(format!("{name}: {error}")))?;
    match value.trim() {
        text if text.eq_ignore_ascii_case("true") => Ok(true),
        text if text.is_empty() || text.eq_ignore_ascii_case("false") => Ok(false),
        text => Err(Error::data(format!("{name} must give true or false, and gave `{text}`."))),
    }
}

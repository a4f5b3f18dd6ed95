use std::collections::BTreeMap;

use leat_expr::Expression;

pub fn attributes(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

/// The value, or the text of the error from either phase.
pub fn evaluate(source: &str, pairs: &[(&str, &str)]) -> Result<String, String> {
    let expression = Expression::parse(source).map_err(|error| error.to_string())?;
    expression.evaluate(&attributes(pairs)).map_err(|error| error.to_string())
}

#[track_caller]
pub fn assert_values(pairs: &[(&str, &str)], cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(evaluate(source, pairs).as_deref(), Ok(*expected), "{source}");
    }
}

#[track_caller]
pub fn assert_errors(pairs: &[(&str, &str)], cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        let error = evaluate(source, pairs).expect_err(source);
        assert!(error.contains(expected), "{source}: {error}");
    }
}

use std::borrow::Cow;

use leat_expr::Expression;

use crate::support::{assert_errors, assert_values, attributes, evaluate};

#[test]
fn text_around_expressions_is_kept() {
    assert_values(
        &[("a", "x"), ("x", "y"), ("my name", "z")],
        &[
            ("", ""),
            ("{\"a\": \"${a}\"}", "{\"a\": \"x\"}"),
            ("${ a : toUpper ( ) # shout\n }", "X"),
            ("${${a}}-${'my name'}", "y-z"),
            ("${a:append('-${x:toUpper()}!')}", "x-Y!"),
            (r"${a:append('\'\t\\\d')}", "x'\t\\\\d"),
        ],
    );
}

#[test]
fn a_doubled_dollar_escapes_only_before_a_brace() {
    assert_values(
        &[("a", "x")],
        &[("$${a} $$${a} $$$${a}", "${a} $x $${a}"), ("pa$$word ${a} $5 ${", "pa$$word x $5 ${")],
    );
}

#[test]
fn a_missing_attribute_is_null_even_if_the_environment_has_it() {
    assert!(std::env::var("PATH").is_ok());
    assert_values(
        &[],
        &[("${PATH}", ""), ("${PATH:isNull()}", "true"), ("${allMatchingAttributes('.*'):count()}", "0")],
    );
}

#[test]
fn an_attributes_value_is_never_read_as_an_expression() {
    assert_values(
        &[("a", "${b}"), ("b", "x")],
        &[("${a}", "${b}"), ("${b:append('${a}')}", "x${b}"), ("${a:evaluateELString()}", "x")],
    );
}

#[test]
fn mistakes_are_reported_at_their_column() {
    assert_errors(
        &[],
        &[
            ("é ${a:toUper()}", "column 7: there is no function toUper; did you mean toUpper?"),
            ("${a:toUpper()", "column 14: expected `:` or `}`, but the text ends"),
            ("${a:append('x)}", "column 12: this string has no closing '"),
            ("${a:append(b)}", "column 12: write 'b' for text, or ${b} for an attribute"),
            ("${a:append('x',)}", "column 16: expected an argument"),
            ("${a:substring()}", "column 5: substring is given 0 argument(s), but is written substring(start, end?)"),
            ("${a:now()}", "column 5: now takes no subject"),
            ("${trim()}", "column 3: trim needs a subject"),
            ("${a b}", "column 5: expected `:` or `}`, but found `b`; quote such a name"),
            ("${a:isNull():plus(1)}", "column 14: plus needs a number, but is given true or false"),
            (r"${a:append('\t${b:nope()}')}", "column 19: there is no function nope"),
            ("${allAttributes('a'):trim()}", "column 3: allAttributes gives several values"),
        ],
    );
}

#[test]
fn literal_patterns_are_checked_before_any_data_arrives() {
    for (source, column) in [
        ("${a:find('(')}", 10),
        ("${a:format('yyyy-jj')}", 12),
        ("${a:format('yyyy', 'Mars/Base')}", 20),
        ("${a:jsonPath('$.[')}", 14),
        ("${a:hash('CRC')}", 10),
        ("${a:math('cube')}", 10),
        ("${a:plusDuration('soon')}", 18),
    ] {
        assert_eq!(Expression::parse(source).unwrap_err().column, column, "{source}");
    }
}

#[test]
fn a_failure_names_the_innermost_function_and_its_column() {
    let error = evaluate("${a:append(${a:divide(0)})}", &[("a", "1")]).unwrap_err();
    assert!(error.starts_with("column 16: divide: "), "{error}");
}

#[test]
fn a_computed_pattern_follows_its_attribute() {
    let expression = Expression::parse("${literal('abc'):find(${regex})}").unwrap();
    for (regex, expected) in [("b", "true"), ("b", "true"), ("x", "false"), ("^a", "true")] {
        assert_eq!(expression.evaluate(&attributes(&[("regex", regex)])).unwrap(), expected);
    }
}

#[test]
fn plain_text_is_known_without_evaluating() {
    let parse = |source| Expression::parse(source).unwrap();
    assert_eq!(parse("a$${b}").as_literal(), Some("a${b}"));
    assert_eq!(parse("out/${day}/x").as_literal(), None);
    assert_eq!(parse("out/${day}/x").literal_prefix(), "out/");
    assert_eq!(parse("${day}/x").literal_prefix(), "");
    assert_eq!(Expression::literal("${a}").evaluate(&()).unwrap(), "${a}");
}

#[test]
fn the_escape_function_sees_each_result_and_no_plain_text() {
    let expression = Expression::parse("'${a:append(${a})}' ${none}").unwrap();
    let escaped = expression.evaluate_escaped(&attributes(&[("a", "x")]), |text| format!("<{text}>"));
    assert_eq!(escaped.unwrap(), "'<xx>' <>");
}

#[test]
fn tests_and_parts_of_attributes_are_not_copied() {
    let attributes = attributes(&[("a", " x.txt")]);
    for source in ["${a}", "${a:trim():substringBefore('.')}", "${a:equals('y'):not()}"] {
        let expression = Expression::parse(source).unwrap();
        assert!(matches!(expression.evaluate_cow(&attributes), Ok(Cow::Borrowed(_))), "{source}");
    }
}

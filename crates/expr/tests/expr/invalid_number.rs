use leat_expr::{Expression, InvalidNumber};

use crate::support::*;

/// With what NiFi gives for `x` = `1,5`.
const CASES: [(&str, &str); 14] = [
    ("${x:plus(1)}", ""),
    ("${one:minus(${x})}", ""),
    ("${x:toNumber()}", ""),
    ("${x:toDecimal():multiply(2)}", ""),
    ("${x:toRadix(2)}", ""),
    ("${one:toRadix(${x})}", ""),
    ("${x:math('abs')}", ""),
    ("${one:math('max', ${x})}", ""),
    ("${x:gt(1)}", "false"),
    ("${one:le(${x})}", "false"),
    ("${x:plus(1):gt(1):ifElse('a', 'b'):replaceEmpty('c')}", "b"),
    ("${one:padLeft(${x}, '0')}", "1"),
    ("${allAttributes('one', 'x'):plus(1):join('/'):replaceEmpty('c')}", "2/"),
    ("${inner:evaluateELString()}", ""),
];

#[test]
fn text_that_is_no_number_fails_unless_null_is_asked_for() {
    let pairs = [("x", "1,5"), ("one", "1"), ("inner", "${x:mod(2)}")];
    for (source, in_nifi) in CASES {
        assert_errors(&pairs, &[(source, "'1,5' is not a number"), (source, "`invalid_number`")]);
        let lenient = Expression::parse(source).unwrap().with_invalid_number(InvalidNumber::Null);
        assert_eq!(lenient.evaluate(&attributes(&pairs)).unwrap(), in_nifi, "{source}");
        assert!(InvalidNumber::matters_to(source), "{source}");
    }
    assert!(!InvalidNumber::matters_to("${file:toUpper():append('plus')}"));
}

#[test]
fn a_missing_value_is_null_and_a_later_function_may_handle_a_bad_one() {
    assert_values(
        &[("x", "1,5"), ("blank", " ")],
        &[
            ("${missing:plus(1)}${blank:plus(1)}", ""),
            ("${blank:gt(1)}", "false"),
            ("${x:toNumber():isNull()}", "true"),
            ("${x:plus(1):multiply(2):replaceNull('none')}", "none"),
            ("${x:toDecimal():replaceNull(0):gt(1)}", "false"),
            ("${x:replace(',', '.'):plus(1)}", "2.5"),
        ],
    );
}

#[test]
fn no_whole_number_or_date_is_made_up() {
    assert_errors(
        &[("nan", "NaN"), ("huge", "1e30"), ("day", "2026-03-04")],
        &[
            ("${nan:toNumber()}", "'NaN' is not a number"),
            ("${huge:toNumber()}", "1.0E30 does not fit"),
            ("${literal(1):divide(0.0):toNumber()}", "Infinity does not fit"),
            ("${day:gt(${now()})}", "'2026-03-04' is not a number"),
            ("${huge:format('yyyy')}", "is not a date"),
            ("${day:toDate('dd/MM/yyyy')}", "toDate"),
        ],
    );
}

#[test]
fn a_sum_in_json_passes_over_text_only_if_null_is_asked_for() {
    let pairs = [("prices", r#"[2, "1,5", null]"#)];
    let sum = "${prices:jsonPath('$.sum()')}";
    assert_errors(&pairs, &[(sum, "'1,5' is text")]);
    assert_values(&pairs, &[("${prices:jsonPath('$.length()')}", "3")]);
    let lenient = Expression::parse(sum).unwrap().with_invalid_number(InvalidNumber::Null);
    assert_eq!(lenient.evaluate(&attributes(&pairs)).unwrap(), "2");
    assert!(InvalidNumber::matters_to(sum));
}

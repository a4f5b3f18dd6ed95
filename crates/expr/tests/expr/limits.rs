use leat_expr::json_path::JsonPath;
use leat_expr::{Expression, MAX_NESTING};

use crate::support::{assert_errors, evaluate};

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_past_it() {
    let nested = |depth| "${a:append(".repeat(depth) + "'!'" + &")}".repeat(depth);
    assert_eq!(evaluate(&nested(MAX_NESTING), &[("a", "x")]).unwrap().len(), MAX_NESTING + 1);
    for depth in [MAX_NESTING + 1, 10_000] {
        assert!(Expression::parse(&nested(depth)).unwrap_err().message.contains("nest more than 32"));
    }
    assert!(JsonPath::new(&format!("$[?{}", "(".repeat(10_000))).unwrap_err().to_string().contains("nest"));
}

#[test]
fn a_long_chain_does_not_use_the_stack() {
    assert_eq!(evaluate(&format!("${{a{}}}", ":plus(1)".repeat(10_000)), &[("a", "0")]).unwrap(), "10000");
}

#[test]
fn a_result_past_the_size_limit_is_refused() {
    let big = "x".repeat(1 << 20);
    assert_errors(
        &[("big", &big)],
        &[
            ("${big:repeat(9000000000)}", "over the limit of 64 MiB"),
            ("${big:padLeft(2000000000)}", "over the limit"),
            ("${literal(1):toRadix(2, 9000000000)}", "over the limit"),
            ("${literal('x'):repeat(99):replace('x', ${big})}", "over the limit"),
            ("${literal('x'):repeat(99):replaceAll('x', ${big})}", "over the limit"),
            (&"${big}".repeat(65), "over the limit"),
        ],
    );
}

#[test]
fn an_expression_that_evaluates_itself_is_stopped() {
    let source = "${a:append(".repeat(MAX_NESTING - 1) + "${a:evaluateELString()}" + &")}".repeat(MAX_NESTING - 1);
    assert_errors(&[("a", &source)], &[(&source, "calls itself more than")]);
}

#[test]
fn work_past_the_step_limit_is_refused() {
    assert_errors(&[], &[("${literal('x'):repeat(6000000):evaluateELString()}", "limit of 5000000 steps")]);
}

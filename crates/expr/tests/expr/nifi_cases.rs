//! Compares with results of NiFi's own evaluator, kept in the folder that `LEAT_NIFI_DIR` names.
//! Cases that use `#{parameters}` count against the score: those are resolved before this crate.

use std::borrow::Cow;
use std::collections::BTreeMap;

use leat_expr::{Attributes, Expression, InvalidNumber};
use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    expression: String,
    attributes: BTreeMap<String, String>,
    state: Option<BTreeMap<String, String>>,
    /// Absent where NiFi gives an error.
    expected: Option<String>,
}

impl Attributes for Case {
    fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        Attributes::get(&self.attributes, name)
    }

    fn for_each(&self, visit: &mut dyn FnMut(&str, &str)) {
        self.attributes.for_each(visit);
    }

    fn state(&self) -> Option<&dyn Attributes> {
        Some(self.state.as_ref()?)
    }
}

fn run(case: &Case, invalid_number: InvalidNumber) -> Result<String, Box<dyn std::error::Error>> {
    Ok(Expression::parse(&case.expression)?.with_invalid_number(invalid_number).evaluate(case)?)
}

#[test]
#[ignore = "needs LEAT_NIFI_DIR"]
fn agrees_with_nifi_on_expressions() {
    let folder = std::env::var("LEAT_NIFI_DIR").expect("LEAT_NIFI_DIR names the folder of cases");
    let lines = std::fs::read_to_string(format!("{folder}/expression-cases.jsonl")).unwrap();
    let mut agreed = 0;
    let mut all = 0;
    for line in lines.lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let result = run(&case, InvalidNumber::Null);
        // By default a case may be refused, and never give another value.
        match (run(&case, InvalidNumber::Fail), &result) {
            (Err(error), Ok(_)) => println!("{}\n  by default: {error}", case.expression),
            (strict, _) => assert_eq!(strict.ok().as_ref(), result.as_ref().ok(), "{}", case.expression),
        }
        all += 1;
        if result.as_ref().ok() == case.expected.as_ref() {
            agreed += 1;
        } else {
            println!("{}\n  NiFi: {:?}\n  Leat: {result:?}", case.expression, case.expected);
        }
    }
    println!("{agreed} of {all} agree");
    assert!(all > 0 && agreed * 100 >= all * 99);
}

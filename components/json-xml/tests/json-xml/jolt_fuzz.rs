//! Seeded random specifications: each is refused, fails with a reason, or gives JSON.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::jolt::settings;
use crate::support::{only, runner};

const TRANSFORMS: &[&str] = &["shift", "default", "remove", "card", "modify-overwrite", "modify-define"];
const KEYS: &str = "a a b é * * 0 1 | @ @(1,a) $ $(0,1) # & &1 [0] [ ? + \\ []";
const VALUES: &str = "a é . . & &(1,1) &9 @ @0 @(1,b) @(2,a[0]) [] [&1] [#2] [@a] [ ] ( ) ' , \\ ONE MANY \
    =size =sort =split( =join( =substring( =leftPad( =divideAndRound( =elementAt( -1 0 2,";
const DOCUMENT: &str = r#"{"a": [{"a": "é", "b": 2}, [1.5, null], "b"], "b": {"aéb": true, "": {}}, "é": null}"#;

fn soup(pieces: &'static str, most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(pieces.split(' ').collect::<Vec<_>>()), 0..=most).prop_map(|pieces| pieces.concat())
}

fn spec() -> impl Strategy<Value = Value> {
    let object = |inner| prop::collection::vec((soup(KEYS, 2), inner), 1..3).prop_map(Value::from_iter);
    let leaf = (soup(VALUES, 4), select(&["", ")"][..])).prop_map(|(text, end)| Value::from(text + end));
    object(leaf.prop_recursive(2, 4, 2, object).boxed())
}

#[test]
fn no_specification_makes_jolt_panic() {
    let config =
        ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let runner = std::cell::RefCell::new(runner("JoltTransformJSON", &settings("sort", "")));
    let successes = std::cell::Cell::new(0);
    proptest!(config, |(transform in select(TRANSFORMS), spec in spec())| {
        let runner = &mut *runner.borrow_mut();
        if runner.switch_to("JoltTransformJSON", &settings(transform, &spec.to_string())).is_ok() {
            let (_, output) = only(runner, &[], DOCUMENT);
            match output.attribute("failure.reason") {
                Some(reason) => prop_assert!(reason.starts_with("The transform failed"), "{reason}"),
                None => successes.set(successes.get() + 1),
            }
            prop_assert!(output.text().parse::<Value>().is_ok());
        }
    });
    assert!(successes.get() > 300, "too few specifications are valid to test much");
}

use leat_flow::{Backlog, BacklogOverflow, BacklogReport, BacklogTotal, Precision};
use proptest::option;
use proptest::prelude::*;
use serde_json::json;

use crate::support::seeded;

fn backlog() -> impl Strategy<Value = Backlog> {
    let number = || option::of(0..1000u64);
    let precision = prop_oneof![3 => Just(Precision::Exact), 1 => Just(Precision::AtLeast)];
    (number(), number(), number(), precision, option::of(0..1000i64)).prop_map(
        |(flowfiles, bytes, records, precision, last_caught_up)| Backlog {
            flowfiles,
            bytes,
            records,
            precision,
            last_caught_up,
        },
    )
}

fn numbers(backlog: &Backlog) -> [Option<u64>; 3] {
    [backlog.flowfiles, backlog.bytes, backlog.records]
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_dimension_is_summed_or_carried_over_and_never_made_up(a in backlog(), b in backlog()) {
        let sum = numbers(&a.checked_add(b).unwrap());
        for ((a, b), sum) in numbers(&a).into_iter().zip(numbers(&b)).zip(sum) {
            prop_assert_eq!(sum.is_some(), a.is_some() || b.is_some());
            prop_assert_eq!(sum.unwrap_or(0), a.unwrap_or(0) + b.unwrap_or(0));
        }
    }

    #[test]
    fn the_earlier_time_wins(a in backlog(), b in backlog()) {
        let expected = match (a.last_caught_up, b.last_caught_up) {
            (Some(a), Some(b)) => Some(a.min(b)),
            (only, None) | (None, only) => only,
        };
        prop_assert_eq!(a.checked_add(b).unwrap().last_caught_up, expected);
    }

    #[test]
    fn a_sum_is_exact_only_if_every_number_in_it_is_whole(a in backlog(), b in backlog()) {
        let sum = a.checked_add(b).unwrap();
        let covers_the_sum = |side: &Backlog| {
            side.precision == Precision::Exact
                && numbers(side).map(|n| n.is_some()) == numbers(&sum).map(|n| n.is_some())
        };
        let exact = [a, b].iter().filter(|side| side.has_numbers()).all(covers_the_sum);
        prop_assert_eq!(sum.precision == Precision::Exact, exact);
    }

    #[test]
    fn the_order_of_adding_does_not_matter(a in backlog(), b in backlog(), c in backlog()) {
        let sum = |parts: [Backlog; 3]| parts.into_iter().try_fold(Backlog::default(), Backlog::checked_add);
        prop_assert_eq!(sum([a, b, c]), sum([c, a, b]));
        prop_assert_eq!(sum([a, b, c]), sum([b, c, a]));
    }
}

#[test]
fn overflow_is_an_error() {
    let huge = Backlog { bytes: Some(u64::MAX), ..Backlog::default() };
    assert_eq!(huge.checked_add(huge), Err(BacklogOverflow));
}

#[test]
fn unknown_is_not_caught_up() {
    assert!(Backlog::caught_up(5).is_caught_up());
    assert!(!Backlog::default().is_caught_up());
}

#[test]
fn a_total_with_a_failed_part_says_so_and_is_at_least() {
    let mut reports = vec![BacklogReport::Reported(Backlog::caught_up(5)), BacklogReport::Unsupported];
    assert!(BacklogTotal::of(&reports).unwrap().backlog.is_caught_up());
    reports.push(BacklogReport::Failed { error: "no access".into() });
    let total = BacklogTotal::of(&reports).unwrap();
    assert_eq!((total.reported, total.failed, total.backlog.precision), (1, 1, Precision::AtLeast));
}

#[test]
fn a_report_names_its_state_beside_its_numbers() {
    let backlog = Backlog { flowfiles: Some(3), bytes: Some(90), ..Backlog::default() };
    let reports = [BacklogReport::Reported(backlog), BacklogReport::Failed { error: "gone".into() }];
    let expected = json!([
        {"state": "reported", "flowfiles": 3, "bytes": 90, "records": null, "precision": "exact", "last_caught_up": null},
        {"state": "failed", "error": "gone"},
    ]);
    assert_eq!(json!(reports), expected);
}

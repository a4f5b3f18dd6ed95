use std::collections::BTreeSet;

use leat_simulation::store::simulate;

const QUICK_SEEDS: u64 = 12;

#[test]
fn nothing_acknowledged_is_lost_and_nothing_is_invented_at_any_write() {
    let points: u64 = (0..QUICK_SEEDS)
        .map(|seed| simulate(seed, None).unwrap_or_else(|failure| panic!("seed {seed}: {failure}")).crash_points)
        .sum();
    assert!(points > 2000, "only {points} crash points");
}

#[test]
fn a_seed_always_gives_the_same_run() {
    assert_eq!(simulate(3, None), simulate(3, None));
}

#[test]
fn leaving_out_any_one_sync_is_caught() {
    let syncs: BTreeSet<_> = (0..3).flat_map(|seed| simulate(seed, None).unwrap().syncs).collect();
    assert!(syncs.len() >= 12, "{syncs:#?}");
    let missed: Vec<_> = syncs.iter().filter(|sync| (0..40).all(|seed| simulate(seed, Some(sync)).is_ok())).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

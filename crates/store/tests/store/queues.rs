use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use leat_store::*;

use crate::support::*;

fn fill(store: &Store, count: usize) {
    for number in 0..count {
        put(store, "q", &number.to_string(), b"x");
    }
}

#[test]
fn a_queue_that_swaps_keeps_its_order_across_a_restart() {
    let disk = SimDisk::new(1);
    let store = Store::open(options(&disk)).unwrap();
    fill(&store, 500);
    assert_eq!(names(&take(&store, "q", 123)), numbers(0..123));
    store.sync().unwrap();
    let store = Store::open(options(&disk.power_cut())).unwrap();
    assert_eq!(names(&take_all(&store, "q")), numbers(123..500));
}

#[test]
fn priority_holds_across_the_whole_queue_also_when_it_is_set_late() {
    let store = in_memory();
    let mut priorities = (0..300).collect::<Vec<_>>();
    fastrand::Rng::with_seed(1).shuffle(&mut priorities);
    for (index, priority) in priorities.iter().enumerate() {
        if index == 200 {
            store.set_order(&"q".into(), Order::Attribute("filename".into()));
        }
        put(&store, "q", &priority.to_string(), b"");
    }
    assert_eq!(names(&store.list("q", 140, 20).unwrap()), numbers(140..160));
    assert_eq!(names(&take_all(&store, "q")), numbers(0..300));
}

#[test]
fn any_stretch_of_a_long_queue_can_be_listed_and_any_entry_taken_out() {
    let store = in_memory();
    fill(&store, 200);
    for offset in [0, 7, 25, 99, 180, 195, 200] {
        assert_eq!(names(&store.list("q", offset as u64, 13).unwrap()), numbers(offset..(offset + 13).min(200)));
    }
    let ticket = store.list("q", 100, 1).unwrap()[0].ticket;
    let mut work = store.begin("user".into());
    assert_eq!(names(&[work.take_ticket(&"q".into(), ticket).unwrap().unwrap()]), ["100"]);
    work.consume(&"q".into(), ticket);
    work.commit().unwrap();
    assert_eq!(names(&take_all(&store, "q")), numbers((0..100).chain(101..200)));
}

#[test]
fn work_that_is_dropped_or_terminated_gives_its_entries_back_in_place() {
    let store = in_memory();
    fill(&store, 5);
    let mut dropped = store.begin("a".into());
    let mut terminated = store.begin("b".into());
    dropped.take(&"q".into(), up_to(2)).unwrap();
    let taken = terminated.take(&"q".into(), up_to(2)).unwrap();
    assert_eq!(names(&taken), ["2", "3"]);
    terminated.consume(&"q".into(), taken[0].ticket);
    drop(dropped);
    terminated.terminator().terminate();
    assert_eq!(terminated.commit(), Err(StoreError::Terminated));
    assert_eq!(names(&take_all(&store, "q")), numbers(0..5));
}

#[test]
fn a_huge_transaction_shows_wholly_or_not_at_all() {
    let disk = SimDisk::new(1);
    let store = Store::open(options(&disk)).unwrap();
    let mut work = store.begin("split".into());
    for number in 0..1000 {
        let child = flowfile(&work, &[("filename", &number.to_string())], b"").unwrap();
        work.record(Event::new(EventKind::Fork, 0, child.clone(), "")).unwrap();
        work.put(&"q".into(), child, 0).unwrap();
    }
    store.checkpoint().unwrap();
    assert_eq!(Store::open(options(&disk.power_cut())).unwrap().summary("q").load.flowfiles, 0);
    work.commit().and_then(|lsn| store.sync_to(lsn)).unwrap();
    let store = Store::open(options(&disk.power_cut())).unwrap();
    assert_eq!(names(&take_all(&store, "q")), numbers(0..1000));
    assert_eq!(events(&store).len(), 1000);
}

#[test]
fn penalised_entries_wait_on_disk_while_others_pass() {
    let now = Arc::new(AtomicI64::new(1000));
    let clock = now.clone();
    let store =
        Store::open(Options { clock: Arc::new(move || clock.load(Relaxed)), ..options(&SimDisk::new(1)) }).unwrap();
    for number in 0..100 {
        let mut work = store.begin("source".into());
        let flowfile = flowfile(&work, &[("filename", &number.to_string())], b"").unwrap();
        work.put(&"q".into(), flowfile, if number < 90 { 5000 } else { 0 }).and_then(|()| work.commit()).unwrap();
    }
    assert_eq!(names(&take_all(&store, "q")), numbers(90..100));
    assert_eq!(store.summary("q").ready_at, Some(5000));
    now.store(5000, Relaxed);
    assert_eq!(names(&take_all(&store, "q")), numbers(0..90));
}

#[test]
fn of_two_that_read_the_same_state_only_the_first_commits() {
    let store = in_memory();
    let scope = Scope::from("counter");
    let [first, second] = ["a", "b"].map(|name| {
        let mut work = store.begin(name.into());
        assert_eq!(work.state(&scope, "n"), None);
        work.set_state(&scope, "n", Some(name));
        work
    });
    first.commit().unwrap();
    assert_eq!(second.commit(), Err(StoreError::Conflict));
    assert_eq!(store.state("counter")["n"], "a");
}

#[test]
fn attributes_stay_right_through_many_shared_changes() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut attributes = Attributes::default();
    let mut wanted = std::collections::BTreeMap::new();
    let mut earlier = Vec::new();
    for round in 0..300 {
        let name = rng.u8(..6).to_string();
        if rng.u8(..3) == 0 {
            attributes.remove(&name);
            wanted.remove(&name);
        } else {
            attributes.set(&name, &round.to_string());
            wanted.insert(name, round.to_string());
        }
        if rng.bool() {
            earlier.push((attributes.clone(), format!("{wanted:?}")));
        }
    }
    assert!(earlier.iter().all(|(attributes, wanted)| format!("{:?}", attributes.to_map()) == *wanted));
}

use leat_store::*;

use crate::support::*;

fn take_in_hand(store: &Store) -> (Work, InHand) {
    let mut work = store.begin("step".into());
    let ticket = work.take(&"q".into(), up_to(1)).unwrap()[0].ticket;
    let note = InHand { tickets: ticket..=ticket, crashes: 1 };
    work.note_in_hand(&note);
    (work, note)
}

fn after_crash(disk: &SimDisk) -> Store {
    Store::open(options(&disk.process_crash())).unwrap()
}

#[test]
fn a_note_is_there_whenever_its_entry_outlives_a_crash_and_costs_no_write_before() {
    let disk = SimDisk::new(1);
    let store = Store::open(options(&disk)).unwrap();
    put(&store, "q", "file", b"");
    drop(take_in_hand(&store));
    disk.cut_power_at_every_write();
    drop(take_in_hand(&store));
    let (work, note) = take_in_hand(&store);
    assert_eq!(disk.take_power_cuts().len(), 0);

    store.sync().unwrap();
    assert_eq!(after_crash(&disk).in_hand_at_crash("step"), [note]);
    drop(work);
    assert_eq!(after_crash(&disk).in_hand_at_crash("step"), []);
    let (_work, note) = take_in_hand(&store);
    assert_eq!(after_crash(&disk).in_hand_at_crash("step"), [note]);
}

#[test]
fn only_after_a_crash_do_the_first_runs_wait_for_their_input_to_be_durable() {
    let disk = SimDisk::new(1);
    let waits = |store: &Store| {
        put(store, "q", "file", b"");
        let mut work = store.begin("step".into());
        work.take(&"q".into(), up_to(1000)).unwrap();
        work.sync_taken_after_crash().unwrap();
        store.durable_lsn() == store.lsn()
    };
    let store = Store::open(options(&disk)).unwrap();
    assert!(!waits(&store));
    let _in_hand = take_in_hand(&store);

    let tuning = Tuning { wary_runs: 2, ..small() };
    let store = Store::open(Options { tuning, ..options(&disk.process_crash()) }).unwrap();
    assert_eq!([waits(&store), waits(&store), waits(&store)], [true, true, false]);
}

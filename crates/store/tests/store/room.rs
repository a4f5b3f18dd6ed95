use leat_common::{DataSize, StorageSettings};
use leat_store::*;

use crate::support::*;

fn pass_through(store: &Store, count: u64) -> Vec<Claim> {
    for number in 0..count {
        put(store, "through", "done", &noise(number, 11_000));
    }
    let claims = take_all(store, "through").into_iter().map(|entry| entry.flowfile.claim).collect();
    store.checkpoint().and_then(|()| store.manage_room()).unwrap();
    claims
}

#[test]
fn finished_content_is_kept_within_its_budget_and_the_oldest_goes_first() {
    let store = in_memory();
    store.configure(StorageSettings { content_history: DataSize(35_000), ..no_history() }).unwrap();
    let kept: Vec<_> = pass_through(&store, 5).iter().map(|claim| read(&store, claim).is_ok()).collect();
    assert_eq!(kept, [false, false, true, true, true]);
}

#[test]
fn when_room_runs_short_history_goes_then_sources_pause_and_then_they_resume() {
    let disk = SimDisk::new(1);
    disk.set_capacity(300_000);
    let store = Store::open(options(&disk)).unwrap();
    store.configure(StorageSettings { min_free: DataSize(100_000), ..StorageSettings::default() }).unwrap();
    pass_through(&store, 10);
    assert!(store.status().usage.content_history_bytes > 100_000);

    let mut queued = 0;
    while !store.is_short_of_room() {
        put(&store, "q", &queued.to_string(), &noise(1, 11_000));
        store.sync().and_then(|()| store.manage_room()).unwrap();
        queued += 1;
    }
    let status = store.status();
    assert_eq!((status.usage.content_history_bytes, status.usage.provenance_bytes), (0, 0));
    assert!(status.paused.unwrap().contains("min_free") && queued > 14, "{queued}");

    assert_eq!(names(&take_all(&store, "q")), numbers(0..queued));
    store.sync().and_then(|()| store.manage_room()).unwrap();
    assert!(!store.is_short_of_room());
}

#[test]
fn a_limit_on_the_data_folder_pauses_sources_too() {
    let store = in_memory();
    store.configure(StorageSettings { max_size: Some(DataSize(30_000)), ..no_history() }).unwrap();
    put(&store, "q", "large", &noise(1, 40_000));
    store.manage_room().unwrap();
    assert!(store.status().paused.unwrap().contains("max_size"));
}

#[test]
fn on_a_disk_that_someone_else_filled_sinks_still_commit_and_the_store_still_opens() {
    for restarts in [false, true] {
        let disk = SimDisk::new(1);
        let mut store = Store::open(options(&disk)).unwrap();
        store.configure(no_history()).unwrap();
        for number in 0..3 {
            put(&store, "q", &number.to_string(), &noise(number, 11_000));
        }
        store.sync().and_then(|()| store.manage_room()).unwrap();
        disk.set_capacity(disk.used_bytes());
        assert!(matches!(try_put(&store, "q", &[], &noise(9, 11_000)), Err(StoreError::Full(_))));
        if restarts {
            drop(store);
            store = Store::open(options(&disk)).unwrap();
            store.configure(no_history()).unwrap();
        }
        assert_eq!(names(&take_all(&store, "q")), numbers(0..3));
        store.sync().unwrap();
        try_put(&store, "q", &[], &noise(9, 11_000)).and_then(|lsn| store.sync_to(lsn)).unwrap();
    }
}

#[test]
fn disk_use_stays_flat_while_data_keeps_flowing() {
    let disk = SimDisk::new(1);
    let store =
        Store::open(Options { tuning: Tuning { checkpoint_bytes: 5000, ..small() }, ..options(&disk) }).unwrap();
    store
        .configure(StorageSettings {
            content_history: DataSize(30_000),
            provenance_size: DataSize(3000),
            ..no_history()
        })
        .unwrap();
    for number in 0..1500 {
        put(&store, "q", &number.to_string(), &noise(number, 1000));
        take(&store, "q", 1);
        store.sync().and_then(|()| store.upkeep()).unwrap();
        assert!(disk.used_bytes() < 80_000, "{} bytes after {number}", disk.used_bytes());
    }
}

use std::fs;
use std::path::Path;
use std::sync::Arc;

use leat_store::*;

use crate::support::*;

/// Turns one byte of the first place where `needle` stands in the file.
fn spoil(path: &Path, needle: &[u8]) {
    let mut bytes = fs::read(path).unwrap();
    let at = bytes.windows(needle.len()).position(|window| window == needle).unwrap();
    bytes[at] ^= 0x40;
    fs::write(path, bytes).unwrap();
}

/// Each commit is synced alone. The store is left as a kill leaves it.
fn killed_with(folder: &Path, count: usize) {
    let store = on_disk(folder);
    for number in 0..count {
        put(&store, "q", &format!("name-{number:03}"), format!("content-{number:03}").repeat(20).as_bytes());
        store.sync().unwrap();
    }
}

fn found_by_verify(folder: &Path) -> Verification {
    verify(Arc::new(RealDisk), folder).unwrap()
}

#[test]
fn half_a_write_at_the_end_of_the_log_is_no_damage() {
    for cut in [60, 100] {
        let folder = tempfile::tempdir().unwrap();
        killed_with(folder.path(), 3);
        let log = fs::File::options().write(true).open(&files_in(&folder.path().join("log"), ".log")[0]).unwrap();
        log.set_len(log.metadata().unwrap().len() - cut).unwrap();
        let store = on_disk(folder.path());
        assert_eq!(names(&take_all(&store, "q")), ["name-000", "name-001"]);
        assert_eq!(store.status().damage, [""; 0]);
    }
}

#[test]
fn damage_in_the_synced_log_is_named_and_set_aside_and_the_rest_goes_on() {
    for (spoiled, left) in [("name-001", ["name-000", "name-002"]), ("name-002", ["name-000", "name-001"])] {
        let folder = tempfile::tempdir().unwrap();
        killed_with(folder.path(), 3);
        spoil(&files_in(&folder.path().join("log"), ".log")[0], spoiled.as_bytes());
        assert_eq!(found_by_verify(folder.path()).damage.len(), 1);

        let store = on_disk(folder.path());
        assert_eq!(names(&take_all(&store, "q")), left);
        let damage = store.status().damage;
        assert!(damage.len() == 1 && damage[0].contains("0000000001.log is damaged"), "{damage:?}");
        let kept = fs::read(&files_in(&folder.path().join("damaged"), "")[0]).unwrap();
        assert!(kept.windows(8).any(|window| window == spoiled.as_bytes()));
    }
}

#[test]
fn no_single_bad_byte_in_a_log_costs_more_than_one_commit_or_passes_unnoticed() {
    let disk = SimDisk::new(1);
    let log = Path::new("/data/log/0000000001.log");
    let store = Store::open(options(&disk)).unwrap();
    for name in ["a", "b", "c"] {
        put(&store, "q", name, b"x");
        store.sync().unwrap();
    }
    let mut bytes = vec![0; disk.open(log).unwrap().size().unwrap() as usize];
    disk.open(log).unwrap().read_at(&mut bytes, 0).unwrap();
    for at in 0..bytes.len() {
        let copy = disk.power_cut();
        let mut spoiled = bytes.clone();
        spoiled[at] ^= 0x10;
        copy.create(log).unwrap().write_at(&spoiled, 0).unwrap();
        let store = Store::open(options(&copy)).unwrap();
        let left = take_all(&store, "q").len();
        let reports = store.status().damage.len();
        assert!(matches!((left, reports), (3, 0) | (2, 1)), "byte {at}: {left} left, {reports} reports");
    }
}

#[test]
fn damage_in_a_checkpoint_costs_one_chunk() {
    let folder = tempfile::tempdir().unwrap();
    killed_with(folder.path(), 12);
    on_disk(folder.path()).close().unwrap();
    spoil(&files_in(&folder.path().join("log"), ".checkpoint")[0], b"name-005");
    let store = on_disk(folder.path());
    assert_eq!(take_all(&store, "q").len(), 8);
    assert!(store.status().damage[0].contains(".checkpoint is damaged"));
}

#[test]
fn damage_in_a_swapped_page_costs_one_chunk() {
    let folder = tempfile::tempdir().unwrap();
    killed_with(folder.path(), 75);
    let slabs = files_in(&folder.path().join("content"), ".slab");
    let holds_page =
        |path: &&std::path::PathBuf| fs::read(path).unwrap().windows(8).any(|window| window == b"name-052");
    spoil(slabs.iter().find(holds_page).unwrap(), b"name-052");
    assert!(found_by_verify(folder.path()).damage[0].contains("4 FlowFiles of the queue q"));
    let store = on_disk(folder.path());
    assert_eq!(take_all(&store, "q").len(), 71);
    assert_eq!((store.status().damage.len(), files_in(&folder.path().join("damaged"), "").len()), (1, 1));
}

#[test]
fn damaged_content_is_found_by_its_flowfiles_name_and_never_read_as_good() {
    let folder = tempfile::tempdir().unwrap();
    killed_with(folder.path(), 3);
    spoil(&files_in(&folder.path().join("content"), ".slab")[0], b"content-001");
    let found = found_by_verify(folder.path());
    assert_eq!((found.flowfiles, found.events), (2, 3));
    assert!(found.damage.len() == 1 && found.damage[0].starts_with("name-001"), "{found:?}");
    let store = on_disk(folder.path());
    let readable: Vec<_> =
        store.list("q", 0, 3).unwrap().iter().map(|entry| read(&store, &entry.flowfile.claim).is_ok()).collect();
    assert_eq!(readable, [true, false, true]);
}

#[test]
fn damaged_provenance_is_named_and_other_segments_are_read() {
    let folder = tempfile::tempdir().unwrap();
    killed_with(folder.path(), 3);
    killed_with(folder.path(), 2);
    on_disk(folder.path()).close().unwrap();
    let segment = &files_in(&folder.path().join("provenance"), ".events")[0];
    spoil(segment, &fs::read(segment).unwrap()[60..70]);
    let found = found_by_verify(folder.path());
    assert_eq!((found.flowfiles, found.events, found.damage.len()), (5, 2, 1));
}

#[test]
fn after_a_failed_sync_nothing_commits_until_the_store_is_opened_again() {
    let disk = SimDisk::new(1);
    let store = Store::open(options(&disk)).unwrap();
    put(&store, "q", "safe", b"x");
    store.sync().unwrap();
    put(&store, "q", "doubtful", b"x");
    disk.fail_sync_after(Some(0));
    assert!(matches!(store.sync(), Err(StoreError::Failed(_))));
    assert!(matches!(store.sync(), Err(StoreError::Failed(_))));
    assert!(matches!(try_put(&store, "q", &[], b"x"), Err(StoreError::Failed(_))));
    assert!(store.status().failed.is_some());
    assert_eq!(names(&take_all(&Store::open(options(&disk.power_cut())).unwrap(), "q"))[0], "safe");
}

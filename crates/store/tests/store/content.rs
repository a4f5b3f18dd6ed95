use std::io::{Read, Seek, SeekFrom, Write};

use leat_common::StorageSettings;
use leat_store::*;

use crate::support::*;

#[test]
fn any_range_of_content_of_any_size_reads_back() {
    let store = in_memory();
    let mut rng = fastrand::Rng::with_seed(1);
    for size in [0, 1, 64, 65, 32_767, 32_768, 32_769, 65_536, 300_000] {
        let bytes = noise(size as u64, size);
        put(&store, "q", "file", &bytes);
        let claim = take(&store, "q", 1).remove(0).flowfile.claim;
        assert_eq!(read(&store, &claim).unwrap(), bytes);
        assert_eq!(claim.slice(size as u64, 1), None);
        for _ in 0..20 {
            let start = rng.usize(..=size);
            let end = rng.usize(start..=size);
            let part = claim.slice(start as u64, (end - start) as u64).unwrap();
            assert_eq!(read(&store, &Claim::from_handle(&part.to_handle()).unwrap()).unwrap(), bytes[start..end]);
            let mut reader = store.read(&claim);
            let mut rest = Vec::new();
            reader.seek(SeekFrom::End(start as i64 - size as i64)).unwrap();
            reader.read_to_end(&mut rest).unwrap();
            assert_eq!(rest, bytes[start..]);
        }
    }
}

#[test]
fn writers_that_are_open_together_keep_their_content_apart() {
    let store = in_memory();
    let work = store.begin("partition".into());
    let wanted = [noise(1, 100_000), noise(2, 500), noise(3, 70_000)];
    let mut writers = [work.writer(), work.writer(), work.writer()];
    for round in 0..100 {
        for (writer, bytes) in writers.iter_mut().zip(&wanted) {
            writer.write_all(bytes.chunks(bytes.len() / 100).nth(round).unwrap()).unwrap();
        }
    }
    for (writer, bytes) in writers.into_iter().zip(&wanted) {
        let mut found = Vec::new();
        work.reader(&writer.finish().unwrap()).read_to_end(&mut found).unwrap();
        assert!(found == *bytes);
    }
}

#[test]
fn shared_content_is_freed_when_its_last_range_is_done_and_that_is_durable() {
    let store = in_memory();
    store.configure(no_history()).unwrap();
    let mut work = store.begin("split".into());
    let whole = flowfile(&work, &[], &noise(1, 20_000)).unwrap();
    for start in [0, 10_000] {
        let claim = whole.claim.slice(start, 10_000).unwrap();
        work.put(&"q".into(), StoredFlowFile { claim, ..whole.clone() }, 0).unwrap();
    }
    work.commit().unwrap();

    take(&store, "q", 1);
    store.sync().and_then(|()| store.upkeep()).unwrap();
    take(&store, "q", 1);
    store.manage_room().unwrap();
    assert!(read(&store, &whole.claim).is_ok());
    store.sync().and_then(|()| store.manage_room()).unwrap();
    assert!(read(&store, &whole.claim).unwrap_err().to_string().contains("no longer kept"));
}

#[test]
fn one_stuck_flowfile_does_not_keep_the_rest_of_its_slab() {
    for stuck_count in [1, 100] {
        let store = in_memory();
        store.configure(no_history()).unwrap();
        let mut work = store.begin("split".into());
        let bytes = noise(1, 1_000_000);
        let whole = flowfile(&work, &[], &bytes).unwrap();
        for index in 0..stuck_count {
            let claim = whole.claim.slice(index * 5000, 100).unwrap();
            work.put(&"stuck".into(), StoredFlowFile { claim, ..whole.clone() }, 0).unwrap();
        }
        work.commit().unwrap();
        for _ in 0..3 {
            store.sync().and_then(|()| store.upkeep()).unwrap();
        }
        let status = store.status();
        assert!(status.usage.content_bytes + status.usage.content_history_bytes < 40_000, "{status:?}");
        let entries = store.list("stuck", 0, 1000).unwrap();
        assert_eq!(entries.len() as u64, stuck_count);
        for (index, entry) in entries.iter().enumerate() {
            assert_eq!(read(&store, &entry.flowfile.claim).unwrap(), bytes[index * 5000..][..100]);
        }
    }
}

#[test]
fn content_is_spread_over_folders_and_a_missing_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("data");
    let other = folder.path().join("other");
    let store = on_disk(&data);
    store.configure(StorageSettings { content_folders: vec![other.to_str().unwrap().into()], ..no_history() }).unwrap();
    for number in 0..6 {
        put(&store, "q", &number.to_string(), &noise(number, 11_000));
    }
    store.close().unwrap();
    assert_eq!(files_in(&data.join("content"), ".slab").len(), 3);
    assert_eq!(files_in(&files_in(&other, "")[0], ".slab").len(), 3);

    let unplugged = folder.path().join("unplugged");
    std::fs::rename(&other, &unplugged).unwrap();
    assert!(
        matches!(Store::open(Options::new(&data)), Err(StoreError::MissingFolder(path)) if path.starts_with(&other))
    );
    std::fs::rename(&unplugged, &other).unwrap();
    let store = on_disk(&data);
    for (number, entry) in store.list("q", 0, 6).unwrap().iter().enumerate() {
        assert!(read(&store, &entry.flowfile.claim).unwrap() == noise(number as u64, 11_000));
    }
}

#[test]
fn small_content_costs_no_write_of_its_own_even_beside_its_input() {
    let disk = SimDisk::new(1);
    let store = Store::open(Options { tuning: Tuning::default(), ..options(&disk) }).unwrap();
    for number in 0..200 {
        put(&store, "in", "file", &noise(number, 300));
    }
    disk.cut_power_at_every_write();
    let mut work = store.begin("step".into());
    for entry in work.take(&"in".into(), up_to(200)).unwrap() {
        let mut bytes = Vec::new();
        work.reader(&entry.flowfile.claim).read_to_end(&mut bytes).unwrap();
        work.put(&"out".into(), flowfile(&work, &[], &bytes).unwrap(), 0).unwrap();
    }
    work.commit().unwrap();
    assert_eq!(disk.take_power_cuts().len(), 1);
    assert_eq!(read(&store, &store.list("out", 199, 1).unwrap()[0].flowfile.claim).unwrap(), noise(199, 300));
}

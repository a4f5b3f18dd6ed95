use std::io::{Read, Seek, SeekFrom, Write};

use leat_store::*;

use crate::support::*;

const LARGE: usize = 600_000;

fn slab_sizes(disk: &SimDisk) -> Vec<u64> {
    disk.list("/data/content".as_ref()).unwrap().into_iter().map(|(_, size)| size).collect()
}

#[test]
fn writes_and_reads_of_any_length_give_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let mut rng = fastrand::Rng::with_seed(2);
    let mut length = move || [1, 32_767, 32_768, 32_769, 65_536, 1 << 20, rng.usize(1..1_500_000)][rng.usize(..7)];
    for store in [in_memory(), on_disk(folder.path())] {
        for size in [32_768, 65_536, 131_073, 1 << 20, 3_000_000, 5 << 20] {
            let bytes = noise(size as u64, size);
            let work = store.begin("step".into());
            let mut writer = work.writer();
            let mut rest = bytes.as_slice();
            while !rest.is_empty() {
                writer.write_all(rest.split_off(..length().min(rest.len())).unwrap()).unwrap();
            }
            let claim = writer.finish().unwrap();
            for start in [0, length() % size] {
                let end = size - start / 3 % (size - start);
                let mut reader = work.reader(&claim.slice(start as u64, (end - start) as u64).unwrap());
                for _ in 0..2 {
                    let mut rest = &bytes[start..end];
                    while !rest.is_empty() {
                        let mut buffer = vec![0; length()];
                        let count = reader.read(&mut buffer).unwrap();
                        assert!(count > 0 && buffer[..count] == *rest.split_off(..count).unwrap());
                    }
                    assert_eq!(reader.read(&mut vec![0; 100_000]).unwrap(), 0);
                    reader.seek(SeekFrom::Start(0)).unwrap();
                }
            }
        }
    }
}

#[test]
fn a_large_read_finds_a_changed_byte_and_a_missing_end() {
    let damages: [fn(&mut Vec<u8>); 3] =
        [|slab| slab[300_000] ^= 1, |slab| slab[32_776] ^= 1, |slab| slab.truncate(500_000)];
    for damage in damages {
        let folder = tempfile::tempdir().unwrap();
        let store = on_disk(folder.path());
        put(&store, "q", "file", &[0; LARGE]);
        let path = &files_in(&folder.path().join("content"), ".slab")[0];
        let mut slab = std::fs::read(path).unwrap();
        damage(&mut slab);
        std::fs::write(path, slab).unwrap();

        let claim = take(&store, "q", 1).remove(0).flowfile.claim;
        let work = store.begin("step".into());
        assert!(work.reader(&claim).read(&mut vec![0; LARGE]).is_err());
        assert!(matches!(work.take_error(), Some((StoreError::Damaged(_), Some(culprit))) if culprit == claim));
    }
}

#[test]
fn large_content_is_handed_on_before_its_sync_and_is_whole_once_that_is_done() {
    let disk = SimDisk::new(1);
    let store = Store::open(options(&disk)).unwrap();
    let bytes = noise(1, LARGE);
    let syncs_content = || disk.syncs_seen().iter().any(|sync| sync.contains("slab"));
    disk.cut_power_at_every_write();
    put(&store, "q", "file", &bytes);
    assert!(read(&store, &store.list("q", 0, 1).unwrap()[0].flowfile.claim).unwrap() == bytes);
    assert!(!syncs_content());
    store.sync().unwrap();
    assert!(syncs_content());

    let mut kept = Vec::new();
    for left in disk.take_power_cuts() {
        let store = Store::open(options(&left)).unwrap();
        let entries = store.list("q", 0, 9).unwrap();
        assert!(entries.iter().all(|entry| read(&store, &entry.flowfile.claim).unwrap() == bytes));
        kept.push(entries.len());
    }
    assert_eq!((kept.first(), kept.last()), (Some(&0), Some(&1)));
}

#[test]
fn content_runs_only_so_far_ahead_of_the_disk() {
    let disk = SimDisk::new(1);
    let tuning = Tuning { unsynced_content_bytes: 100_000, ..small() };
    let store = Store::open(Options { tuning, ..options(&disk) }).unwrap();
    let work = store.begin("step".into());
    flowfile(&work, &[], &noise(1, 150_000)).unwrap();
    assert!(disk.syncs_seen().iter().any(|sync| sync.contains("slab")));
    for _ in 0..20 {
        put(&store, "q", "file", &noise(1, 40_000));
        assert!(store.lsn() - store.durable_lsn() <= 3);
    }
}

#[test]
fn an_unfinished_writer_leaves_nothing_behind() {
    for (before, abandoned) in [(0, 40_000), (0, LARGE), (500, 40_000), (500, LARGE)] {
        let disk = SimDisk::new(1);
        let store = Store::open(options(&disk)).unwrap();
        let work = store.begin("step".into());
        let earlier = flowfile(&work, &[], &noise(1, before)).unwrap().claim;
        let read_back = |claim| work.reader(claim).bytes().collect::<std::io::Result<Vec<_>>>().unwrap();
        let mut writer = work.writer();
        writer.write_all(&noise(2, abandoned)).unwrap();
        // This reads ahead into what is then taken back.
        assert_eq!(read_back(&earlier), noise(1, before));
        drop(writer);
        let later = flowfile(&work, &[], &noise(3, 700)).unwrap().claim;
        assert_eq!((read_back(&later), read_back(&earlier)), (noise(3, 700), noise(1, before)));
        let sizes = slab_sizes(&disk);
        assert!(sizes.iter().sum::<u64>() < 1300 && !sizes.contains(&0), "{sizes:?}");
    }
}

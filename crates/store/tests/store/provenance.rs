use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use leat_common::{DataSize, StorageSettings, TimeSpan};
use leat_store::*;

use crate::support::*;

fn found(store: &Store, query: &str) -> Vec<String> {
    store.sync().unwrap();
    let query = Query::parse(query).unwrap();
    let search = query.search(store.history().store_id(), store.now());
    let mut names = Vec::new();
    let note = |event: &RecordedEvent, is_match: bool| {
        names.extend(is_match.then(|| event.event.flowfile.attribute("filename").unwrap().into_owned()));
        true
    };
    store.history().search_forward(&search, &mut Cursor::default(), note).unwrap();
    assert_eq!(names.len(), events(store).iter().filter(|event| search.matches(event)).count(), "the index hid some");
    names
}

#[test]
fn the_index_finds_what_a_scan_finds_and_spares_most_of_the_decoding() {
    let store = in_memory();
    for number in 0..3000 {
        put(&store, "q", &format!("file-{}", number % 2500), b"");
        if number % 1400 == 0 {
            store.checkpoint().unwrap();
        }
    }
    store.sync().unwrap();
    let uuid = store.list("q", 1700, 1).unwrap()[0].flowfile.id.uuid();
    assert_eq!(found(&store, "filename:file-77"), ["file-77"; 2]);
    assert_eq!(found(&store, &format!("flowfile:{uuid}")), ["file-1700"]);
    assert_eq!(found(&store, "type:SEND").len() + found(&store, "before:2001-01-01").len(), 0);
    assert_eq!(found(&store, "after:2001-01-01T10:00Z").len(), 3000);

    let query = Query::parse("filename:file-77").unwrap();
    let mut decoded = 0;
    let count = |_: &RecordedEvent, _| {
        decoded += 1;
        true
    };
    store.history().search_backward(&query.search(0, 0), u64::MAX, count).unwrap();
    assert_eq!(decoded, 2);
}

#[test]
fn events_read_the_same_forwards_and_backwards_across_segments_and_logs() {
    let store = in_memory();
    let mut cursor = Cursor::default();
    let mut followed = Vec::new();
    for number in 0..30 {
        put(&store, "q", &number.to_string(), b"");
        if number % 8 == 0 { store.checkpoint() } else { store.sync() }.unwrap();
        let follow = |event: RecordedEvent| {
            followed.push(event.id);
            true
        };
        store.history().forward(&mut cursor, follow).unwrap();
    }
    assert_eq!(followed, (0..30).collect::<Vec<_>>());
    let mut back = Vec::new();
    let until_five = |event: &RecordedEvent, _| {
        back.push(event.id);
        event.id > 5
    };
    store.history().search_backward(&Search::default(), 27, until_five).unwrap();
    assert_eq!(back, (5..27).rev().collect::<Vec<_>>());
}

#[test]
fn a_query_finds_by_name_attribute_size_type_and_uuid() {
    let store = in_memory();
    try_put(&store, "q", &[("filename", "Orders 1.csv"), ("shop", "north")], &[0; 2048]).unwrap();
    try_put(&store, "q", &[("filename", "notes.txt")], b"").unwrap();
    let uuid = store.list("q", 1, 1).unwrap()[0].flowfile.id.uuid();
    for query in
        ["orders", "*.csv", r#"filename:"Orders 1.csv""#, "shop:n*th", "size>1KB", "size>=2KB type:receive,SEND"]
    {
        assert_eq!(found(&store, query), ["Orders 1.csv"], "{query}");
    }
    assert_eq!(found(&store, &format!("flowfile:{uuid} component:sou* last 15 min")), ["notes.txt"]);
    assert_eq!(found(&store, "type:DROP"), [""; 0]);
    assert!(Query::parse("type:SENT").unwrap_err().contains("`SEND`"));
    assert!(Query::parse("size>big").is_err() && Query::parse("\"open").is_err());
}

#[test]
fn a_uuid_turns_back_into_its_number_in_its_own_store_only() {
    for number in [0, 1, 2, 1 << 40] {
        let id = FlowFileId { store: 0xfeed_f00d_dead_beef, number };
        assert_eq!(FlowFileId::from_uuid(id.store, &id.uuid()), Some(id));
        assert_eq!(FlowFileId::from_uuid(id.store + 1, &id.uuid()), None);
    }
}

#[test]
fn provenance_is_kept_by_size_and_by_age() {
    let now = Arc::new(AtomicI64::new(0));
    let clock = now.clone();
    let store =
        Store::open(Options { clock: Arc::new(move || clock.load(Relaxed)), ..options(&SimDisk::new(1)) }).unwrap();
    for day in 0..5 {
        now.store(day * 86_400_000, Relaxed);
        put(&store, "q", &day.to_string(), b"");
        store.checkpoint().unwrap();
    }
    let by_age = StorageSettings { provenance_age: TimeSpan::from_secs(3 * 86_400), ..no_history() };
    store.configure(by_age.clone()).and_then(|()| store.manage_room()).unwrap();
    assert_eq!(found(&store, ""), numbers(1..5));
    let provenance_size = DataSize(store.status().usage.provenance_bytes * 6 / 10);
    store.configure(StorageSettings { provenance_size, ..by_age }).and_then(|()| store.manage_room()).unwrap();
    assert_eq!(found(&store, ""), numbers(3..5));
}

#[test]
fn a_copy_of_a_token_stays_masked_however_many_steps_follow_its_removal() {
    let mut attributes = Attributes::default();
    attributes.set("token", "Zx81kQ7w");
    let mut steps = vec![attributes.clone()];
    attributes.set("header", "Token Zx81kQ7w");
    attributes.remove("token");
    for step in 0..40 {
        steps.push(attributes.clone());
        attributes.set("step", &step.to_string());
    }
    let mut mask = leat_common::Secrets::default().mask();
    attributes.teach(&mut mask);
    assert_eq!(mask.attribute("header", attributes.get("header").unwrap()), "Token ••••");
    assert_eq!(attributes.to_map().into_keys().collect::<Vec<_>>(), ["header", "step"]);
}

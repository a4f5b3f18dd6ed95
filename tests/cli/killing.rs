//! `leat run` is killed again and again. Power cuts are simulated in the store's own tests.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use crate::support::{COPY, Folder, eventually};

const KILLS: usize = 8;
const FILES_A_KILL: usize = 40;

/// Deletes its input, so that after a kill the store may hold the only copy.
const SPLIT_AND_JOIN: &str = r#"leat = 1
[processors]
get = { type = "GetFile", properties.input_directory = "in" }
split = { type = "SplitText", properties = { line_split_count = 7, remove_trailing_newlines = false } }
join = { type = "MergeContent", properties.merge_strategy = "defragment" }
put = { type = "PutFile", properties.directory = "out" }
[connections]
get-split = { from = "get", on = ["success"], to = "split" }
split-join = { from = "split", on = ["splits"], to = "join" }
join-put = { from = "join", on = ["merged"], to = "put" }
"#;

fn survives_kills(flow: &str, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let folder = Folder::with_flow(flow);
    let mut input = BTreeMap::new();
    let written = || std::fs::read_dir(folder.path("out")).map_or(0, Iterator::count);
    let mut cut_short = 0;
    for _ in 0..KILLS {
        for _ in 0..FILES_A_KILL {
            let lines = (0..random.usize(1..60))
                .map(|_| format!("{}\n", random.alphanumeric().to_string().repeat(random.usize(1..400))));
            let content = lines.collect::<String>().into_bytes();
            let name = format!("{}.txt", input.len());
            folder.add_input(&name, &content);
            input.insert(PathBuf::from(name), content);
        }
        // By the clock, which also hits recovery and intake, or by progress, which on a machine of
        // any speed hits delivery.
        let target = written() + random.usize(1..FILES_A_KILL / 2);
        let mut running = folder.start("run FLOW");
        if random.u8(..3) == 0 {
            std::thread::sleep(Duration::from_micros(random.u64(..150_000)));
        } else {
            eventually(|| written() >= target || running.has_ended());
        }
        assert!(!running.has_ended(), "seed {seed}: {:?}", running.wait());
        drop(running);
        cut_short += usize::from(folder.files("out") != input);
    }
    assert!(cut_short > 0, "seed {seed}: no kill came in the middle of the work");

    // Two kills in a row may have caught one FlowFile in hand, which is then parked for that reason and no other.
    folder.leat("run FLOW --until-idle");
    let parked = folder.leat("parked list FLOW --json").json_lines();
    assert!(parked.iter().all(|flowfile| flowfile.to_string().contains("twice in a row")), "seed {seed}: {parked:?}");
    folder.leat("parked retry FLOW");
    folder.leat("run FLOW --until-idle").expect(0, "0 parked");
    let output = folder.files("out");
    assert_eq!(output.keys().collect::<Vec<_>>(), input.keys().collect::<Vec<_>>(), "seed {seed}");
    assert!(output == input, "seed {seed}: the content differs");
    folder.leat("store verify FLOW").expect(0, "Checked 0 queued FlowFiles");
}

/// Set `LEAT_SEED` to try other moments.
fn seed() -> u64 {
    std::env::var("LEAT_SEED").map_or(1, |seed| seed.parse().unwrap())
}

#[test]
fn listed_files_all_arrive_with_no_conflict_and_no_temporary_file_left() {
    survives_kills(COPY, seed());
}

#[test]
fn files_that_are_taken_split_and_joined_all_arrive_byte_for_byte() {
    survives_kills(SPLIT_AND_JOIN, seed());
}

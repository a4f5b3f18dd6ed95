//! TailFile, on real files.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use leat_sdk::testing::TestRunner;
use tempfile::{TempDir, tempdir};

use crate::support::{encoded, refusal, runner_in, texts, values};

const ONE: &str = "properties.files_to_tail = 'app.log'";
const BOTH_NAMES: &str = "properties.tailing_mode = 'multiple-files'\nproperties.base_directory = '.'
    properties.files_to_tail = 'app.*'";

struct Logs {
    folder: TempDir,
    runner: TestRunner,
}

#[derive(Clone, Copy, Debug)]
enum Rotation {
    Rename,
    CopyAndTruncate,
}

impl Logs {
    fn new(settings: &str) -> Self {
        let folder = tempdir().unwrap();
        Self { runner: runner_in(folder.path(), "TailFile", settings), folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn append(&self, name: &str, text: &(impl AsRef<[u8]> + ?Sized)) {
        File::options().create(true).append(true).open(self.path(name)).unwrap().write_all(text.as_ref()).unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    fn copy(&self, from: &str, to: &str) {
        fs::copy(self.path(from), self.path(to)).unwrap();
    }

    fn overwrite(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// Makes `app.log.1` free, as logrotate does.
    fn shift(&self) {
        for (number, suffix) in (1..40).rev().flat_map(|number| [(number, ""), (number, ".gz")]) {
            if self.path(&format!("app.log.{number}{suffix}")).exists() {
                self.rename(&format!("app.log.{number}{suffix}"), &format!("app.log.{}{suffix}", number + 1));
            }
        }
    }

    fn rotate(&self, how: Rotation) {
        self.shift();
        match how {
            Rotation::Rename => self.rename("app.log", "app.log.1"),
            Rotation::CopyAndTruncate => self.copy("app.log", "app.log.1"),
        }
        self.overwrite("app.log", "");
    }

    /// Writes the compressed file and leaves the original.
    fn gzip(&self, name: &str) {
        let file = File::create(self.path(&format!("{name}.gz"))).unwrap();
        let mut encoder = flate2::write::GzEncoder::new(file, flate2::Compression::fast());
        encoder.write_all(&fs::read(self.path(name)).unwrap()).unwrap();
        encoder.finish().unwrap().set_modified(self.path(name).metadata().unwrap().modified().unwrap()).unwrap();
    }

    fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    fn read(&mut self) -> String {
        self.runner.run().unwrap();
        texts(&self.runner.take("success")).concat()
    }

    fn flowfiles(&mut self) -> Vec<Vec<u8>> {
        self.runner.run().unwrap();
        self.runner.take("success").into_iter().map(|output| output.content).collect()
    }

    fn read_after(&mut self, seconds: u64) -> String {
        self.runner.advance(Duration::from_secs(seconds));
        self.read()
    }

    fn backlog(&self) -> u64 {
        self.runner.backlog().unwrap().unwrap().bytes.unwrap()
    }
}

fn lines(numbers: std::ops::Range<usize>) -> String {
    numbers.map(|number| format!("line {number}\n")).collect()
}

/// A log whose first ten lines have been read.
fn begun(settings: &str) -> Logs {
    let mut logs = Logs::new(settings);
    logs.append("app.log", &lines(0..10));
    assert_eq!(logs.read(), lines(0..10));
    logs
}

fn each_way(test: impl Fn(Logs, Rotation)) {
    for settings in [ONE, BOTH_NAMES] {
        for how in [Rotation::Rename, Rotation::CopyAndTruncate] {
            test(begun(settings), how);
        }
    }
}

#[test]
fn ten_lines_a_truncation_and_a_hundred_at_once_make_a_hundred_and_ten() {
    for restarts in [false, true] {
        let mut logs = begun(ONE);
        logs.overwrite("app.log", &lines(10..110));
        if restarts {
            logs.runner.restart();
        }
        assert_eq!(logs.read(), lines(10..110));
        assert_eq!(logs.read(), "");
    }
}

#[test]
fn a_new_log_with_the_same_long_banner_is_read_from_its_start() {
    let mut logs = Logs::new(ONE);
    let banner = lines(0..500);
    logs.append("app.log", &format!("{banner}old\n"));
    logs.read();
    logs.overwrite("app.log", &format!("{banner}new\nmore\n"));
    assert_eq!(logs.read(), format!("{banner}new\nmore\n"));
}

#[test]
fn the_same_lines_count_again_once_the_truncation_has_been_seen() {
    let mut logs = begun(ONE);
    logs.overwrite("app.log", "");
    logs.read();
    logs.append("app.log", &lines(0..100));
    assert_eq!(logs.read(), lines(0..100));
}

#[test]
fn a_rotation_repeats_no_line_and_misses_none() {
    each_way(|mut logs, how| {
        logs.append("app.log", &lines(10..20));
        logs.rotate(how);
        logs.append("app.log", &lines(20..60));
        logs.runner.run().unwrap();
        let outputs = logs.runner.take("success");
        assert_eq!(texts(&outputs).concat(), lines(10..60), "{how:?}");
        assert!(values(&outputs, "tailfile.original.path").iter().all(|path| path.ends_with("app.log")));
        assert_eq!(logs.read(), "");
    });
}

#[test]
fn several_rotations_and_a_compression_during_a_stop_are_caught_up_in_order() {
    each_way(|mut logs, how| {
        for start in [10, 20, 30] {
            logs.append("app.log", &lines(start..start + 10));
            logs.rotate(how);
            let long_ago = SystemTime::now() - Duration::from_secs(100 - start as u64);
            File::options().write(true).open(logs.path("app.log.1")).unwrap().set_modified(long_ago).unwrap();
        }
        logs.gzip("app.log.3");
        logs.remove("app.log.3");
        logs.append("app.log", &lines(40..50));
        logs.runner.restart();
        assert_eq!(logs.backlog(), lines(10..50).len() as u64);
        assert_eq!(logs.read(), lines(10..50), "{how:?}");
        logs.runner.restart();
        assert_eq!((logs.read().as_str(), logs.backlog()), ("", 0));
    });
}

#[test]
fn a_copy_is_not_read_while_it_is_made_nor_when_the_log_had_grown_past_it() {
    for settings in [ONE, BOTH_NAMES] {
        let mut logs = begun(settings);
        logs.append("app.log.1", &lines(0..10)[..25]);
        assert_eq!(logs.read_after(60), "");
        logs.copy("app.log", "app.log.1");
        logs.append("app.log", &lines(10..12));
        assert_eq!(logs.read(), lines(10..12));
        logs.overwrite("app.log", &lines(12..14));
        assert_eq!(logs.read(), lines(12..14));
    }
}

#[test]
fn late_lines_are_followed_into_a_renamed_file_of_any_similar_name() {
    let mut logs = begun(ONE);
    logs.rename("app.log", "app.log.saved");
    logs.append("app-errors.log", "not ours\n");
    logs.append("app.log", "new\n");
    assert_eq!(logs.read(), "new\n");
    logs.append("app.log.saved", "late\n");
    assert_eq!(logs.read(), "late\n");
}

#[test]
fn a_rolling_pattern_names_the_rotated_files() {
    let mut logs = begun(&format!("{ONE}\nproperties.rolling_filename_pattern = 'old-${{filename}}-?.*'"));
    logs.append("app.log", &lines(10..11));
    logs.copy("app.log", "old-app-a.txt");
    logs.append("old-app-ab.txt", "not ours\n");
    logs.overwrite("app.log", &lines(11..12));
    assert_eq!(logs.read(), lines(10..12));
}

#[test]
fn a_last_line_with_no_end_waits_for_it_or_for_the_idle_time() {
    let mut logs = begun(ONE);
    logs.append("app.log", "ha");
    assert_eq!((logs.read().as_str(), logs.backlog()), ("", 2));
    logs.append("app.log", "lf\r\nla");
    assert_eq!(logs.read_after(4), "half\r\n");
    logs.append("app.log", "st");
    assert_eq!(logs.read_after(4), "");
    assert_eq!(logs.read_after(5), "last");
    logs.runner.restart();
    assert_eq!((logs.read_after(60).as_str(), logs.backlog()), ("", 0));
}

#[test]
fn a_last_line_with_no_end_comes_out_on_rotation_by_itself_and_in_its_place() {
    each_way(|mut logs, how| {
        logs.append("app.log", "last");
        assert_eq!(logs.read(), "");
        logs.rotate(how);
        logs.append("app.log", "next\n");
        logs.runner.run().unwrap();
        logs.runner.advance(Duration::from_secs(1));
        logs.runner.run().unwrap();
        assert_eq!(texts(&logs.runner.take("success")), ["last", "next\n"], "{how:?}");
    });
}

#[test]
fn a_last_line_with_no_end_outlives_its_file() {
    for deletes in [false, true] {
        let mut logs = begun(ONE);
        logs.append("app.log", "last");
        logs.read();
        logs.runner.restart();
        if deletes {
            logs.remove("app.log")
        } else {
            logs.overwrite("app.log", "")
        }
        assert_eq!(logs.read(), "last");
        assert_eq!(logs.read(), "");
    }
}

#[test]
fn the_hole_that_a_writer_leaves_after_a_truncation_is_skipped() {
    let mut logs = Logs::new(ONE);
    let mut writer = File::create(logs.path("app.log")).unwrap();
    for start in [0, 200, 400] {
        writer.write_all(lines(start..start + 200).as_bytes()).unwrap();
        assert_eq!(logs.read(), lines(start..start + 200));
        logs.rotate(Rotation::CopyAndTruncate);
    }
}

#[test]
fn the_start_position_applies_only_to_what_is_there_at_first() {
    for (position, expected) in
        [("beginning-of-time", "old\nnow\n"), ("beginning-of-file", "now\n"), ("current-time", "")]
    {
        let mut logs = Logs::new(&format!("{ONE}\nproperties.initial_start_position = '{position}'"));
        logs.append("app-2026-12-31.log", "old\n");
        logs.append("app.log", "now\nha");
        assert_eq!(logs.read(), expected);
        logs.runner.restart();
        logs.append("app.log", "lf\n");
        logs.rename("app.log", "app-2027-01-01.log");
        logs.append("app.log", "new\n");
        assert_eq!(logs.read(), "half\nnew\n");
    }
}

#[test]
fn a_change_of_pattern_repeats_no_line_and_misses_none() {
    let settings =
        |pattern| BOTH_NAMES.replace("app.*", pattern) + "\nproperties.initial_start_position = 'current-time'";
    let mut logs = Logs::new(&settings("app.log"));
    logs.append("app.log", "before the start\n");
    assert_eq!(logs.read(), "");
    logs.runner.switch_to("TailFile", &settings("web.log")).unwrap();
    logs.append("app.log", "meanwhile\n");
    assert_eq!(logs.read() + &logs.read_after(48 * 3600), "");
    logs.runner.switch_to("TailFile", &settings(".*log")).unwrap();
    assert_eq!(logs.read(), "meanwhile\n");
}

#[test]
fn logs_that_begin_alike_are_each_read() {
    let mut logs =
        Logs::new(&format!("{}\nproperties.recursive_lookup = true", BOTH_NAMES.replace("app.*", r".*\.log")));
    fs::create_dir(logs.path("sub")).unwrap();
    for name in ["app.log", "app2.log", "web.log", "sub/app.log", "app.txt"].iter() {
        logs.append(name, "up\n");
    }
    assert_eq!(logs.read(), "up\n".repeat(4));
    assert!(logs.runner.verify().unwrap().starts_with("4 logs"));
}

#[test]
fn a_log_that_is_away_for_a_while_or_saved_anew_is_not_read_again() {
    let mut logs = begun(ONE);
    logs.rename("app.log", "elsewhere");
    assert_eq!(logs.read(), "");
    logs.rename("elsewhere", "app.log");
    assert_eq!(logs.read(), "");
    logs.append("draft", &lines(0..11));
    logs.rename("draft", "app.log");
    assert_eq!(logs.read(), lines(10..11));
}

#[test]
fn a_message_of_several_lines_stays_together() {
    let mut logs = Logs::new(&format!("{ONE}\nproperties.line_start_pattern = '\\d+ '"));
    logs.append("app.log", "1 ok\n2 error\n  at 7 x\n");
    assert_eq!(logs.read(), "1 ok\n");
    logs.append("app.log", "  at y\n3 ok\n");
    assert_eq!(logs.read(), "2 error\n  at 7 x\n  at y\n");
    assert_eq!(logs.read_after(5), "3 ok\n");
}

#[test]
fn a_large_backlog_comes_in_whole_lines_and_within_the_room() {
    let mut logs = Logs::new(ONE);
    let line = "x".repeat(3 << 20) + "\n";
    logs.append("app.log", &format!("{line}{line}{line}{}\n", "y".repeat(8 << 20)));
    logs.runner.set_room(1);
    logs.runner.run_once().unwrap();
    assert_eq!(logs.backlog(), line.len() as u64 + (8 << 20) + 1);
    logs.runner.run().unwrap();
    let sizes: Vec<_> = logs.runner.take("success").iter().map(|output| output.content.len()).collect();
    assert_eq!(sizes, [2 * line.len(), line.len(), 8 << 20, 1]);
    assert!(logs.runner.bulletins()[0].1.contains("more than 8 MB"));
}

#[test]
fn a_damaged_rotated_file_is_reported_once_and_holds_nothing_up() {
    let mut logs = begun(ONE);
    logs.append("app.log.1.gz", "not gzip");
    File::options().write(true).open(logs.path("app.log.1.gz")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    logs.append("app.log", "more\n");
    assert_eq!(logs.read() + &logs.read(), "more\n");
    assert_eq!(logs.runner.bulletins().len(), 1);
    assert!(!logs.runner.backlog().unwrap().unwrap().is_caught_up());
}

#[test]
fn a_missing_log_is_awaited_and_a_missing_folder_is_a_fault() {
    let mut logs = Logs::new("properties.files_to_tail = 'sub/app.log'");
    assert!(logs.runner.run().unwrap_err().to_string().contains("sub"));
    assert!(logs.runner.backlog().is_err());
    fs::create_dir(logs.path("sub")).unwrap();
    assert_eq!(logs.read(), "");
    assert!(logs.runner.verify().unwrap_err().contains("when it appears"));
    assert!(refusal("TailFile", "properties.files_to_tail = '*.log'").contains("multiple-files"));
}

const TABLE: &str = "properties.files_to_tail = 'm.csv'";

#[test]
fn each_part_of_a_table_has_its_file_s_header_also_after_a_restart_and_a_rotation() {
    let mut logs = Logs::new(TABLE);
    logs.append("m.csv", "time,temp\n");
    logs.runner.run().unwrap();
    let header = logs.runner.take("success");
    assert_eq!((texts(&header), values(&header, "record.count")), (vec!["time,temp\n"], vec!["0"]));
    logs.append("m.csv", "10:00,20.5\n");
    assert_eq!(logs.read(), "time,temp\n10:00,20.5\n");
    logs.runner.restart();
    logs.append("m.csv", "10:01,20.7\n");
    logs.rename("m.csv", "m.csv.1");
    logs.gzip("m.csv.1");
    logs.remove("m.csv.1");
    logs.append("m.csv", "temp,time\n20.9,10:02\n");
    logs.runner.run().unwrap();
    let outputs = logs.runner.take("success");
    assert_eq!(texts(&outputs), ["time,temp\n10:01,20.7\n", "temp,time\n20.9,10:02\n"]);
    assert_eq!(values(&outputs, "mime.type"), ["text/csv"; 2]);
}

#[test]
fn a_header_outlives_a_truncation_after_which_it_is_not_written_again() {
    let mut logs = Logs::new(TABLE);
    logs.append("m.csv", "time,temp\n10:00,1\n10:01,2");
    assert_eq!(logs.read(), "time,temp\n10:00,1\n");
    logs.overwrite("m.csv", "");
    assert_eq!(logs.read(), "time,temp\n10:01,2");
    logs.runner.restart();
    for row in ["10:02,3\n", "10:03,4\n"] {
        logs.append("m.csv", row);
        assert_eq!(logs.read(), format!("time,temp\n{row}"));
    }
}

#[test]
fn a_header_is_told_from_a_first_row_unless_the_setting_gives_it() {
    for (setting, header, first) in [
        ("", "\u{feff}name;town\r\n", "Ann;Ulm\r\n"),
        ("", "Logger A\n# units: C\n\n\"ti\nme\",temp\n", "10:00,1\n"),
        ("", "country,2025,2026\n", "DE,1,2\n"),
        ("", "time,1,2\n", "10:00,1,2\n"),
        ("", "temp\n", "2\n1,5\n"),
        ("", "", "2026-05-01T10:00:00Z,a,b\n"),
        ("", "", "Jan 5 10:00,up\n"),
        ("", "", "Ann,1985\nBob,1990\n"),
        ("properties.header_line_count = 0", "", "Ann,Ulm\n"),
        ("properties.header_line_count = 2", "time,temp\ns,C\n", "1,2\n"),
    ] {
        let mut logs = Logs::new(&format!("{TABLE}\n{setting}"));
        logs.append("m.csv", &format!("{header}{first}"));
        assert_eq!(logs.read(), format!("{header}{first}"));
        logs.append("m.csv", "3,4\n");
        assert_eq!(logs.read(), format!("{header}3,4\n"));
    }
}

#[test]
fn a_table_that_is_joined_at_its_end_has_its_header_and_whole_rows() {
    let mut logs = Logs::new(&format!("{TABLE}\nproperties.initial_start_position = 'current-time'"));
    logs.append("m.csv", "id,note\n1,old\n");
    assert_eq!(logs.read(), "");
    logs.append("m.csv", "2,5\" disk\n3,\"say \"\"hi\"\"\n");
    assert_eq!(logs.read(), "id,note\n2,5\" disk\n");
    logs.append("m.csv", "and go\"\n");
    assert_eq!(logs.read(), "id,note\n3,\"say \"\"hi\"\"\nand go\"\n");
}

#[test]
fn a_stack_trace_stays_with_its_line() {
    let mut logs = Logs::new(ONE);
    logs.append("app.log", "INFO a\nERROR b\njava.io.IOException: x\n\tat A.b\n\tat C");
    assert_eq!(logs.read(), "INFO a\n");
    logs.append("app.log", ".d\nINFO c\n  only indented\n");
    assert_eq!(logs.read(), "ERROR b\njava.io.IOException: x\n\tat A.b\n\tat C.d\nINFO c\n  only indented\n");
    logs.append("app.log", "ERROR d\n\tat A.b\n");
    assert_eq!(logs.read(), "");
    assert_eq!(logs.read_after(5), "ERROR d\n\tat A.b\n");
}

#[test]
fn half_a_traceback_waits_past_the_idle_time_but_not_for_ever() {
    let half = "ERROR a\nTraceback (most recent call last):\n  File \"a.py\"\n";
    let mut logs = Logs::new(ONE);
    logs.append("app.log", half);
    assert_eq!(logs.read() + &logs.read_after(30), "");
    logs.runner.restart();
    logs.append("app.log", "socket.timeout: no\nINFO b\n");
    assert_eq!(logs.read(), format!("{half}socket.timeout: no\nINFO b\n"));
    logs.append("app.log", half);
    assert_eq!(logs.read() + &logs.read_after(59), "");
    logs.runner.restart();
    assert_eq!(logs.read_after(1), half);
}

#[test]
fn a_large_backlog_is_not_cut_between_a_line_and_its_trace() {
    let filler = "INFO a\n".repeat((8 << 20) / 7 - 2);
    let mut logs = Logs::new(ONE);
    logs.append("app.log", &format!("{filler}ERROR it failed\n\tat A.b\nINFO c\n"));
    assert!(logs.flowfiles() == [filler.as_bytes(), b"ERROR it failed\n\tat A.b\nINFO c\n"]);
}

#[test]
fn wide_and_ebcdic_text_is_cut_at_line_ends_however_it_arrives() {
    // U+0A0A and U+010A hold the byte of a line feed.
    let wide = "\u{a0a}\u{10a}😀\r\n";
    for (charset, mark, line) in [
        ("UTF-16LE", "\u{feff}", wide),
        ("UTF-16BE", "\u{feff}", wide),
        ("UTF-32LE", "\u{feff}", wide),
        ("UTF-32BE", "\u{feff}", wide),
        ("UTF-16BE", "", wide),
        ("IBM037", "", "é\n"),
    ] {
        let setting = if mark.is_empty() { charset } else { "UTF-8" };
        let mut logs = Logs::new(&format!("{ONE}\nproperties.character_set = '{setting}'"));
        let mut got = Vec::new();
        for byte in encoded(charset, &format!("{mark}a{line}b{line}")) {
            logs.append("app.log", &[byte]);
            got.extend(logs.flowfiles());
            logs.runner.restart();
        }
        assert_eq!(got, ["a", "b"].map(|start| encoded(charset, &format!("{mark}{start}{line}"))), "{charset}");
    }
}

#[test]
fn a_position_inside_a_line_end_of_utf16_moves_on_to_the_next_line() {
    let mut logs = Logs::new(ONE);
    logs.append("app.log", &encoded("UTF-16LE", "a\n"));
    assert_eq!(logs.flowfiles(), [b"a\0\n"]);
    logs.runner.switch_to("TailFile", &format!("{ONE}\nproperties.character_set = 'UTF-16LE'")).unwrap();
    logs.append("app.log", &encoded("UTF-16LE", "b\n"));
    assert_eq!(logs.flowfiles(), [encoded("UTF-16LE", "b\n")]);
}

#[test]
fn an_idle_line_in_utf16_ends_with_a_whole_character() {
    let mut logs = Logs::new(ONE);
    let bytes = encoded("UTF-16LE", "\u{feff}a😀\n");
    logs.append("app.log", &bytes[..7]);
    logs.runner.run().unwrap();
    logs.runner.advance(Duration::from_secs(10));
    assert_eq!(logs.flowfiles(), [encoded("UTF-16LE", "\u{feff}a")]);
    logs.append("app.log", &bytes[7..]);
    assert_eq!(logs.flowfiles(), [encoded("UTF-16LE", "\u{feff}😀\n")]);
}

/// The steps of writers and of logrotate, with a look, a crash or nothing between any two.
struct Simulation {
    logs: Logs,
    random: fastrand::Rng,
    banner: String,
    written: Vec<String>,
    got: Vec<String>,
}

impl Simulation {
    fn look_perhaps(&mut self) {
        match self.random.usize(..8) {
            0 => drop(self.logs.runner.crash_before_committing().unwrap()),
            1 => drop(self.logs.runner.crash_before_acknowledging().unwrap()),
            2 | 3 => self.look(),
            _ => {}
        }
    }

    fn look(&mut self) {
        self.logs.runner.run().unwrap();
        let outputs = self.logs.runner.take("success");
        self.got.extend(texts(&outputs).iter().flat_map(|text| text.split_inclusive('\n')).map(String::from));
    }

    fn write(&mut self, name: &str) {
        let is_new = self.logs.path(name).metadata().map_or(true, |metadata| metadata.len() == 0);
        let mut text = if is_new { self.banner.clone() } else { String::new() };
        for number in 0..self.random.usize(1..4) {
            text += &format!("{}.{number} {}\n", self.written.len(), "x".repeat(self.random.usize(..700)));
        }
        self.written.extend(text.split_inclusive('\n').map(String::from));
        let split = if is_new || name != "app.log" { text.len() } else { self.random.usize(..text.len()) };
        self.logs.append(name, &text[..split]);
        self.look_perhaps();
        self.logs.append(name, &text[split..]);
    }

    fn step(&mut self) {
        match self.random.usize(..6) {
            0 => {
                self.logs.shift();
                self.look_perhaps();
                self.logs.rename("app.log", "app.log.1");
                self.look_perhaps();
                self.write("app.log");
                self.write("app.log.1");
            }
            1 => {
                self.logs.shift();
                let whole = fs::read_to_string(self.logs.path("app.log")).unwrap();
                let (first, rest) = whole.split_at(self.random.usize(..whole.len()));
                for part in [first, rest] {
                    self.logs.append("app.log.1", part);
                    self.look_perhaps();
                }
                self.logs.overwrite("app.log", "");
                self.look_perhaps();
                self.write("app.log");
            }
            2 if self.logs.path("app.log.1").exists() => {
                self.logs.gzip("app.log.1");
                self.look_perhaps();
                self.logs.remove("app.log.1");
            }
            _ => self.write("app.log"),
        }
        self.look_perhaps();
    }
}

#[test]
fn every_line_comes_once_under_random_writes_rotations_and_crashes() {
    for seed in 0..std::env::var("LEAT_TEST_SEEDS").map_or(36, |count| count.parse().unwrap()) {
        let logs = Logs::new(if seed % 2 == 0 { ONE } else { BOTH_NAMES });
        let banner = ["", "time,level\n", &lines(0..150)][seed as usize % 3].into();
        let mut run =
            Simulation { logs, random: fastrand::Rng::with_seed(seed), banner, written: Vec::new(), got: Vec::new() };
        run.look();
        run.write("app.log");
        for _ in 0..20 {
            run.step();
        }
        run.look();
        assert_eq!(run.logs.backlog(), 0, "seed {seed}");
        run.written.sort();
        run.got.sort();
        assert!(run.got == run.written, "seed {seed}: {} lines for {}", run.got.len(), run.written.len());
    }
}

use std::collections::BTreeSet;
use std::io::Cursor;
use std::sync::mpsc;

use leat_record::{Batches, Record, RecordReader};
use leat_sdk::testing::TestRunner;
use leat_sdk::{Category, ConfigError, ServiceRef, Shape, Spec};

use crate::support::*;

const TERSE: &str = "JsonRecordSetWriter suppress_null_values = 'always-suppress'";
const LEVELS: &str = "GrokReader grok_expressions = '^%{LOGLEVEL:level} %{GREEDYDATA:message}'";

fn open(reader: &str, input: impl AsRef<[u8]>) -> Batches<'static> {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Settings {
        reader: ServiceRef<dyn RecordReader>,
    }
    let (sender, built) = mpsc::channel();
    let mut registry = registry().clone();
    registry.processor_with(Spec::new("Lend", Category::Transform, Shape::Event), move |settings: Settings, setup| {
        sender.send(setup.service(&settings.reader)?).unwrap();
        Err(ConfigError::general("only its reader is wanted"))
    });
    let refused = TestRunner::new(&registry, "Lend", &format!("properties.reader = 'r'\n{}", service("r", reader)));
    let reader = built.try_recv().unwrap_or_else(|_| panic!("{:?}", refused.err()));
    reader.open(Box::new(Cursor::new(input.as_ref().to_vec())), &()).unwrap().batches()
}

/// Each record's `_raw`, and each rejected line with its number and its reason.
fn sort(reader: &str, input: impl AsRef<[u8]>) -> (Vec<String>, Vec<String>) {
    let mut batches = open(reader, input);
    let mut raw = Vec::new();
    let mut rejected = Vec::new();
    while let Some(batch) = batches.next_batch().unwrap() {
        for line in &batch.rejected {
            let cause = line.reason.split(';').next().unwrap();
            rejected.push(format!("{}: {} ({cause})", line.position, line.text));
        }
        let keep = |record: &Record| {
            raw.push(record.values().last().unwrap().to_text().into());
            Ok(())
        };
        batch.for_each_row(keep).unwrap();
    }
    (raw, rejected)
}

#[test]
fn an_access_log_is_read_by_the_built_in_patterns() {
    let line = |client: &str| {
        format!(r#"{client} - ann [09/Mar/2024:07:05:01 +0100] "GET /a?b=1 HTTP/1.1" 200 - "-" "curl/8""#)
    };
    for client in ["192.0.2.17", "2001:db8::17", "::ffff:192.0.2.1", "host.example"] {
        let json = convert("GrokReader grok_expressions = '%{COMBINEDAPACHELOG}'", TERSE, line(client));
        let rest =
            r#""ident":"-","auth":"ann","timestamp":"09/Mar/2024:07:05:01 +0100","verb":"GET","request":"/a?b=1""#;
        assert!(
            json.starts_with(&format!(
                r#"[{{"clientip":"{client}",{rest},"httpversion":"1.1","response":"200","referrer""#
            )),
            "{json}"
        );
    }
}

#[test]
fn every_built_in_pattern_compiles() {
    let files =
        [include_str!(concat!(env!("OUT_DIR"), "/logstash_patterns.txt")), include_str!("../../src/grok/patterns.txt")];
    let names = files.into_iter().flat_map(str::lines).filter_map(|line| Some(line.split_once(' ')?.0));
    let names: BTreeSet<_> = names.filter(|name| *name != "#").collect();
    assert!(names.len() > 300);
    for name in names {
        let reader = format!("GrokReader grok_expressions = '%{{{name}:all}}'");
        assert!(open(&reader, "").about().schema.as_ref().unwrap().field("all").is_some(), "{name}");
    }
}

#[test]
fn own_patterns_plain_groups_and_several_expressions_work_together() {
    let reader = r"GrokReader grok_patterns = 'SKU [A-Z]-%{INT}'
        grok_expressions = '''sold %{SKU:item.sku} x%{INT:n:int}
(?<other>\w+)'''";
    assert_eq!(
        convert(reader, TERSE, "sold A-1 x02\r\nclosed\r\n"),
        r#"[{"item.sku":"A-1","n":2,"_raw":"sold A-1 x02"},{"other":"closed","_raw":"closed"}]"#
    );
}

#[test]
fn further_lines_go_to_the_message_or_the_stack_trace() {
    assert_eq!(
        convert(LEVELS, TERSE, "ERROR one\n two\njava.io.IOException: x\n\tat A.b\nINFO next"),
        concat!(
            r#"[{"level":"ERROR","message":"one\n two","stackTrace":"java.io.IOException: x\n\tat A.b","#,
            r#""_raw":"ERROR one\n two\njava.io.IOException: x\n\tat A.b"},{"level":"INFO","message":"next","_raw":"INFO next"}]"#
        )
    );
}

#[test]
fn a_line_that_matches_nothing_is_dropped_only_on_request() {
    let with = |behavior: &str| format!("{LEVELS}\nno_match_behavior = '{behavior}'");
    assert_eq!(sort(&with("append-to-previous-message"), "INFO a\nstray").0, ["INFO a\nstray"]);
    assert_unreadable(&with("fail"), "INFO a\nstray", &["line 2: no expression matches", "no_match_behavior"]);
    assert_eq!(convert(&with("raw-line"), TERSE, "stray\n"), r#"[{"_raw":"stray"}]"#);
    assert_eq!(read(&with("skip-line"), "stray\n"), "[]");
}

#[test]
fn a_given_schema_need_not_list_the_raw_line() {
    let reader = with_schema("GrokReader grok_expressions = '%{INT:n}'", r#"{"name":"n","type":"int"}"#);
    assert_eq!(read(&reader, "7\n"), r#"[{"n":7}]"#);
}

#[test]
fn a_faulty_expression_is_refused_with_the_cause() {
    for (properties, cause) in [
        ("grok_expressions = '%{NOPE:a}'", "no pattern `NOPE`"),
        ("grok_expressions = '%{WORD}'", "names no field"),
        ("grok_expressions = '%{A:a}'\ngrok_patterns = 'A %{A}%{A}'", "refers to itself"),
    ] {
        assert!(
            refusal("ConvertRecord", &format!("GrokReader {properties}"), JSON_OUT, "").contains(cause),
            "{properties}"
        );
    }
}

#[test]
fn a_date_with_no_year_is_a_recent_one() {
    let json = read("CSVReader timestamp_format = 'MMM d HH:mm:ss'", "at\nJul  1 12:00:00\n");
    let year: i16 = json[8..12].parse().unwrap();
    let this_year = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC).year();
    assert!((this_year - 1..=this_year).contains(&year), "{json}");
}

#[test]
fn the_usual_log_formats_are_known_by_their_usual_names() {
    let haproxy = concat!(
        "May  1 10:00:00 lb haproxy[7]: 192.0.2.1:4000 [01/May/2026:10:00:00.120] in app/one ",
        r#"0/0/1/2/3 404 99 - - ---- 1/1/0/0/0 0/0 "GET /a HTTP/1.1""#
    );
    let access = r#"192.0.2.1 - - [01/May/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "curl""#;
    for (name, line, part) in [
        ("SYSLOGLINE", "May  1 10:00:00 web1 cron[7]: ran", r#""program":"cron","pid":"7","message":"ran""#),
        ("SYSLOG5424LINE", "<34>1 2026-05-01T10:00:00Z web1 su - ID47 - failed", r#""syslog5424_msg":"failed""#),
        ("HTTPD_COMBINEDLOG", access, r#""response":"200","bytes":"5""#),
        ("HTTPD_ERRORLOG", "[Fri May 01 10:00:00.1 2026] [:error] [pid 7] no file", r#""message":"no file""#),
        ("SQUID3", "1777629600.1   5 192.0.2.1 NONE/000 0 GET http://a/ - HIER_NONE/- -", r#""status_code":"000""#),
        ("EXIM", "2026-05-01 10:00:00 1a-2b-3c <= a@b.example P=local S=9", r#""exim_msg_size":"9""#),
        ("HAPROXYHTTP", haproxy, r#""http_status_code":"404""#),
    ] {
        let json = convert(&format!("GrokReader grok_expressions = '%{{{name}}}'"), TERSE, line);
        assert!(json.contains(part), "{json}");
    }
}

#[test]
fn a_name_may_be_repeated_and_a_brace_needs_no_escape() {
    for (expression, line, fields) in [
        (r"(?<n>\d+)ms|(?:took (?<n>\d+)|%{WORD:n})", "took 5", r#""n":"5""#),
        (r"(?<n>\d+)-(?<n>\d+)-%{INT:n}", "1-2-3", r#""n":"1","n_2":"2","n_3":"3""#),
        (r"(?:%{INT:n}ms)?(?:%{INT:n}s)?$", "4s", r#""n":"4","n_2":null"#),
        (r"{id=(?<id>\d{2})} {} (?<rest>[[:alpha:]_]{,3})", "{id=42} {} x_yz", r#""id":"42","rest":"x_y""#),
    ] {
        let json = read(&format!("GrokReader grok_expressions = '{expression}'"), line);
        assert!(json.starts_with(&format!(r#"[{{{fields},"stackTrace""#)), "{json}");
    }
}

#[test]
fn only_what_looks_like_a_continuation_is_appended() {
    let traces = [
        "java.lang.IllegalStateException: x\n\tat A.b(A.java:1)\nCaused by: y.Z\n\t... 3 more",
        "Traceback (most recent call last):\n  File \"a.py\"\n    f()\nsocket.timeout: no",
        "Traceback (most recent call last):\n  File \"a.py\"\nKeyboardInterrupt",
        "TypeError: x\n    at f (a.js:1:1)",
        "System.Data.SqlException (0x80131904): x\n   at A.B()\n--- End of stack trace from previous location ---",
        "  \"a\": [\n]\n},",
    ];
    for trace in traces {
        let (records, rejected) = sort(LEVELS, format!("ERROR a\n{trace}\nNote: stray\n  and more\nINFO b\n"));
        let stray = trace.lines().count() + 2;
        assert_eq!(records, [format!("ERROR a\n{trace}"), "INFO b".into()]);
        assert_eq!(
            rejected,
            [
                format!("line {stray}: Note: stray (no expression matches)"),
                format!("line {}:   and more (it goes on from line {stray}, which was rejected)", stray + 1)
            ]
        );
    }
}

#[test]
fn lines_are_rejected_before_the_first_record_after_the_last_and_with_none() {
    let reader = "GrokReader grok_expressions = '^%{NUMBER:n:int}$'";
    let (records, rejected) = sort(reader, " a\r\n1\r\n\r\n1.5\r2\nb");
    assert_eq!(records, ["1", "2"]);
    let not_whole = r#"line 4: 1.5 (the field `n` is "1.5", not of type long)"#;
    assert_eq!(rejected, ["line 1:  a (no expression matches)", not_whole, "line 6: b (no expression matches)"]);
    assert_eq!(sort(&with_schema(reader, r#"{"name":"n","type":"int"}"#), "b").1.len(), 1);
}

#[test]
fn a_line_with_invalid_bytes_is_rejected_whole_unless_a_setting_says_otherwise() {
    let log = b"INFO one\nINFO caf\xE9 \xE2\x82\nINFO na\xC3\xAFve\n\tat \xFF\n\tat B\n";
    let (records, rejected) = sort(LEVELS, log);
    assert_eq!(records, ["INFO one", "INFO naïve\n\tat B"]);
    let cause = "(the text is not UTF-8)";
    assert_eq!(rejected, [format!(r"line 2: INFO caf\xE9 \xE2\x82 {cause}"), format!("line 4: \tat \\xFF {cause}")]);
    assert_eq!(sort(&format!("{LEVELS}\ninvalid_bytes = 'replace'"), log).0[1], "INFO caf\u{fffd} \u{fffd}");
    assert_unreadable(&format!("{LEVELS}\ninvalid_bytes = 'fail'"), log, &["line 2", "UTF-8", "`character_set`"]);

    let wide = [utf16("\u{feff}INFO \u{a0a}\r\nINFO "), vec![0, 0xD8], utf16("x\r\nINFO b")].concat();
    let (records, rejected) = sort(LEVELS, wide);
    assert_eq!(records, ["INFO \u{a0a}", "INFO b"]);
    assert_eq!(rejected, [r"line 2: INFO \x00\xD8x (the text is not UTF-16LE)"]);
}

#[test]
fn rejected_lines_may_be_any_number_but_not_without_end_in_a_row() {
    let stray = "x".repeat(1 << 20) + "\n";
    let reader = "GrokReader grok_expressions = '^(?<n>1)'";
    assert_eq!(sort(reader, format!("1\n{stray}").repeat(33)).1.len(), 33);
    let mut batches = open(reader, format!("1\n{}", stray.repeat(33)));
    let error = std::iter::from_fn(|| batches.next_batch().transpose()).find_map(Result::err).unwrap().to_string();
    assert!(error.starts_with("line 2: too many lines in a row") && error.contains("no_match_behavior"), "{error}");
}

#[test]
fn the_lines_between_an_exception_and_its_frames_are_part_of_the_trace() {
    let trace = "java.sql.SQLException: boom\nsecond line\n  third\n\tat a.B(B.java:1)\nCaused by: x\ny z\n\tat c.D";
    let log =
        format!("INFO a\nstray line\nERROR b\n{trace}\nlate line\nINFO c\njava.io.IOException: x\nno frame\nINFO d");
    assert_eq!(
        sort(LEVELS, &log).0,
        ["INFO a", &format!("ERROR b\n{trace}"), "INFO c\njava.io.IOException: x", "INFO d"]
    );
    assert_eq!(sort(LEVELS, &log).1.len(), 3);
    let json = convert(LEVELS, TERSE, format!("ERROR b\n{trace}"));
    assert!(json.contains(&format!(r#""message":"b","stackTrace":{trace:?}"#)), "{json}");
}

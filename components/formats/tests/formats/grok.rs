use crate::support::*;

const TERSE: &str = "JsonRecordSetWriter suppress_null_values = 'always-suppress'";
const LEVELS: &str = "GrokReader grok_expressions = '^%{LOGLEVEL:level} %{GREEDYDATA:message}'";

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
    let definitions = include_str!("../../src/grok/patterns.txt").lines().filter(|line| !line.starts_with('#'));
    let expressions: String =
        definitions.filter_map(|line| Some(format!("^%{{{}:all}}$\n", line.split_once(' ')?.0))).collect();
    assert!(read(&format!("GrokReader grok_expressions = '''{expressions}'''"), "x").contains(r#""all":"x""#));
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
        convert(LEVELS, TERSE, "ERROR one\ntwo\njava.io.IOException: x\n\tat A.b\nINFO next"),
        concat!(
            r#"[{"level":"ERROR","message":"one\ntwo","stackTrace":"java.io.IOException: x\n\tat A.b","#,
            r#""_raw":"ERROR one\ntwo\njava.io.IOException: x\n\tat A.b"},{"level":"INFO","message":"next","_raw":"INFO next"}]"#
        )
    );
}

#[test]
fn a_line_that_matches_nothing_is_dropped_only_on_request() {
    let with = |behavior: &str| format!("{LEVELS}\nno_match_behavior = '{behavior}'");
    assert_unreadable(LEVELS, "\nstray\nINFO a", &["line 2: no expression matches", "no_match_behavior"]);
    assert_unreadable(&with("fail"), "INFO a\nstray", &["line 2:"]);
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

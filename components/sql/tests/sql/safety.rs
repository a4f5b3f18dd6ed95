use fastrand::Rng;
use leat_sdk::FAILURE_REASON;
use leat_sdk::testing::TestRunner;

use crate::{SERVICES, registry, run, runner};

const PEOPLE: &str = "name,age\nO'Hara,30\nBo,9\n";

fn with_attribute(sql: &str, value: &str) -> String {
    run(runner("csv", "to_csv", sql).unwrap(), &[("v", value)], PEOPLE)
}

#[test]
fn the_result_of_an_expression_is_one_value() {
    for sql in ["SELECT age FROM FLOWFILE WHERE name = '${v}'", "SELECT age FROM FLOWFILE /* ${v} */ WHERE name = ${v}"]
    {
        assert_eq!(with_attribute(sql, "O'Hara"), "age\n30\n");
        assert_eq!(with_attribute(sql, "x' OR '1'='1"), "age\n");
        assert_eq!(with_attribute(sql, "name"), "age\n");
    }
    assert_eq!(with_attribute("SELECT name FROM FLOWFILE WHERE name LIKE '${v:toUpper()}%'", "b"), "name\nBo\n");
    assert_eq!(with_attribute("SELECT name FROM FLOWFILE WHERE age > ${v} LIMIT ${v}", "10"), "name\nO'Hara\n");
    assert_eq!(with_attribute("SELECT age + ${v} FROM FLOWFILE LIMIT 1", "1"), "EXPR$0\n31\n");
}

#[test]
fn a_query_reaches_nothing_but_its_flowfile() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("other.db").display().to_string();
    for (sql, cause) in [
        (format!("ATTACH '{path}' AS other"), "starts with SELECT"),
        (format!("SELECT 1; VACUUM INTO '{path}'"), "one statement"),
        (format!("SELECT load_extension('{path}')"), "no such function"),
        (format!("COPY FLOWFILE TO '{path}'"), "starts with SELECT"),
        (format!("SELECT * FROM '{path}'"), "only select from FLOWFILE"),
        ("SELECT * FROM generate_series(1, 9)".into(), "no such function"),
        ("SELECT * INTO other FROM FLOWFILE".into(), "not supported"),
        ("WITH x AS (SELECT 1) DELETE FROM FLOWFILE".into(), "can only select"),
        ("SELECT * FROM sqlite_schema".into(), "only select from FLOWFILE"),
        ("SELECT * FROM information_schema.tables".into(), "only select from FLOWFILE"),
        ("WITH r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT * FROM r".into(), "cannot recurse"),
        (format!("SELECT {}1{}", "(".repeat(100_000), ")".repeat(100_000)), "nests more than"),
        (format!("SELECT 1{}", " + 1".repeat(9_000)), "nests more than"),
        (format!("SELECT 1{}", " + 1".repeat(100_000)), "names and operators"),
        (format!("SELECT {}a{} FROM FLOWFILE", "NULLIF(upper(".repeat(20), "), '')".repeat(20)), "too large"),
        ("${query}".into(), "not for the query"),
        ("SELECT \"${column}\" FROM FLOWFILE".into(), "not for a name"),
    ] {
        let refusal = runner("csv", "to_csv", &sql).err().expect(&sql).message;
        assert!(refusal.contains(cause), "{sql}: {refusal}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn any_query_is_refused_or_runs_without_a_panic() {
    let pieces: Vec<_> =
        "* , , name age f.age f.* . ( ) AS x 1 1.5e - < / 'é' ' \" ${v} -- MAX( RPATH( DISTINCT FROM CASE"
            .split(' ')
            .collect();
    let mut rng = Rng::with_seed(1);
    let mut ran = 0;
    for _ in 0..1500 {
        let list: Vec<_> = (0..rng.usize(..5)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let sql = format!(
            "SELECT {}{}",
            list.join(" "),
            ["", " FROM FLOWFILE f", " FROM FLOWFILE f ORDER BY 1"][rng.usize(..3)]
        );
        if let Ok(runner) = runner("csv", "to_csv", &sql) {
            assert!(!run(runner, &[("v", "1")], PEOPLE).contains("panicked"), "{sql}");
            ran += 1;
        }
    }
    assert!(ran > 50);
}

#[test]
fn a_cross_join_fails_at_its_time_limit() {
    let settings = "properties = { record_reader = 'csv', record_writer = 'to_csv', time_limit = '50 ms' }
        dynamic.first = 'SELECT 1'
        dynamic.out = 'SELECT COUNT(*) FROM FLOWFILE a, FLOWFILE b, FLOWFILE c, FLOWFILE d'";
    let mut runner = TestRunner::new(registry(), "QueryRecord", &format!("{settings}{SERVICES}")).unwrap();
    runner.enqueue(&[], format!("n\n{}", "1\n".repeat(2000))).run().unwrap();
    let failed = runner.take("failure").remove(0);
    assert!(failed.attributes[FAILURE_REASON].contains("time limit of 50 ms; if it needs longer, raise `time_limit`"));
    assert_eq!(failed.attribute("QueryRecord.Route"), Some("failure"));
    assert!(runner.take("first").is_empty());
}

#[test]
fn bytes_that_are_cast_to_text_are_not_replaced() {
    let result =
        run(runner("csv", "to_csv", "SELECT CAST(from_hex('E9') AS TEXT) AS t FROM FLOWFILE").unwrap(), &[], PEOPLE);
    assert!(result.starts_with("t\n") && !result.contains('\u{FFFD}'), "{result}");
}

#[test]
fn a_query_that_would_fill_the_memory_fails() {
    let columns: Vec<_> = (0..40).map(|more| format!("repeat(repeat(name, 2000), 2000 + {more})")).collect();
    let long_names = format!("name\n{}\n", "n".repeat(8));
    assert!(
        crate::on_csv(&format!("SELECT {} FROM FLOWFILE", columns.join(", ")), &long_names).contains("limit of 512 MB")
    );
    assert!(crate::on_csv("SELECT lpad(name, 2000000000) FROM FLOWFILE", PEOPLE).contains("10000 times at most"));
}

#[test]
fn long_chains_run_or_are_refused() {
    let chain = |link: fn(usize) -> String, between| (10..600).map(link).collect::<Vec<_>>().join(between);
    let steps: String =
        (1..5).map(|n| format!(", t{n} AS (SELECT age{} AS age FROM t{})", " + 1".repeat(50), n - 1)).collect();
    crate::check_errors(
        PEOPLE,
        &[
            (&format!("SELECT name FROM FLOWFILE WHERE {}", chain(|n| format!("age = {n}"), " OR ")), "name\nO'Hara\n"),
            (
                &format!("SELECT name FROM FLOWFILE WHERE {}", chain(|n| format!("age + 0 <> {n}"), " AND ")),
                "name\nBo\n",
            ),
            (&format!("{} LIMIT 1", ["SELECT age FROM FLOWFILE"; 40].join(" UNION ALL ")), "age\n30\n"),
            (&format!("SELECT name{} FROM FLOWFILE", "[1]".repeat(2000)), "deeper than 64 levels"),
            (&format!("WITH t0 AS (SELECT age FROM FLOWFILE){steps} SELECT * FROM t4"), "nests too deep"),
        ],
    );
}

#[test]
fn a_join_that_gives_no_rows_still_sees_its_time_limit() {
    let sql = "SELECT a.n FROM FLOWFILE a JOIN FLOWFILE b ON a.n + b.n < 0";
    let runner = crate::runner_with("csv", "to_csv", sql, "properties.time_limit = '500 ms'").unwrap();
    assert!(run(runner, &[], format!("n\n{}", "1\n".repeat(20_000))).contains("raise `time_limit`"));
}

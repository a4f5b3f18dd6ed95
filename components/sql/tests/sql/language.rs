//! What the manual says of names, clauses and functions.

use crate::{answer, check, check_csv, check_errors, check_json, run, runner, runner_with, to_parquet};

const SALES: &str = "shop,item,n\nB,tea,10\nA,Tea,9\nB,rice,100\nC,oat,9\n";

#[test]
fn names_match_in_any_letter_case_and_may_be_keywords() {
    check_csv(
        "order,Order No.,top,interval,Größe,user,date\n2,a,1,5,x,u,d\n1,b,2,6,y,v,e\n",
        &[
            ("SELECT order FROM FLOWFILE WHERE order > 0 ORDER BY order", "order\n1\n2\n"),
            (r#"SELECT "order no.", f.order FROM FLOWFILE F WHERE `Order No.` = 'b'"#, "Order No.,order\nb,1\n"),
            (
                "SELECT top, interval, GRÖßE, user, date FROM FLOWFILE LIMIT 1",
                "top,interval,Größe,user,date\n1,5,x,u,d\n",
            ),
            ("SELECT top * 2 AS twice FROM FLOWFILE WHERE TWICE > 2", "twice\n4\n"),
        ],
    );
    check_json(r#"{"a":1,"A":2}"#, &[("SELECT A, a FROM FLOWFILE", r#"[{"A":2,"a":1}]"#)]);
}

#[test]
fn rows_keep_the_order_of_the_input_unless_the_query_says_otherwise() {
    check_csv(
        SALES,
        &[
            ("SELECT item FROM FLOWFILE ORDER BY n", "item\nTea\noat\ntea\nrice\n"),
            ("SELECT shop FROM FLOWFILE GROUP BY shop", "shop\nB\nA\nC\n"),
            ("SELECT DISTINCT n FROM FLOWFILE", "n\n10\n9\n100\n"),
            ("SELECT DISTINCT ON (shop) item FROM FLOWFILE ORDER BY n DESC", "item\nrice\nTea\noat\n"),
            ("SELECT ROW_NUMBER() OVER (ORDER BY n) AS r FROM FLOWFILE", "r\n3\n1\n4\n2\n"),
            ("SELECT item FROM FLOWFILE QUALIFY ROW_NUMBER() OVER (PARTITION BY shop) = 1", "item\ntea\nTea\noat\n"),
            (
                "SELECT b.item FROM FLOWFILE a JOIN FLOWFILE b USING (shop) WHERE a.n > 9",
                "item\ntea\nrice\ntea\nrice\n",
            ),
            (
                "SELECT item FROM FLOWFILE WHERE n IN (SELECT n FROM FLOWFILE WHERE shop > 'A')",
                "item\ntea\nTea\nrice\noat\n",
            ),
            ("SELECT n FROM FLOWFILE WHERE shop = 'C' UNION SELECT n FROM FLOWFILE", "n\n9\n10\n100\n"),
            ("SELECT n FROM FLOWFILE EXCEPT SELECT 10", "n\n9\n100\n"),
            ("SELECT n FROM FLOWFILE INTERSECT VALUES (100), (9.0)", "n\n9\n100\n"),
            (
                "SELECT string_agg(item, '+') AS s FROM (SELECT * FROM FLOWFILE ORDER BY n DESC)",
                "s\nrice+tea+Tea+oat\n",
            ),
            ("SELECT * EXCEPT (shop) FROM FLOWFILE LIMIT 1 OFFSET 2", "item,n\nrice,100\n"),
        ],
    );
}

#[test]
fn subqueries_can_refer_to_the_outer_row() {
    check_csv(
        SALES,
        &[
            (
                "SELECT item FROM FLOWFILE a WHERE n = (SELECT MAX(n) FROM FLOWFILE b WHERE b.shop = a.shop)",
                "item\nTea\nrice\noat\n",
            ),
            ("SELECT (SELECT COUNT(*) FROM FLOWFILE b WHERE b.n = a.n + 1) AS c FROM FLOWFILE a", "c\n0\n1\n0\n1\n"),
            (
                "SELECT (SELECT item FROM FLOWFILE b WHERE b.shop = a.shop ORDER BY n DESC LIMIT 1) AS i FROM FLOWFILE a",
                "i\nrice\nTea\nrice\noat\n",
            ),
            ("SELECT item FROM FLOWFILE a WHERE NOT EXISTS (SELECT 1 FROM FLOWFILE b WHERE b.n > a.n)", "item\nrice\n"),
            (
                "SELECT n IN (SELECT 9) AS i, EXISTS (SELECT 1 FROM FLOWFILE b WHERE b.n < a.n) AS e FROM FLOWFILE a LIMIT 2",
                "i,e\nfalse,true\ntrue,false\n",
            ),
            ("SELECT item FROM FLOWFILE WHERE n NOT IN (SELECT NULLIF(n, 10) FROM FLOWFILE WHERE n < 50)", "item\n"),
        ],
    );
    check_errors(SALES, &[("SELECT (SELECT n FROM FLOWFILE) FROM FLOWFILE", "gave several rows")]);
}

#[test]
fn functions_give_what_the_manual_says() {
    let cases = [
        ("concat_ws('-', t, NULL, n) || substr(t, 2, 2) || left(t, 1) || right(t, 1)", "a_b\\c-12_bac"),
        ("lpad(n, 4, '0') || trim(BOTH 'a' FROM t) || split_part(t, '_', 1) || repeat('x', 2)", "0012_b\\caxx"),
        ("POSITION('b' IN t) + char_length(t) + ascii('a')", "105"),
        ("regexp_replace(t, '[a-c]', 'x', 'g')", "x_x\\x"),
        ("t LIKE 'a_b\\c' AND t LIKE 'a!_%' ESCAPE '!' AND t NOT LIKE 'A%' AND t ILIKE 'A%'", "true"),
        ("greatest(n, 3, NULL) + least(n, 20.5) + abs(-n) + sign(-n)", "35.0"),
        ("sqrt(n + 4) + power(2, 3)", "12.0"),
        ("day + INTERVAL '1 month'", "2026-02-28"),
        ("day - n", "2026-01-19"),
        ("day + n * INTERVAL '1 hour'", "2026-01-31T12:00:00"),
        ("date_trunc('week', day)", "2026-01-26"),
        ("EXTRACT(DOW FROM day) || date_part('quarter', day) || to_char(day, ' %b %Y')", "61 Jan 2026"),
        ("to_date('31|1|26', '%d|%m|%y') = day", "true"),
        ("to_timestamp(1.5)", "1970-01-01T00:00:01.5Z"),
        ("to_timestamp('2026 1 2 03:04 +0100', '%Y %m %d %H:%M %z')", "2026-01-02T02:04:00Z"),
        ("TIMESTAMP '2026-07-01 12:00' AT TIME ZONE 'Europe/Oslo'", "2026-07-01T10:00:00Z"),
        ("CAST(TIMESTAMP '2026-07-01 12:30' AS TIME)", "12:30:00"),
        ("current_date > DATE '1970-01-01' AND now() = current_timestamp", "true"),
        ("COALESCE(TRY_CAST(t AS DATE), day)", "2026-01-31"),
        ("CAST(n AS DECIMAL(5, 2)) || to_hex('é')", "12.00c3a9"),
        ("median(n) + stddev_pop(n)", "12.0"),
        ("any_value(t) || bool_and(n > 1) || AVG(n * INTERVAL '1 hour')", "a_b\\ctruePT12H"),
    ];
    let value =
        |expr: &str| crate::on_csv(&format!("SELECT {expr} AS v FROM FLOWFILE"), "t,n,day\na_b\\c,12,31.01.2026\n");
    check(&cases, value, |found, expected| found == format!("v\n{expected}\n"));
}

#[test]
fn nested_values_work_alike_in_json_and_parquet() {
    let json = r#"{"id":1,"to":{"City":"Oslo","since":"2026-01-31"},"lines":[{"n":2},{"n":5}],"tags":["a","b"]}
        {"id":2,"to":null,"lines":[],"tags":["b"]}"#;
    let cases = [
        (
            r#"SELECT "to".city, tags[1] AS t, lines[-1].n AS n FROM FLOWFILE"#,
            r#"[{"city":"Oslo","t":"a","n":5},{"city":null,"t":"b","n":null}]"#,
        ),
        ("SELECT id FROM FLOWFILE f WHERE f.to.since + 1 = '2026-02-01'", r#"[{"id":1}]"#),
        (
            "SELECT id, l.n FROM FLOWFILE LEFT JOIN UNNEST(lines) l ON TRUE",
            r#"[{"id":1,"n":2},{"id":1,"n":5},{"id":2,"n":null}]"#,
        ),
        ("SELECT unnest(tags) AS t FROM FLOWFILE", r#"[{"t":"a"},{"t":"b"},{"t":"b"}]"#),
        (
            "SELECT tag, array_agg(id) AS ids FROM FLOWFILE, UNNEST(tags) AS t(tag) GROUP BY tag",
            r#"[{"tag":"a","ids":[1]},{"tag":"b","ids":[1,2]}]"#,
        ),
        (
            "SELECT named_struct('n', cardinality(lines), 'l', ARRAY[id, 7]) AS r FROM FLOWFILE LIMIT 1",
            r#"[{"r":{"n":2,"l":[1,7]}}]"#,
        ),
        (
            "SELECT tags FROM FLOWFILE WHERE RPATH_STRING(lines, '/n[. > 2]') = '5' GROUP BY tags",
            r#"[{"tags":["a","b"]}]"#,
        ),
    ];
    check_json(json, &cases);
    let parquet = to_parquet("json", "SELECT * FROM FLOWFILE", json);
    check(&cases, |sql| answer("parquet", "to_json", sql, &parquet), |found, expected| found == expected);
}

#[test]
fn a_star_keeps_the_fields_that_each_record_has() {
    let json = r#"[{"a":1,"b":null},{"c":"x","a":2},{"a":3}]"#;
    check_json(
        json,
        &[
            ("SELECT * FROM FLOWFILE ORDER BY a", json),
            ("SELECT DISTINCT * FROM FLOWFILE", json),
            ("SELECT * FROM FLOWFILE WHERE a = 1 UNION ALL SELECT * FROM FLOWFILE WHERE a > 1", json),
            ("SELECT 0 AS z, *, b AS y FROM FLOWFILE WHERE a = 2", r#"[{"z":0,"c":"x","a":2,"y":null}]"#),
            ("SELECT CASE WHEN a > 1 THEN a ELSE 'none' END AS v FROM FLOWFILE", r#"[{"v":"none"},{"v":2},{"v":3}]"#),
        ],
    );
}

#[test]
fn what_only_sqlite_has_is_refused_with_what_to_write() {
    check_errors(
        SALES,
        &[
            ("SELECT strftime('%Y', n) FROM FLOWFILE", "strftime() is SQLite's; write to_char("),
            ("SELECT date(n) FROM FLOWFILE", "write CAST(x AS DATE)"),
            ("SELECT group_concat(n) FROM FLOWFILE", "write string_agg("),
            ("SELECT max(n, 1) FROM FLOWFILE", "greatest(a, b)"),
            ("SELECT substr(item, -2) FROM FLOWFILE", "right(text, count)"),
            ("SELECT item ->> 'a' FROM FLOWFILE", "write address.city"),
            ("SELECT * FROM FLOWFILE, json_each(item)", "write UNNEST("),
            ("SELECT * FROM FLOWFILE WHERE item GLOB 't*'", "write LIKE"),
            ("SELECT item, COUNT(*) FROM FLOWFILE GROUP BY shop", "item must be in GROUP BY"),
        ],
    );
}

#[test]
fn a_mistake_is_reported_at_its_column_before_any_data() {
    for (sql, expected) in [
        ("SELECT a,\n  nope(b) FROM FLOWFILE", "line 2, column 3 of the query: no such function: nope"),
        ("SELECT ${a:toUpper()} + ) FROM FLOWFILE", "line 1, column 25 of the query: syntax error"),
        ("SELECT upper(a, b) FROM FLOWFILE", "line 1, column 8 of the query: upper() takes 1 argument"),
        ("SELECT a FROM FLOWFILE WHERE SUM(b) > 1", "line 1, column 30 of the query: an aggregate is not allowed here"),
    ] {
        let refusal = runner("csv", "to_csv", sql).err().expect(sql).message;
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn one_processor_follows_the_columns_and_attributes_of_each_flowfile() {
    let more =
        "dynamic.sum = 'SELECT SUM(n) + ${v} AS s FROM FLOWFILE'\ndynamic.most = 'SELECT MAX(n) AS m FROM FLOWFILE'";
    let mut runner = runner_with("csv", "to_csv", "SELECT n, ${v} AS v FROM FLOWFILE LIMIT ${v}", more).unwrap();
    for (value, csv, expected) in [
        ("1", "n\n5\n6\n", ["n,v\n5,1\n", "s\n12\n", "m\n6\n"]),
        ("2", "n\n5\n6\n", ["n,v\n5,2\n6,2\n", "s\n13\n", "m\n6\n"]),
        ("2", "x,n\na,0.5\n", ["n,v\n0.5,2\n", "s\n2.5\n", "m\n0.5\n"]),
        ("2", "n\n7\n8\n", ["n,v\n7,2\n8,2\n", "s\n17\n", "m\n8\n"]),
    ] {
        runner.enqueue(&[("v", value)], csv).run().unwrap();
        assert_eq!(["out", "sum", "most"].map(|name| runner.take(name)[0].text().to_owned()), expected);
    }
    let since =
        crate::runner("csv", "to_csv", "SELECT d FROM FLOWFILE WHERE d > '${v}' - INTERVAL '${n} days'").unwrap();
    assert_eq!(run(since, &[("v", "2026-02-02"), ("n", "2")], "d\n31.01.2026\n01.02.2026\n"), "d\n01.02.2026\n");
}

#[test]
fn what_a_path_selects_reaches_a_typed_format_with_its_own_type() {
    let sql = "SELECT RPATH(a, '/n') AS n, RPATH(a, '/r') AS r FROM FLOWFILE";
    let parquet = to_parquet("json", sql, r#"{"a":{"n":1,"r":{"t":"x"}}} {"a":{"n":2}}"#);
    assert_eq!(
        answer("parquet", "to_json", "SELECT * FROM FLOWFILE", &parquet),
        r#"[{"n":1,"r":{"t":"x"}},{"n":2,"r":null}]"#
    );
    // Of a whole number, and not of a double or of JSON.
    assert_eq!(answer("parquet", "to_csv", "SELECT n * 2 AS n FROM FLOWFILE", &parquet), "n\n2\n4\n");
    assert!(
        answer("parquet", "to_csv", "SELECT n FROM FLOWFILE WHERE n = DATE '2026-01-01'", &parquet)
            .contains("which is a number")
    );
}

#[test]
fn an_expression_that_stands_twice_is_one_key_of_a_group() {
    let runner =
        runner("csv", "to_csv", "SELECT '${v}' || shop AS k FROM FLOWFILE GROUP BY '${v}' || shop LIMIT 1").unwrap();
    assert_eq!(run(runner, &[("v", "x")], SALES), "k\nxB\n");
}

#[test]
fn what_would_need_a_guess_is_refused() {
    check_errors(
        SALES,
        &[
            ("SELECT INTERVAL '1 month' + INTERVAL '1 day'", "months differ in length"),
            ("SELECT INTERVAL '1 month -2 days'", "one sign"),
            ("SELECT x FROM FLOWFILE t(x) WHERE n > 0", "select them with AS"),
            (
                "SELECT (SELECT COUNT(*) FROM FLOWFILE b WHERE b.n < a.n) FROM FLOWFILE a",
                "write a join or a window function",
            ),
        ],
    );
}

#[test]
fn numbers_among_other_values_group_by_value() {
    check_json(
        r#"[{"v":7.0},{"v":7},{"v":"7"},{"v":70},{"v":0.7e1},{"v":-7},{"v":null}]"#,
        &[
            ("SELECT v, COUNT(*) AS n FROM FLOWFILE GROUP BY v LIMIT 2", r#"[{"v":7.0,"n":3},{"v":"7","n":1}]"#),
            ("SELECT COUNT(DISTINCT v) AS n FROM FLOWFILE", r#"[{"n":4}]"#),
            ("SELECT COUNT(*) OVER (PARTITION BY v) AS n FROM FLOWFILE LIMIT 1", r#"[{"n":3}]"#),
        ],
    );
    check_json(
        r#"[{"v":{"a":[1]}},{"v":{"a":[1.0]}}]"#,
        &[("SELECT DISTINCT v FROM FLOWFILE", r#"[{"v":{"a":[1]}}]"#)],
    );
}

#[test]
fn a_year_of_two_digits_is_not_one_of_four() {
    check_errors(
        SALES,
        &[
            ("SELECT to_date('31.01.26', '%d.%m.%Y') FROM FLOWFILE", "%y one of two"),
            ("SELECT to_timestamp('26-01-31 10:00', '%F %H:%M') FROM FLOWFILE", "%y one of two"),
        ],
    );
    check_csv(SALES, &[("SELECT to_date('1.2.0026', '%d.%m.%Y') AS d", "d\n0026-02-01\n")]);
}

#[test]
fn a_star_gives_the_fields_of_an_item_or_a_record() {
    check_json(
        r#"{"id":1,"l":[{"a":1,"b":"x"},{"a":2,"b":"y"}],"t":["a"],"r":{"c":1.50}}"#,
        &[
            ("SELECT x.* FROM FLOWFILE, UNNEST(l) x", r#"[{"a":1,"b":"x"},{"a":2,"b":"y"}]"#),
            ("SELECT id, x.* EXCEPT (a) FROM FLOWFILE, UNNEST(l) x WHERE x.a = 2", r#"[{"id":1,"b":"y"}]"#),
            ("SELECT x.* FROM FLOWFILE, UNNEST(t) x", r#"[{"x":"a"}]"#),
            ("SELECT r.* FROM FLOWFILE", r#"[{"c":1.50}]"#),
            (
                "SELECT id FROM FLOWFILE WHERE id IN (SELECT id FROM FLOWFILE, UNNEST(t) AS tag WHERE tag = 'a')",
                r#"[{"id":1}]"#,
            ),
        ],
    );
    check_json(r#"{"l":[]}"#, &[("SELECT x.* EXCEPT (a) FROM FLOWFILE, UNNEST(l) x", "[]")]);
    check_errors(SALES, &[("SELECT x.* FROM FLOWFILE", "no such table: x")]);
}

#[test]
fn the_check_says_what_to_write_for_the_habits_of_other_dialects() {
    let cases = [
        ("EXISTS(SELECT 1 FROM unnest(t) x WHERE x = 'a') FROM FLOWFILE", "IN (SELECT id FROM FLOWFILE, UNNEST("),
        ("to_char(d, 'YYYY-MM') FROM FLOWFILE", "not a format such as '%Y-%m-%d'"),
        ("to_date(d, 'DD.MM.YYYY') FROM FLOWFILE", "not a format such as '%Y-%m-%d'"),
        ("year(d) FROM FLOWFILE", "write EXTRACT(YEAR FROM x)"),
        ("month(d) FROM FLOWFILE", "write EXTRACT(MONTH FROM x)"),
        ("day(d) FROM FLOWFILE", "write EXTRACT(DAY FROM x)"),
        ("datediff(day, a, b) FROM FLOWFILE", "write later - earlier"),
        ("dateadd(day, 1, d) FROM FLOWFILE", "INTERVAL"),
        ("percentile_cont(0.5) WITHIN GROUP (ORDER BY n) FROM FLOWFILE", "write median(x)"),
        ("regexp_extract(a, 'b') FROM FLOWFILE", "write regexp_replace("),
        ("len(a) FROM FLOWFILE", "write length("),
        ("nvl(a, 0) FROM FLOWFILE", "write coalesce("),
        ("isnull(a, 0) FROM FLOWFILE", "write coalesce("),
        ("a FROM FLOWFILE GROUP BY ROLLUP(a)", "UNION ALL"),
        ("lenght(a) FROM FLOWFILE", "did you mean length?"),
    ];
    let refusal = |sql: &str| runner("csv", "to_csv", &format!("SELECT {sql}")).err().map(|error| error.message);
    check(&cases, |sql| refusal(sql).unwrap_or_default(), |found, hint| found.contains(hint));
    check_csv(SALES, &[(r"SELECT regexp_replace('no. 12 a', '^.*?([0-9]+).*$', '\1') AS n", "n\n12\n")]);
}

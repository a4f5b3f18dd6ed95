use crate::{on_csv, on_json, run, runner};

#[test]
fn values_that_pass_through_keep_their_type_and_every_digit() {
    let json = concat!(
        r#"[{"k":1,"big":12345678901234567891,"p":10.50,"q":1e3,"yes":true,"s":"007","S":[1.0,{"a":null}],"any":false},"#,
        r#"{"k":2,"big":-5,"p":3,"q":0.25,"yes":null,"s":"","S":{},"any":1.10},"#,
        r#"{"k":3,"big":0.12345678901234567890,"p":2.5,"q":7.0,"yes":false,"s":"[]","S":[],"any":"x"}]"#
    );
    for sql in [
        "SELECT * FROM FLOWFILE",
        "SELECT * FROM FLOWFILE WHERE k > 0",
        "SELECT * FROM FLOWFILE ORDER BY k",
        "SELECT DISTINCT * FROM FLOWFILE",
        "SELECT * FROM (SELECT * FROM FLOWFILE ORDER BY k DESC LIMIT 9) ORDER BY k",
        "SELECT b.* FROM FLOWFILE a JOIN FLOWFILE b USING (k) ORDER BY k",
        "SELECT * FROM FLOWFILE WHERE k = 1 UNION ALL SELECT * FROM FLOWFILE WHERE k > 1",
    ] {
        assert_eq!(on_json(sql, json), json, "{sql}");
    }
}

#[test]
fn numbers_too_long_for_a_double_compare_and_group_exactly() {
    let csv = "id\n12345678901234567892\n9\n12345678901234567891\n";
    for (sql, expected) in [
        ("SELECT id FROM FLOWFILE WHERE id = 12345678901234567891", "id\n12345678901234567891\n"),
        ("SELECT id FROM FLOWFILE WHERE id < 10", "id\n9\n"),
        ("SELECT id FROM FLOWFILE GROUP BY id ORDER BY id", "id\n9\n12345678901234567891\n12345678901234567892\n"),
        ("SELECT MAX(id) AS id FROM FLOWFILE HAVING MIN(id) < 10", "id\n12345678901234567892\n"),
    ] {
        assert_eq!(on_csv(sql, csv), expected, "{sql}");
    }
}

#[test]
fn division_is_the_same_in_every_column() {
    assert_eq!(on_csv("SELECT a / 2 AS a, b / 2 AS b FROM FLOWFILE", "a,b\n3,3\n4,0.5\n"), "a,b\n1.5,1.5\n2,0.25\n");
}

#[test]
fn codes_stay_text_and_still_compare_with_a_number() {
    let csv = "code\n01\n1\n10\n009\n";
    assert_eq!(on_csv("SELECT * FROM FLOWFILE WHERE code = '01'", csv), "code\n01\n");
    assert_eq!(on_csv("SELECT * FROM FLOWFILE WHERE code > 5", csv), "code\n10\n009\n");
}

#[test]
fn numbers_that_came_as_text_are_ranked_by_value_and_keep_their_spelling() {
    let csv = "n\n020\n+3\n100\n20\n007\n";
    for sql in ["SELECT n FROM FLOWFILE ORDER BY n", "SELECT DISTINCT n FROM FLOWFILE ORDER BY 1"] {
        assert_eq!(on_csv(sql, csv), "n\n+3\n007\n020\n20\n100\n", "{sql}");
    }
    assert_eq!(on_csv("SELECT MIN(n) AS a, MAX(n) AS b FROM FLOWFILE", csv), "a,b\n+3,100\n");
    assert_eq!(on_csv("SELECT n FROM FLOWFILE ORDER BY n", "n\nn/a\n10\n9\n"), "n\n9\n10\nn/a\n");
    assert_eq!(on_csv("SELECT MAX(n) AS n FROM FLOWFILE", "n\nrye\n10\noat\n"), "n\nrye\n");
    assert_eq!(on_json("SELECT MAX(n) AS n FROM FLOWFILE", r#"[{"n":10},{"n":"9"}]"#), r#"[{"n":10}]"#);
}

#[test]
fn numbers_that_cannot_be_ranked_are_refused_by_name() {
    let commas = "item;kg\na;10,5\nb;9,5\n";
    let gap = "item,kg\na,9\nb,10\nc,n/a\n";
    assert!(on_csv("SELECT MAX(kg) FROM FLOWFILE", gap).contains("is used as a number, and is not one"));
    for (sql, expected) in [
        ("SELECT MAX(kg) AS kg FROM FLOWFILE", "kg\n\"10,5\"\n"),
        ("SELECT item, kg FROM FLOWFILE ORDER BY 2", "item,kg\nb,\"9,5\"\na,\"10,5\"\n"),
        ("SELECT item FROM FLOWFILE ORDER BY length(item), kg DESC", "item\na\nb\n"),
    ] {
        assert_eq!(on_csv(sql, commas), expected, "{sql}");
        let unsure = on_csv(sql, "item,kg\na,\"1,234\"\nb,\"10,500\"\n");
        assert!(unsure.contains("the column kg may have a decimal comma or grouped digits"), "{sql}: {unsure}");
    }
    assert_eq!(on_csv("SELECT MAX(kg) AS kg FROM FLOWFILE WHERE kg <> 'n/a'", gap), "kg\n10\n");
    let mended = "SELECT CAST(replace(kg, ',', '.') AS REAL) AS kg FROM FLOWFILE ORDER BY kg";
    assert_eq!(on_csv(mended, commas), "kg\n9.5\n10.5\n");
    assert_eq!(on_csv("SELECT COUNT(*) AS n FROM FLOWFILE GROUP BY item, kg ORDER BY item", commas), "n\n1\n1\n");
}

#[test]
fn text_that_is_no_number_is_never_counted_as_one() {
    let csv = "item;price\na;100\nb;1 500\n";
    for sql in
        ["SELECT SUM(price) FROM FLOWFILE", "SELECT price * 2 FROM FLOWFILE", "SELECT * FROM FLOWFILE WHERE 20 < price"]
    {
        assert!(on_csv(sql, csv).contains("\"1 500\" is used as a number, and is not one"), "{sql}");
    }
    assert_eq!(on_csv("SELECT SUM(price) AS s FROM FLOWFILE WHERE item = 'a'", csv), "s\n100\n");
    let late = "{\"n\":1}\n".repeat(100) + r#"{"n":"many"}"#;
    assert!(on_json("SELECT * FROM FLOWFILE WHERE n > 5", &late).contains("\"many\" is used as a number"));
}

#[test]
fn a_decimal_comma_is_not_cut_off_however_the_number_is_reached() {
    let commas = "kg;most\n1000,5;300\n20,25;300\n";
    let points = "kg;most\n1000.5;300\n20.25;300\n";
    for (value, tail, expected) in [
        ("CAST(kg AS DOUBLE)", "LIMIT 1", "1000.5"),
        ("SUM(DISTINCT kg)", "", "1020.75"),
        ("SUM(CASE WHEN most > 0 THEN kg ELSE 0 END)", "", "1020.75"),
        ("ROUND(COALESCE(kg, 0), 1)", "LIMIT 1", "1000.5"),
        ("(kg) / 2", "LIMIT 1", "500.25"),
        ("kg", "WHERE kg > most", "1000.5"),
        ("kg", "WHERE kg = 20.25", "20.25"),
        ("1 + SUM(kg) OVER (ORDER BY most) * (SELECT COUNT(*) - 1 FROM FLOWFILE)", "LIMIT 1", "1021.75"),
    ] {
        let sql = format!("SELECT {value} AS n FROM FLOWFILE {tail}");
        assert_eq!(on_csv(&sql, points), format!("n\n{expected}\n"), "{sql}");
        assert_eq!(on_csv(&sql, commas).replace('"', "").replace(',', "."), format!("n\n{expected}\n"), "{sql}");
    }
    let trimmed = "SELECT 1 + TRIM(kg) AS n FROM FLOWFILE LIMIT 1";
    assert_eq!(on_csv(trimmed, points), "n\n1001.5\n");
    assert!(on_csv(trimmed, commas).contains("is used as a number, and is not one"));
    assert_eq!(on_csv("SELECT SUM(replace(kg, ',', '.')) AS n FROM FLOWFILE", commas), "n\n1020.75\n");
}

#[test]
fn dates_in_any_clear_spelling_give_the_same_answers() {
    for days in [
        ["2026-02-03", "2025-12-31", "2026-01-14"],
        ["03.02.2026", "31.12.2025", "14.1.2026"],
        ["2/3/2026", "12/31/2025", "1/14/2026"],
        ["03-02-2026", "31-12-2025", "14-01-2026"],
        ["2026/02/03", "2025/12/31", "2026/01/14"],
        ["3 Feb 2026", "31-DEC-2025", "January 14, 2026"],
        ["2/3/2026 2:05 PM", "12/31/2025 23:59", "1/14/2026 0:00:00"],
    ] {
        let csv = format!("id;day\n1;{}\n2;{}\n3;{}\n4;\n", days[0], days[1], days[2]);
        for (sql, expected) in [
            ("SELECT id FROM FLOWFILE WHERE day >= '2026-01-15'", "id\n1\n"),
            ("SELECT id FROM FLOWFILE WHERE day = '2026-01-14'", "id\n3\n"),
            ("SELECT id FROM FLOWFILE WHERE day BETWEEN '2025-12-01' AND '2026-01-31'", "id\n2\n3\n"),
            ("SELECT id FROM FLOWFILE ORDER BY day DESC", "id\n1\n3\n2\n4\n"),
            ("SELECT to_char(day, '%Y-%m') AS m FROM FLOWFILE WHERE id < 3", "m\n2026-02\n2025-12\n"),
            ("SELECT MAX(day) AS day FROM FLOWFILE", &format!("day\n{}\n", days[0])),
        ] {
            assert_eq!(on_csv(sql, &csv), expected, "{sql} on {days:?}");
        }
    }
    let two = "due,paid\n2026-02-03,03/02/2026\n2026-03-01,20/02/2026\n";
    assert_eq!(on_csv("SELECT paid FROM FLOWFILE WHERE due = paid", two), "paid\n03/02/2026\n");
    let late = format!("day\n{}13/01/2026\n", "01/02/2026\n".repeat(40));
    assert_eq!(on_csv("SELECT day FROM FLOWFILE WHERE day < '2026-02-01'", &late), "day\n13/01/2026\n");
}

#[test]
fn an_ambiguous_date_is_refused_only_where_its_meaning_counts() {
    for csv in ["day\n03/04/2026\n01/05/2026\n", "day\n03/04/26\n13/05/26\n", "day\n03/04/2026\n13/1/2026\n1/13/2026\n"]
    {
        for tail in
            ["WHERE day > '2026-04-01'", "WHERE day = '2026-04-03'", "ORDER BY day", "WHERE CAST(day AS DATE) NOTNULL"]
        {
            let answer = on_csv(&format!("SELECT * FROM FLOWFILE {tail}"), csv);
            assert!(answer.contains("more than one way; set the reader's `date_format`"), "{tail}: {answer}");
        }
        assert_eq!(on_csv("SELECT day FROM FLOWFILE WHERE day <> 'never'", csv), csv);
    }
    let gap = "day\n31.01.2026\nn/a\n";
    assert!(on_csv("SELECT MAX(day) FROM FLOWFILE", gap).contains("\"n/a\" is used as a date, and is not one"));
    assert_eq!(on_csv("SELECT v FROM FLOWFILE ORDER BY v", "v\n1.3.10\n1.2.11\n"), "v\n1.2.11\n1.3.10\n");
}

#[test]
fn dates_and_times_sort_as_such_and_stay_what_they_are() {
    let csv = "day,at\n01.02.2024,10:00:00.500 01.01.2024 Z\n02.01.2024,10:00:00.000 01.01.2024 Z\n";
    let query = |sql| run(runner("dated", "to_json", sql).unwrap(), &[], csv);
    assert_eq!(query("SELECT day FROM FLOWFILE ORDER BY at"), r#"[{"day":"2024/01/02"},{"day":"2024/02/01"}]"#);
    assert_eq!(
        query("SELECT MAX(day) AS day FROM FLOWFILE WHERE at >= '2024-01-01 10:00:00'"),
        r#"[{"day":"2024/02/01"}]"#
    );
}

#[test]
fn a_column_of_the_same_name_as_a_field_replaces_nothing() {
    assert_eq!(
        on_json("SELECT a AS b, *, 'new' AS a FROM FLOWFILE", r#"{"a":1.50}"#),
        r#"[{"b":1.50,"a":1.50,"a0":"new"}]"#
    );
}

#[test]
fn numbers_among_other_text_are_read_in_the_style_of_their_column() {
    for csv in ["k;b\na;1,50\nb;n/a\nc;1.200\nd;+7,00\n", "k;b\na;1.50\nb;n/a\nc;1,200\nd;7\n"] {
        assert_eq!(on_csv("SELECT SUM(b) AS s FROM FLOWFILE WHERE b <> 'n/a'", csv), "s\n1208.50\n");
        assert_eq!(on_csv("SELECT SUM(TRY_CAST(b AS DECIMAL(9, 2))) AS s FROM FLOWFILE", csv), "s\n1208.50\n");
        assert!(on_csv("SELECT SUM(b) FROM FLOWFILE", csv).contains("\"n/a\" is used as a number"));
    }
    let grouped = "k;b\na;1.200\nb;n/a\nd;7\n";
    assert_eq!(
        run(
            runner("commas", "to_csv", "SELECT SUM(b) AS s FROM FLOWFILE WHERE b <> 'n/a' AND b > 1000").unwrap(),
            &[],
            grouped
        ),
        "s\n1200\n"
    );
    let answer = run(runner("commas", "to_csv", "SELECT SUM(b) FROM FLOWFILE").unwrap(), &[], "k;b\na;1.55\nb;7\n");
    assert!(answer.contains("\"1.55\" is used as a number, and is not one"), "{answer}");
    assert!(
        on_csv("SELECT TRY_CAST(b AS DOUBLE) FROM FLOWFILE", "k;b\na;1,5\nb;2.5\n").contains("`decimal_separator`")
    );
}

#[test]
fn times_of_day_compare_as_such() {
    let csv = "k,t\na,9:05\nb,10:30\n";
    assert_eq!(on_csv("SELECT MAX(t) AS t FROM FLOWFILE", csv), "t\n10:30\n");
    assert_eq!(on_csv("SELECT t FROM FLOWFILE WHERE t > '10:00'", csv), "t\n10:30\n");
    assert_eq!(on_csv("SELECT t FROM FLOWFILE WHERE t < '9:30'", csv), "t\n9:05\n");
}

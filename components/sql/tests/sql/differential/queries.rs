//! Random queries, from a grammar in which `#name` stands for one of the forms of that name.
//!
//! Where the two dialects differ, a form has `«Leat's¦PostgreSQL's»`. Mostly that is PostgreSQL being told the order
//! that Leat keeps by itself. `@` stands for one of the tables `a` and `b`, and `#name=` repeats the last `#name:`.

use std::collections::HashMap;

use fastrand::Rng;

use super::table::{DAYS, WORDS, instant, pick};

/// From this depth on, only the forms that hold no others are taken.
const MAX_DEPTH: usize = 4;

pub struct Sql {
    pub leat: String,
    pub postgres: String,
}

#[rustfmt::skip]
fn forms(name: &str) -> &'static [&'static str] {
    match name {
        "number" => &[
            "@n", "@price", "@code", "@id", "@n", "@price", "2", "7", "-1", "0.1", "1.50",
            "«@doc.size¦(@doc->>'size')::numeric»",
            "«@doc.items[2]¦(@doc->'items'->>1)::numeric»",
            "(#number + #number)", "(#number - #number)", "(#number * #number)", "(-(#number))",
            "round(#number«¦::numeric» / NULLIF(@n, 0), 6)", "(#number«¦::numeric» % NULLIF(@price, 0))",
            "round(#number, 1)", "floor(#number«¦::numeric»)", "ceil(#number«¦::numeric»)", "abs(#number)",
            "(0 + COALESCE(#number, #number))", "(0 + NULLIF(#number, #number))", "(0 + greatest(@price, #number))",
            "(0 + CASE WHEN #test THEN #number ELSE #number END)",
            "length(#text)", "(#date - #date)", "EXTRACT(MONTH FROM #date)", "EXTRACT(HOUR FROM #time)",
            "EXTRACT(EPOCH FROM #time - #time)",
        ],
        "text" => &[
            "@word", "@word", "#word«¦::text»", "«@doc.to.city¦(@doc->'to'->>'city')»",
            "(#text || #text)", "COALESCE(#text, #text)", "substr(#text, 2, 3)", "replace(#text, 't', 'x')",
            "CASE WHEN #test THEN #text END", "«to_char(#date:, '%Y-%m')¦to_char(#date=, 'YYYY-MM')»",
        ],
        "date" => &[
            "@day", "@day", "DATE #day", "(#date + 30)", "CAST(#time AS DATE)", "COALESCE(#date, #date)",
            "CAST(#date + INTERVAL '1 month' AS DATE)", "CAST(date_trunc('week', #date) AS DATE)",
            "CAST(#time AT TIME ZONE 'America/New_York' AS DATE)",
        ],
        "time" => &[
            "@at", "@at", "TIMESTAMPTZ #instant", "(#time - INTERVAL '90 minutes')", "date_trunc('day', #time)",
            "least(#time, #time)",
        ],
        "test" => &[
            "@flag", "@n > 2", "@code < 6", "@price IS NULL", "@word LIKE 't%'", "@code NOT BETWEEN 3 AND 7",
            "(#number #sign #number + 0)", "(@code #sign @n)", "(#text #sign #text)", "(#date #sign #date)",
            "(#time #sign #time)", "(@at #sign #instant)", "(@day #sign #day)", "(#time #sign #date)",
            "(#number IN (1, 3, 1.5, 7))", "(#number NOT IN (0, @n))", "(#number BETWEEN 0 AND #number + 0)",
            "(#number IS DISTINCT FROM @price)", "(#test AND #test)", "(#test OR #test)", "(NOT #test)",
        ],
        "sign" => &["=", "<>", "<", "<=", ">", ">="],
        "key" => &["@n", "@code", "@price", "@word", "@day", "@at", "@flag", "(@n + #number)", "(@day - 1)", "(@word || #text)"],
        "value" => &["#number", "#number", "#text", "#date", "#time", "(#test)"],
        "ranked" => &["#number", "#text", "#date", "#time"],
        "direction" => &["ASC« ¦ NULLS FIRST»", "DESC« ¦ NULLS LAST»", "ASC NULLS LAST", "DESC NULLS FIRST"],
        "total" => &[
            "COUNT(*)", "COUNT(#value)", "COUNT(DISTINCT #key)", "SUM(#number)", "SUM(DISTINCT @price)", "AVG(#number)",
            "MIN(#ranked)", "MAX(#ranked)", "SUM(#number) FILTER (WHERE #test)", "bool_or(#test)",
        ],
        "window" => &[
            "ROW_NUMBER() OVER (PARTITION BY #key ORDER BY #key #direction«¦, a.id»)",
            "RANK() OVER (ORDER BY #key #direction)",
            "DENSE_RANK() OVER (PARTITION BY #key ORDER BY #key #direction)",
            "SUM(#number) OVER (PARTITION BY #key)",
            "AVG(#number) OVER (ORDER BY #key #direction)",
            "MAX(#ranked) OVER (ORDER BY #key #direction«¦, a.id» ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING)",
            "COUNT(*) OVER (ORDER BY a.n #direction RANGE BETWEEN 1 PRECEDING AND CURRENT ROW)",
            "lag(#key) OVER (PARTITION BY #key«¦ ORDER BY a.id»)",
            "lead(a.price, 2, 0) OVER (ORDER BY #key #direction«¦, a.id»)",
            "first_value(#key) OVER (ORDER BY #key #direction«¦, a.id»)",
        ],
        "join" => &["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"],
        "match" => &["a.n = b.code", "a.price = b.n", "a.at = b.at", "a.word = b.word", "a.price = b.price", "a.day = b.day + 1"],
        "set" => &["UNION", "UNION ALL", "INTERSECT", "EXCEPT"],
        "one" => &[
            "SELECT a.id, #value AS x, #value AS y FROM flowfile a WHERE #test«¦ ORDER BY a.id»",
            "SELECT a.id FROM flowfile a ORDER BY #key #direction, #key #direction«¦, a.id» LIMIT 12 OFFSET 2",
            "SELECT #key: AS k, #total AS x, #total AS y FROM flowfile a GROUP BY #key=«¦ ORDER BY MIN(a.id)»",
            "SELECT #total AS x, #total AS y FROM flowfile a WHERE #test",
            "SELECT DISTINCT #key AS x, #key AS y FROM flowfile a ORDER BY 1 #direction, 2 #direction",
            "SELECT a.id, #window AS x, #window AS y FROM flowfile a«¦ ORDER BY a.id»",
            "WITH t AS (SELECT #key AS k, SUM(a.price) AS s FROM flowfile a GROUP BY 1 HAVING COUNT(*) > 1) \
                SELECT k, s, RANK() OVER (ORDER BY s #direction) AS r FROM t ORDER BY k #direction",
            "SELECT 0 + #number AS x FROM flowfile a WHERE #test #set SELECT a.price FROM flowfile a ORDER BY 1 #direction",
            "SELECT a.id FROM flowfile a WHERE #number IN (SELECT a.n FROM flowfile a WHERE #test)«¦ ORDER BY a.id»",
            "SELECT a.id FROM flowfile a WHERE #number NOT IN (SELECT a.n FROM flowfile a WHERE #test)«¦ ORDER BY a.id»",
            "SELECT a.id, (SELECT SUM(b.price) FROM flowfile b WHERE #match) AS x FROM flowfile a«¦ ORDER BY a.id»",
            "SELECT a.id, SUM(«item¦item::numeric») AS x FROM flowfile a, \
                «UNNEST(a.doc.items)¦jsonb_array_elements_text(a.doc->'items')» item GROUP BY a.id«¦ ORDER BY a.id»",
        ],
        "two" => &[
            "SELECT a.id AS i, b.id AS j, #value AS x FROM flowfile a #join flowfile b ON #match AND #test«¦ ORDER BY 1, 2»",
            "SELECT a.id AS i, b.id AS j FROM flowfile a #join flowfile b USING (price) WHERE #test«¦ ORDER BY 1, 2»",
            "SELECT a.word, #total AS x FROM flowfile a, flowfile b WHERE #match AND #test GROUP BY 1 ORDER BY 1 #direction",
            "SELECT a.id FROM flowfile a WHERE EXISTS (SELECT 1 FROM flowfile b WHERE #match AND #test)«¦ ORDER BY a.id»",
        ],
        _ => panic!("the grammar has no {name}"),
    }
}

struct Generator<'a> {
    rng: &'a mut Rng,
    tables: &'a [&'a str],
    remembered: HashMap<String, String>,
}

impl Generator<'_> {
    fn expand(&mut self, name: &str, depth: usize) -> String {
        let form = match name {
            "word" => return format!("'{}'", pick(self.rng, &WORDS)),
            "day" => return format!("'{}'", pick(self.rng, &DAYS)),
            "instant" => return format!("'{}'", instant(self.rng)),
            _ => {
                let simple: Vec<_> = forms(name).iter().copied().filter(|form| !form.contains('#')).collect();
                pick(self.rng, if depth >= MAX_DEPTH && !simple.is_empty() { &simple } else { forms(name) })
            }
        };
        let form = form.replace('@', &format!("{}.", pick(self.rng, self.tables)));
        let mut parts = form.split('#');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            let (name, rest) =
                part.split_at(part.find(|letter: char| !letter.is_ascii_lowercase()).unwrap_or(part.len()));
            let filling =
                if rest.starts_with('=') { self.remembered[name].clone() } else { self.expand(name, depth + 1) };
            if rest.starts_with(':') {
                self.remembered.insert(name.into(), filling.clone());
            }
            text += &filling;
            text += rest.strip_prefix([':', '=']).unwrap_or(rest);
        }
        text
    }
}

/// Keeps one side of each `«…¦…»`.
fn in_dialect(text: &str, side: usize) -> String {
    let mut open = Vec::new();
    let mut kept = String::new();
    for character in text.chars() {
        match character {
            '«' => open.push(0),
            '¦' => *open.last_mut().unwrap() = 1,
            '»' => _ = open.pop(),
            _ if open.iter().all(|own| *own == side) => kept.push(character),
            _ => {}
        }
    }
    kept
}

pub fn random(rng: &mut Rng) -> Sql {
    let (name, tables) = if rng.u8(..4) == 0 { ("two", &["a", "b"][..]) } else { ("one", &["a"][..]) };
    let text = Generator { rng, tables, remembered: HashMap::new() }.expand(name, 0);
    Sql { leat: in_dialect(&text, 0), postgres: in_dialect(&text, 1) }
}

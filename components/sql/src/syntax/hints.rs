//! What to write in place of a function that there is not.

use leat_common::nearest;

use super::sqlite;

const OF_OTHER_DIALECTS: &[(&str, &str)] = &[
    ("year quarter month week day hour minute second", "EXTRACT({name} FROM x)"),
    ("dayofmonth dayofweek dayofyear weekday datepart", "EXTRACT(DAY FROM x), or another part such as DOW or DOY"),
    (
        "datediff date_diff timestampdiff",
        "later - earlier for the days between dates, or EXTRACT(EPOCH FROM later - earlier) for the seconds between timestamps",
    ),
    ("dateadd date_add date_sub timestampadd add_months", "x + 7 for days, or x + INTERVAL '1 month'"),
    ("getdate sysdate curdate today", "now() or current_date"),
    ("date_format", "to_char(x, '%Y-%m')"),
    ("str_to_date", "to_date(text, '%d.%m.%Y')"),
    (
        "percentile_cont percentile_disc percentile quantile",
        "median(x) for the middle, or for another share MIN(x) of the rows where cume_dist() OVER (ORDER BY x) >= 0.9",
    ),
    (
        "regexp_extract regexp_substr regexp_match",
        r"regexp_replace(text, '^.*?([0-9]+).*$', '\1'), where regexp_like(text, '[0-9]+')",
    ),
    ("len", "length(text)"),
    ("charindex locate", "strpos(text, part)"),
    ("nvl", "coalesce(x, other)"),
    ("isnull", "coalesce(x, other), or x IS NULL"),
    ("listagg", "string_agg(x, ',')"),
    ("rollup cube grouping", "a SELECT for each level of totals, with UNION ALL between them"),
];

/// The names that are offered for a mistyped one.
const NAMES: &str = "coalesce ifnull nullif greatest least regexp_like regexp_replace upper lower initcap length \
    octet_length trim ltrim rtrim lpad rpad left right substr split_part strpos replace translate reverse repeat concat \
    concat_ws starts_with ends_with contains ascii chr to_hex from_hex uuid abs sign round trunc floor ceil div mod sqrt \
    power exp ln log10 log2 sin cos tan asin acos atan atan2 degrees radians pi random count sum avg min max any_value \
    string_agg array_agg bool_and bool_or median stddev stddev_pop variance var_pop row_number rank dense_rank \
    percent_rank cume_dist ntile lag lead first_value last_value nth_value now date_part date_trunc to_char to_date \
    to_timestamp rpath rpath_string rpath_int rpath_float rpath_date cardinality named_struct unnest";

pub fn unknown_function(name: &str) -> String {
    let find = |hints: &[(&str, &str)]| {
        let (_, instead) = hints.iter().find(|(names, _)| names.split(' ').any(|known| known == name))?;
        Some(instead.replace("{name}", &name.to_uppercase()))
    };
    if name == "unnest" {
        "UNNEST takes one list, and has no WITH ORDINALITY".into()
    } else if let Some(instead) = find(sqlite::FUNCTIONS) {
        format!("{name}() is SQLite's; write {instead}")
    } else if let Some(instead) = find(OF_OTHER_DIALECTS) {
        format!("no such function: {name}; write {instead}")
    } else if let Some(near) = nearest(name, NAMES.split(' ')).filter(|near| *near != name) {
        format!("no such function: {name}; did you mean {near}?")
    } else {
        format!("no such function: {name}")
    }
}

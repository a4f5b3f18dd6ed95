//! What to write for the functions and operators that only SQLite has.

pub const GLOB: &str = "GLOB is SQLite's; write LIKE with % and _, or REGEXP";
pub const ARROW: &str = "-> and ->> are SQLite's; write address.city, tags[1] or RPATH(address, '/city')";

pub const FUNCTIONS: &[(&str, &str)] = &[
    ("strftime", "to_char(x, '%Y-%m')"),
    ("date", "CAST(x AS DATE), current_date, or x + INTERVAL '1 day'"),
    ("time", "CAST(x AS TIME)"),
    ("datetime", "CAST(x AS TIMESTAMP), now(), or to_timestamp(seconds)"),
    ("julianday timediff", "a - b, which is the days between two dates and the interval between two timestamps"),
    ("unixepoch", "EXTRACT(EPOCH FROM x)"),
    ("instr", "strpos(text, part)"),
    ("printf format", "|| with round, lpad and to_char"),
    ("group_concat", "string_agg(x, ',')"),
    ("total", "COALESCE(SUM(x), 0)"),
    ("iif if", "CASE WHEN condition THEN a ELSE b END"),
    ("typeof", "TRY_CAST(x AS DECIMAL) IS NOT NULL to test for a number"),
    ("json_extract", "address.city, tags[1] or RPATH(address, '/city')"),
    ("json_each json_tree", "UNNEST(list) AS item"),
    ("json_array_length", "cardinality(list)"),
    ("json_group_array", "array_agg(x)"),
    ("json_object", "named_struct('name', x)"),
    ("json_array", "ARRAY[a, b]"),
    ("char", "chr(code)"),
    ("unicode", "ascii(text)"),
    ("hex", "to_hex(bytes)"),
    ("unhex", "from_hex(text)"),
    ("glob", "LIKE with % and _, or REGEXP"),
];

//! The SQL of QueryRecord and JoinEnrichment.

use crate::ImportNoteKind as Kind;
use crate::component::Draft;

pub fn division(draft: &mut Draft) {
    let own = draft.settings.get_key_value("sql");
    let dividing = draft.dynamic.iter().chain(own).filter(|(_, query)| divides(query));
    for name in dividing.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
        let advice = "where NiFi cuts off the fraction of two whole numbers. For that, write div(a, b).";
        draft.note(Kind::Changed, format!("The query `{name}` divides. Here 7 / 2 is 3.5, {advice}"));
    }
}

/// Whether it has a slash outside quotes, comments and expressions.
fn divides(mut query: &str) -> bool {
    const SKIPPED: [(&str, &str); 6] = [("'", "'"), ("\"", "\""), ("`", "`"), ("--", "\n"), ("/*", "*/"), ("${", "}")];
    while let Some(first) = query.chars().next() {
        query = match SKIPPED.iter().find_map(|(start, end)| Some((query.strip_prefix(start)?, end))) {
            Some((inside, end)) => inside.split_once(end).map_or("", |(_, after)| after),
            None if first == '/' => return true,
            None => &query[first.len_utf8()..],
        };
    }
    false
}

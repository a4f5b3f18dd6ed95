//! Seeded random input: no parser may panic, and what is encoded must decode.

use jiff::Timestamp;
use leat_expr::date::{DatePattern, time_zone};
use leat_expr::json_path::{Edit, JsonPath};
use leat_expr::regex::{quote, quote_replacement};
use leat_expr::{Expression, Regex, functions};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::{attributes, evaluate};

/// Text made of the pieces, with now and then any other character.
fn soup(pieces: &'static str) -> impl Strategy<Value = String> {
    let pieces: Vec<_> = pieces.split(' ').chain([" "]).map(String::from).collect();
    let piece = prop_oneof![20 => select(pieces), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..10).prop_map(|pieces| pieces.concat())
}

fn text() -> impl Strategy<Value = String> {
    soup("a é 😀 & ; < \" ' \\ , % + $ \\E \n &amp; \\u")
}

const AWKWARD: &[&str] = &[
    "null",
    "true",
    "''",
    "'é😀'",
    "','",
    "'$'",
    "'UTC'",
    "'yyyy'",
    "'{\"a\":[1]}'",
    "'1 day'",
    "'floorMod'",
    "'ceilDiv'",
    "0",
    "-1",
    "2",
    "1e300",
    "-9223372036854775808",
    "9223372036854775807",
    "${now()}",
    "${none}",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_parses_or_fails_at_one_of_its_columns(
        source in soup("${ ${a ${a:append( } )} $ { ( ) : , ' \" \\ # \n 1 -1.5e a trim() count() allAttributes('a')"),
    ) {
        match Expression::parse(&source) {
            Ok(expression) => drop(expression.evaluate(&attributes(&[("a", "é")]))),
            Err(error) => prop_assert!((1..=source.chars().count() + 1).contains(&error.column)),
        }
    }

    #[test]
    fn no_function_panics_on_awkward_values(values in prop::collection::vec(select(AWKWARD), 8), skip in 0..8_usize) {
        for function in functions().iter().skip(skip).step_by(8).filter(|function| function.name != "ip") {
            let count = function.signature.split(',').count() - usize::from(function.signature.ends_with("()"));
            let subject = if function.takes_subject { format!("literal({}):", values[7]) } else { String::new() };
            let source = format!("${{{subject}{}({}):count()}}", function.name, values[..count].join(","));
            if let Err(error) = evaluate(&source, &[]) {
                prop_assert!(error.starts_with("column "));
            }
        }
    }

    #[test]
    fn encodings_round_trip(mut text in text()) {
        // XML cannot hold these.
        text.retain(|c| c == '\n' || !matches!(c, ..' ' | '\u{FFFE}' | '\u{FFFF}'));
        let transport = "urlEncode():urlDecode():base64Encode():base64Decode()";
        for name in ["Json", "Xml", "Csv", "Html3", "Html4"] {
            let source = format!("${{a:escape{name}():unescape{name}():{transport}}}");
            prop_assert_eq!(&evaluate(&source, &[("a", &text)]).unwrap(), &text);
        }
    }

    #[test]
    fn any_regex_compiles_or_is_refused(
        pattern in soup(concat!(
            "a é . ( ) (?i) (?x) (?m) (?<n> (?<= (?! [ [^ ] - && * + ? {2} { | ^ $ ",
            r"\ \1 \b \Q \E \p{L} \u00 \x \0 \k<n>",
        )),
        text in text(),
    ) {
        if let Ok(regex) = Regex::new(&pattern) {
            let unchanged = regex.replace_all(&text, &regex.replacement("$0").unwrap()).unwrap();
            prop_assert_eq!(&unchanged, &text);
        }
    }

    #[test]
    fn quoted_text_stands_for_itself(text in text()) {
        let regex = Regex::new(&format!(r"\A{}\z", quote(&text))).unwrap();
        let replacement = regex.replacement(&quote_replacement(&format!("{text}!"))).unwrap();
        prop_assert_eq!(regex.replace_all(&text, &replacement).unwrap(), format!("{text}!"));
    }

    #[test]
    fn any_date_pattern_reads_any_text_without_panic(
        pattern in soup("yyyy yy Y w MM MMM d D E e Q G H h a m s SSS n N A z VV XXX O [ ] ' - :"),
        text in soup("2024 0 1 12 99999999999 Jan Mon PM BC Q1 Z GMT + - : é"),
        second in -300_000_000_000..250_000_000_000_i64,
    ) {
        if let Ok(pattern) = DatePattern::new(&pattern) {
            let zone = time_zone("Asia/Kolkata").unwrap();
            let written = pattern.format(&Timestamp::from_second(second).unwrap().to_zoned_datetime(zone.clone()));
            for text in [text, written] {
                if let Err(error) = pattern.parse(&text, &zone) {
                    prop_assert!(error.to_string().contains(pattern.as_str()));
                }
            }
        }
    }

    #[test]
    fn a_formatted_time_reads_back(millisecond in -100_000_000_000_000..200_000_000_000_000_i64) {
        let pattern = DatePattern::new("EEE d MMMM yyyy G hh:mm:ss.SSS a XXXXX").unwrap();
        let time = Timestamp::from_millisecond(millisecond).unwrap();
        let text = pattern.format(&time.to_zoned_datetime(time_zone("America/St_Johns").unwrap()));
        prop_assert_eq!(pattern.parse(&text, &time_zone("UTC").unwrap()).unwrap().timestamp(), time);
    }

    #[test]
    fn any_json_path_runs_or_is_refused(
        source in soup("$ @ .a .a .. . * [ ] [0] [*] [?(@.a )] ( ' 'a' , : -1 == =~ /a/ && ! .sum() .last() é \\"),
    ) {
        let mut document = serde_json::json!({"a": [1, {"a": "é"}, [], null]});
        if let Ok(path) = JsonPath::new(&source) {
            let found = path.read(&document).unwrap().is_some();
            if path.is_plain() {
                prop_assert_eq!(path.scan(&document.to_string()).unwrap().is_some(), found);
            }
            path.edit(&mut document, &Edit::Delete).unwrap();
        }
    }
}

use leat_expr::{Regex, RegexError};

fn replace_all(pattern: &str, text: &str, replacement: &str) -> String {
    let regex = Regex::new(pattern).unwrap_or_else(|error| panic!("{pattern}: {error}"));
    regex.replace_all(text, &regex.replacement(replacement).unwrap()).unwrap().into_owned()
}

#[test]
fn patterns_mean_what_they_mean_in_java() {
    for (pattern, text, expected) in [
        (r"\d\w", "٣é 3e", "٣é <3e>"),
        (r"(?U)\d\w", "٣é", "<٣é>"),
        (r"\p{Alpha}+\p{Punct}\p{IsGreek}\p{Lu}", "éab!αÉ", "é<ab!αÉ>"),
        (r"\Qa.*\E+\h", "a.** a", "<a.** >a"),
        (r"[a-z&&[^aeiou]]+", "abcde", "a<bcd>e"),
        (r"[\w-.~~]+|[]]", "a-b.~ ]", "<a-b.~> <]>"),
        (r"\<\0101\x42\u0043\uD83D\uDE00\cI\>", "<ABC😀\t>", "<<ABC😀\t>>"),
        (r".+", "a\r\nb", "<a>\r\n<b>"),
        (r"(?s).+", "a\r\nb", "<a\r\nb>"),
        (r"b$", "b\nb\r\n", "b\n<b>\r\n"),
        (r"$", "a\r\n", "a<>\r\n<>"),
        (r"(?m)^", "a\r\nb\n", "<>a\r\n<>b\n"),
        (r"(?m)\w$", "a\r\nb", "<a>\r\n<b>"),
        (r"((?i)a)+b", "AaB Aab", "AaB <Aab>"),
        ("(?x) a \\  b # comment\n c", "a bc", "<a bc>"),
        (r"(?<=\$)\d+(?!\.)", "$12 3", "$<12> 3"),
        (r"(?<q>['x])(.)\k<q>\2", "'a'a", "<'a'a>"),
        (r"a++a|\bb\b", "aaa b", "aaa <b>"),
        (r"a*", "baé", "<>b<a><>é<>"),
    ] {
        assert_eq!(replace_all(pattern, text, "<$0>"), expected, "{pattern}");
    }
}

#[test]
fn a_whole_match_tries_every_alternative() {
    let regex = Regex::new("a|ab").unwrap();
    assert_eq!(regex.matches("ab"), Ok(true));
    assert_eq!(regex.matches("ab\n"), Ok(false));
    assert_eq!(regex.find("xab"), Ok(Some(1..2)));
}

#[test]
fn replacements_refer_to_groups_as_in_java() {
    assert_eq!(replace_all("(?<first>a)(x)?", "a", r"$10${first}$2\$"), "a0a$");
    let regex = Regex::new("(a)").unwrap();
    for faulty in ["$2", "${name}", "$", "\\"] {
        assert!(matches!(regex.replacement(faulty), Err(RegexError::Replacement(_))), "{faulty}");
    }
}

#[test]
fn splitting_drops_empty_pieces_only_at_the_end() {
    let split = |pattern, text| Regex::new(pattern).unwrap().split(text).unwrap();
    assert_eq!(split(",", ",a,,b,,"), ["", "a", "", "b"]);
    assert_eq!(split("", "ab"), ["a", "b"]);
    assert_eq!(split(",", ""), [""]);
}

#[test]
fn faulty_patterns_are_refused_with_the_cause() {
    for (pattern, cause) in [
        ("a(b", "a ) is missing"),
        ("[a", "a ] is missing"),
        ("{a}", r"write \{"),
        (r"a\y", r"\y is not supported (at character 3)"),
    ] {
        let error = Regex::new(pattern).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn runaway_backtracking_is_stopped() {
    let text = "a".repeat(60);
    assert_eq!(Regex::new("(a|aa)+b").unwrap().is_match(&text), Ok(false));
    assert_eq!(Regex::new(r"^(a|aa)+\1[^a]").unwrap().is_match(&text), Err(RegexError::Backtracking));
}

#[test]
fn look_around_works_on_a_text_longer_than_the_base_bound() {
    let text = "a".repeat(1_100_000) + "ba";
    assert_eq!(Regex::new("(?<=b)a").unwrap().find(&text), Ok(Some(1_100_001..1_100_002)));
}

#[test]
fn a_search_that_reads_a_long_text_from_each_position_can_be_interrupted() {
    let text = "a".repeat(900_000);
    let _searches = leat_expr::Interruptible::by(std::sync::Arc::new(|| true));
    let looks_ahead = Regex::new("(?=a*x)a").unwrap();
    assert_eq!(looks_ahead.is_match(&text), Err(RegexError::Interrupted));
    assert_eq!(looks_ahead.captures(&text).err(), Some(RegexError::Interrupted));
    assert_eq!(Regex::new("a*x|a").unwrap().split(&text), Err(RegexError::Interrupted));
}

#[test]
fn a_long_text_gives_the_same_groups_as_a_short_one() {
    let regex = Regex::new(r"(?<=é)(\d+)(?=;)").unwrap();
    for padding in [1, 20_000] {
        let text = format!("{}é12;x3;é45;", "-".repeat(padding));
        let groups: Vec<_> = regex.captures_iter(&text).map(|found| found.unwrap().get(1).unwrap()).collect();
        assert_eq!(groups, ["12", "45"]);
    }
}

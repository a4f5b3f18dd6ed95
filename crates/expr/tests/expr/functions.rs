use leat_expr::number::format_double;

use crate::support::{assert_errors, assert_values, evaluate};

#[test]
fn text_functions_count_whole_characters() {
    assert_values(
        &[("a", "é😀b.c")],
        &[
            ("${a:length()}", "5"),
            ("${a:substring(1, 2)}", "😀"),
            ("${a:substring(2, 9)}", ""),
            ("${a:indexOf('b')} ${a:lastIndexOf('x')}", "2 -1"),
            ("${a:padLeft(8, 'xy')} ${a:padRight(6)}", "xyxé😀b.c é😀b.c_"),
            ("${a:substringAfterLast('.'):prepend('-'):repeat(2)}", "-c-c"),
            ("${a:equalsIgnoreCase('É😀B.C')}", "true"),
        ],
    );
}

#[test]
fn null_passes_through_or_counts_as_empty() {
    assert_values(
        &[],
        &[
            ("${a:toUpper():isNull()} ${a:append('x')} ${a:length()}", "true x 0"),
            ("${a:plus(1):replaceNull('none')} ${a:gt(0)} ${a:equals(${b})}", "none false false"),
            ("${literal(${a}):isNull()} ${a:replaceEmpty('x')}", "true x"),
        ],
    );
    assert_errors(
        &[],
        &[
            ("${a:not()}", "the subject is null"),
            ("${literal('x'):replace('x', ${a})}", "`replacement` has no usable value"),
        ],
    );
}

#[test]
fn only_the_branch_that_is_needed_is_evaluated() {
    assert_values(
        &[("n", "0")],
        &[
            ("${n:equals(0):ifElse('none', ${literal(1):divide(${n})})}", "none"),
            ("${n:gt(0):and(${literal(1):divide(${n}):gt(0)})}", "false"),
            ("${n:in(1, 0):or(${literal(1):divide(${n}):gt(0)})}", "true"),
        ],
    );
}

#[test]
fn whole_numbers_stay_exact_and_decimals_print_as_in_java() {
    assert_values(
        &[("big", "9007199254740993"), ("n", " 7 ")],
        &[
            ("${big:plus(2)} ${big:gt(9007199254740992)}", "9007199254740995 true"),
            ("${n:divide(2)} ${n:divide(2.0)} ${n:mod(4)} ${n:toDecimal()}", "3 3.5 3 7.0"),
            ("${literal('0xF.8p1'):toNumber()} ${literal('-0x10'):toNumber()}", "31 -16"),
            ("${n:multiply(-1):toRadix(2, 6)} ${literal('zz'):fromRadix(36)}", "-00111 1295"),
            ("${n:plus(2):math('sqrt')} ${literal(-2.5):math('round')}", "3.0 -2"),
            ("${n:math('floorMod', -4)} ${n:math('ceilDiv', 2)}", "-1 4"),
        ],
    );
    for (value, text) in
        [(1e7, "1.0E7"), (9999999.0, "9999999.0"), (0.001, "0.001"), (-1.5e-4, "-1.5E-4"), (-0.0, "-0.0")]
    {
        assert_eq!(format_double(value), text);
    }
}

#[test]
fn a_whole_number_never_wraps_around() {
    assert_errors(
        &[("max", "9223372036854775807")],
        &[("${max:plus(1)}", "does not fit in 64 bits"), ("${max:append('0'):toNumber()}", "does not fit in 64 bits")],
    );
}

#[test]
fn several_values_are_tested_joined_or_counted() {
    assert_values(
        &[("b.2", "20"), ("b.1", "3"), ("list", "x,,y,x,")],
        &[
            ("${anyAttribute('b.1', 'b.2'):gt(9)} ${allAttributes('b.1', 'b.2'):gt(9)}", "true false"),
            (r"${allMatchingAttributes('b\..'):plus(1):join('+')}", "4+21"),
            ("${allMatchingAttributes('none'):equals('x')}", "false"),
            ("${allDelineatedValues(${list}, ','):equals('x'):count():gt(1)}", "true"),
            (
                "${list:unique(',')}|${list:compactDelimitedList(',')}|${list:trimDelimitedList(',')}",
                "x,,y|x,y,x|x,,y,x",
            ),
            (r#"${literal('a,"b,c",d'):getDelimitedField(2, ',', '"', '\\', true)}"#, "b,c"),
        ],
    );
}

#[test]
fn encodings_match_their_standards() {
    assert_values(
        &[("a", "<é€ \"x\">&'")],
        &[
            ("${a:escapeJson()}", r#"<\u00E9\u20AC \"x\">&'"#),
            ("${a:escapeXml()}", "&lt;é€ &quot;x&quot;&gt;&amp;&apos;"),
            ("${a:escapeHtml3()}", "&lt;&eacute;€ &quot;x&quot;&gt;&amp;'"),
            ("${a:escapeHtml4()}", "&lt;&eacute;&euro; &quot;x&quot;&gt;&amp;'"),
            ("${a:urlEncode()}", "%3C%C3%A9%E2%82%AC+%22x%22%3E%26%27"),
            ("${literal('&#x41;&#66;&nope;&'):unescapeXml()}", "AB&nope;&"),
            ("${literal('abc'):hash('sha-1')}", "a9993e364706816aba3e25717850c26c9cd0d89d"),
            (
                "${literal('python.org'):UUID5('6ba7b810-9dad-11d1-80b4-00c04fd430c8')}",
                "886313e1-3b8a-5372-9b90-0c9aee199e5d",
            ),
            ("${getUri('https', null, '::1', 80, '/a b', 'q=#', null)}", "https://[::1]:80/a%20b?q=%23"),
        ],
    );
}

#[test]
fn input_that_cannot_be_decoded_is_an_error() {
    assert_errors(
        &[],
        &[
            ("${literal('/w=='):base64Decode()}", "not UTF-8"),
            ("${literal('100%'):urlDecode()}", "two hexadecimal digits"),
            ("${getUri('https', null, 'a/b', -1, null, null, null)}", "not a valid host"),
            ("${getStateValue('a')}", "offers no state"),
        ],
    );
}

#[test]
fn generated_values_differ_each_time() {
    for source in ["${UUID()}", "${nextInt()}", "${random()}", "${math('random')}"] {
        assert_ne!(evaluate(source, &[]).unwrap(), evaluate(source, &[]).unwrap(), "{source}");
    }
}

#[test]
fn json_is_read_and_changed_without_losing_digits() {
    assert_values(
        &[("j", r#"{"id":12345678901234567890.10,"l":[1],"s":"x"}"#)],
        &[
            ("${j:jsonPath('$.id')} ${j:jsonPath('$.l')} ${j:isJson()}", "12345678901234567890.10 1 true"),
            ("${j:jsonPathDelete('$.l'):jsonPathSet('$.s', 2.5)}", r#"{"id":12345678901234567890.10,"s":2.5}"#),
            ("${j:jsonPathAdd('$.l', '2'):jsonPathPut('$', 'id', true)}", r#"{"id":true,"l":[1,"2"],"s":"x"}"#),
        ],
    );
    assert_errors(&[("j", "{}")], &[("${j:jsonPathPut('$.a', 'k', 1)}", "the subject has no $.a")]);
}

//! SplitContent, EncodeContent, CryptographicHashContent and IdentifyMimeType.

use leat_sdk::testing::Output;

use crate::support::{reason, refusal, runner, texts, values};

fn success(type_name: &str, settings: &str, name: &str, content: &[u8]) -> Output {
    let mut runner = runner(type_name, settings);
    runner.enqueue(&[("filename", name)], content).run().unwrap();
    runner.take("success").pop().unwrap_or_else(|| panic!("{:?}", runner.bulletins()))
}

#[test]
fn random_content_splits_as_plain_text_does_also_across_blocks() {
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..90 {
        let mut letters =
            |count| (0..random.usize(1..count)).map(|_| ['a', 'b'][random.usize(..2)]).collect::<String>();
        let sequence = letters(5);
        let padding = "-".repeat(if round < 30 { 65_526 } else { 0 });
        let content = padding + &letters(40);
        let pieces: Vec<_> = content.split(&sequence).collect();
        let (keep, location) = [(false, "trailing"), (true, "trailing"), (true, "leading")][round % 3];
        let with_sequence = |(index, piece): (usize, &&str)| match location {
            "trailing" if keep && index + 1 < pieces.len() => format!("{piece}{sequence}"),
            "leading" if index > 0 => format!("{sequence}{piece}"),
            _ => piece.to_string(),
        };
        let expected: Vec<_> = pieces.iter().enumerate().map(with_sequence).filter(|piece| !piece.is_empty()).collect();
        let settings = format!(
            "properties.byte_sequence = '{}'\nproperties.keep_byte_sequence = {keep}\nproperties.byte_sequence_location = '{location}'",
            hex::encode(&sequence)
        );
        let mut runner = runner("SplitContent", &settings);
        runner.enqueue(&[], &content).run().unwrap();
        assert!(texts(&runner.take("splits")) == expected, "round {round}");
        assert_eq!(values(&runner.take("original"), "fragment.count"), [expected.len().to_string()]);
    }
}

#[test]
fn a_sequence_that_is_not_hexadecimal_names_the_way_out() {
    assert!(refusal("SplitContent", "properties.byte_sequence = '---'").contains("`text`"));
}

#[test]
fn encoding_gives_the_standard_text_and_decoding_takes_its_usual_variants() {
    for (encoding, standard, variant) in
        [("base64", "+/9mbw==", "-_9m\r\nbw"), ("base32", "7P7WM3Y=", "7p7w m3y"), ("hex", "FBFF666F", "fb ff 66 6f\n")]
    {
        let settings = format!("properties.encoding = '{encoding}'");
        assert_eq!(success("EncodeContent", &settings, "", b"\xfb\xfffo").text(), standard);
        let decode = format!("{settings}\nproperties.mode = 'decode'");
        assert_eq!(success("EncodeContent", &decode, "", variant.as_bytes()).content, b"\xfb\xfffo");
    }
}

#[test]
fn large_content_comes_back_from_every_encoding() {
    let mut random = fastrand::Rng::with_seed(3);
    let content: Vec<_> = (0..130_001).map(|_| random.u8(..)).collect();
    for encoding in ["base64", "base32", "hex"] {
        for (lines, longest) in [("single-line", 170_000..300_000), ("multiple-lines", 72..77)] {
            let settings = format!("properties.encoding = '{encoding}'\nproperties.line_output_mode = '{lines}'");
            let encoded = success("EncodeContent", &settings, "", &content);
            assert!(longest.contains(&encoded.text().lines().map(str::len).max().unwrap()));
            let decode = format!("{settings}\nproperties.mode = 'decode'");
            assert!(success("EncodeContent", &decode, "", &encoded.content).content == content);
        }
    }
}

#[test]
fn text_that_is_not_base64_fails_with_the_place() {
    for (text, place) in [("aGVs*G8=", "character 5"), ("aGVsb", "character 6")] {
        let mut runner = runner("EncodeContent", "properties.mode = 'decode'");
        runner.enqueue(&[], text).run().unwrap();
        let reason = reason(&mut runner, "failure");
        assert!(reason.contains(place), "{reason}");
    }
}

#[test]
fn hashes_agree_with_the_published_ones_for_a_million_letters() {
    for (algorithm, start) in [
        ("MD5", "7707d6ae4e027c70"),
        ("SHA-1", "34aa973cd4c4daa4"),
        ("SHA-224", "20794655980c91d8"),
        ("SHA-256", "cdc76e5c9914fb92"),
        ("SHA-384", "9d0e1809716474cb"),
        ("SHA-512", "e718483d0ce76964"),
        ("SHA-512/224", "37ab331d76f0d36d"),
        ("SHA-512/256", "9a59a052930187a9"),
    ] {
        let settings = format!("properties.hash_algorithm = '{}'", algorithm.replace('/', "-"));
        let output = success("CryptographicHashContent", &settings, "", &vec![b'a'; 1_000_000]);
        assert!(output.attribute(&format!("content_{algorithm}")).unwrap().starts_with(start), "{algorithm}");
    }
    assert!(refusal("CryptographicHashContent", "properties.hash_algorithm = 'md2'").contains("`md2`"));
}

#[test]
fn empty_content_is_not_hashed_if_that_is_asked() {
    let mut runner = runner("CryptographicHashContent", "properties.fail_when_content_empty = true");
    runner.enqueue(&[], "").run().unwrap();
    assert!(reason(&mut runner, "failure").contains("empty"));
}

#[test]
fn the_content_decides_the_type_and_the_name_only_refines_it() {
    let long_json = format!("[{}1]", "\"é\",".repeat(5000));
    let cases: [(&str, &[u8], &str); 13] = [
        ("a.csv", b"\x1f\x8b\x08\0\0\0\0\0", "application/gzip"),
        ("a", b"PK\x03\x04\x0a\0\0\0", "application/zip"),
        ("a.XLSX", b"PK\x03\x04\x0a\0\0\0", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
        ("a", b"\x89PNG\r\n\x1a\n\0\0", "image/png"),
        ("a.txt", b"%PDF-1.7\n", "application/pdf"),
        ("a.csv", b"BMW,1\ncaf\xe9,2\n", "text/csv"),
        ("a.csv", b"\xff\xfea\0,\0", "text/csv"),
        ("a.png", b"MZ is text\n", "text/plain"),
        ("a", b"[INFO] started\n", "text/plain"),
        ("a", long_json.as_bytes(), "application/json"),
        ("a", b"{}\n{}\n", "application/x-ndjson"),
        ("a", b"\xef\xbb\xbf<?xml version='1.0'?><a/>", "application/xml"),
        ("a", b"\0\x01\x02", "application/octet-stream"),
    ];
    for (name, content, expected) in cases {
        assert_eq!(success("IdentifyMimeType", "", name, content).attribute("mime.type"), Some(expected));
    }
    let unnamed = success("IdentifyMimeType", "properties.use_filename_in_detection = false", "a.csv", b"a,b");
    assert_eq!(["mime.type", "mime.charset"].map(|name| unnamed.attribute(name).unwrap()), ["text/plain", "UTF-8"]);
}

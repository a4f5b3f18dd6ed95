//! What the HTTP listeners make of a request.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use leat_test_support::free_port;

use super::http::{listener, post};
use super::support::*;

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// `hello` in each `Content-Encoding`.
pub fn encoded_hellos() -> Vec<(&'static str, Vec<u8>)> {
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::fast());
    zlib.write_all(b"hello").unwrap();
    let zstd = zstd::encode_all(&b"hello"[..], 1).unwrap();
    vec![
        ("gzip", gzip(b"hello")),
        ("X-GZIP", [gzip(b"hel"), gzip(b"lo")].concat()),
        ("deflate", zlib.finish().unwrap()),
        ("br", b"\x0b\x02\x80hello\x03".into()),
        ("zstd, gzip", gzip(&zstd)),
        ("zstd", zstd),
    ]
}

fn status(port: u16, encoding: &str, body: &[u8]) -> String {
    post(port, "/contentListener", format!("content-encoding: {encoding}\r\n"), body)[9..12].into()
}

#[test]
fn a_compressed_body_is_decoded_whole_or_refused() {
    let port = free_port();
    let rig = listener(port, "max_request_size = \"10 KB\"\nhttp_headers_to_receive_as_attributes_regex = \".*\"", "");
    let hellos = encoded_hellos();
    for (encoding, body) in &hellos {
        assert_eq!(status(port, encoding, &body[..body.len() - 1]), "400", "{encoding}");
        assert_eq!(status(port, encoding, body), "200", "{encoding}");
    }
    assert_eq!(status(port, "gzip", &gzip(&[0; 100_000])), "413");
    assert_eq!(status(port, "gzip, gzip", &gzip(&gzip(b"").repeat(1000))), "413");
    assert_eq!(status(port, "compress", b"hello"), "415");
    let arrived = rig.queued("get-end");
    assert_eq!(arrived.len(), hellos.len());
    for request in arrived {
        assert_eq!([&request.text(), &request.attributes["content-length"]], ["hello", "5"]);
        assert!(!request.attributes.contains_key("content-encoding"));
    }
}

#[test]
fn a_body_can_be_taken_as_it_came() {
    let port = free_port();
    let rig = listener(port, "decompress = false", "");
    assert_eq!(status(port, "gzip", &gzip(b"hello")), "200");
    assert_eq!(rig.queued("get-end")[0].content, gzip(b"hello"));
}

#[test]
fn a_client_names_the_file_and_never_its_folder() {
    let port = free_port();
    let rig = listener(port, "http_headers_to_receive_as_attributes_regex = \"File.*|X-Tag\"", "");
    let cases: [(&[u8], _); 6] = [
        ("Müller.csv".as_bytes(), Some("Müller.csv")),
        (b"M\xFCller.csv", Some("M%FCller.csv")),
        (b"../../in/a.csv", Some("a.csv")),
        (br"C:\in\b.csv", Some("b.csv")),
        (b"C:c.csv", Some("c.csv")),
        (b"in/..", None),
    ];
    for (header, expected) in cases {
        post(port, "/contentListener", [b"X-Tag: a\r\nX-Tag: b\r\nFilename: ", header, b"\r\n"].concat(), "");
        let attributes = rig.queued("get-end").pop().unwrap().attributes;
        assert_eq!(attributes["filename"], expected.unwrap_or(&attributes["uuid"]));
        assert_eq!(attributes["x-tag"], "a, b");
    }
}

#[test]
fn a_handled_request_is_decoded_and_described() {
    let port = free_port();
    let map = "http_context_map = \"map\"";
    let names = [
        "http.headers.X-Tag",
        "http.query.param.name",
        "http.request.url",
        "http.servlet.path",
        "http.protocol",
        "http.character.encoding",
        "http.locale",
        "http.remote.host",
    ];
    let seen = names.map(|name| format!("${{'{name}'}}")).join("|");
    let flow = [
        processor("get", "HandleHttpRequest", &format!("{map}\nlistening_port = {port}")),
        processor("answer", "HandleHttpResponse", map) + &format!("dynamic.seen = \"{seen}\"\n"),
        wire("get", "success", "answer") + "[services.map]\ntype = \"StandardHttpContextMap\"\n",
    ];
    let rig = rig(&flow.concat());
    rig.start_all();
    let headers = "content-encoding: gzip\r\nX-Tag: a\r\nX-Tag: b\r\naccept-language: de-CH, en;q=0.5\r\n\
        content-type: text/plain; charset=\"utf-8\"\r\n";
    let answer = post(port, "/a%20b?name=M%FCller+%C3%A9", headers, gzip(b"hello"));
    let expected = "a, b|M%FCller é|http://127.0.0.1/a%20b|/a b|HTTP/1.1|utf-8|de_CH|127.0.0.1";
    assert!(answer.ends_with("\r\n\r\nhello") && answer.contains(expected), "{answer}");
}

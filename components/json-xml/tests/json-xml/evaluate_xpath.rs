use leat_sdk::testing::TestRunner;

use crate::support::{assert_fails, assert_refused, runner, sent_to};

const ORDER: &str = r#"<?xml version="1.0"?>
<order id="12345678901234567890" xmlns:p="urn:price">
  <item sku="a">tea &amp; <![CDATA[<cake>]]><p:cost>1.50</p:cost></item>
  <item sku="b">milk<p:cost>2</p:cost></item>
  <note xmlns="urn:note"><by>Ada</by></note>
</order>"#;

fn xpath(path: &str, properties: &str) -> TestRunner {
    runner("EvaluateXPath", &format!("properties = {{ {properties} }}\ndynamic.a = '''{path}'''"))
}

#[test]
fn an_attribute_gets_the_text_of_what_a_path_selects() {
    for (path, expected) in [
        ("/order/@id", "12345678901234567890"),
        ("//item", "tea & <cake>1.50"),
        ("/order/item[@sku='b' and (p:cost > 1)]/text()", "milk"),
        ("(//p:cost)[1]", "1.50"),
        ("sum(//p:cost) * 2", "7"),
        ("//*[local-name()='by']", "Ada"),
        ("concat(name(/*), ':', //item[last()]/@sku, 'f()')", "order:bf()"),
        ("//item[2]/preceding-sibling::item/@sku = 'a'", "true"),
        ("//nothing", ""),
        ("/order/note/by", "Ada"),
        ("//item/text()", "tea & <cake>"),
        ("concat(count(//p:cost[1]), count(//cost), name(//p:*))", "20p:cost"),
        ("//*/*[not(@sku)]", "1.50"),
        ("false() or (//item)[2]/@sku = 'b' and (1 > 2 or (2 > 1))", "true"),
        ("12 div (1 + 2) mod (3) * 2", "2"),
    ] {
        let output = sent_to("matched", &mut xpath(path, "destination = 'flowfile-attribute'"), ORDER);
        assert_eq!(output.attribute("a"), Some(expected), "{path}");
    }
}

#[test]
fn an_element_may_be_named_like_an_operator() {
    let runner = &mut xpath("//div[2] div /*/@mod", "return_type = 'string'");
    assert_eq!(sent_to("matched", runner, "<or mod='4'><div>1</div><p/><div>8</div></or>").text(), "2");
}

#[test]
fn names_and_text_may_be_in_any_script() {
    let runner = &mut xpath("/größe/名前[@é='ü']/a_U_b", "return_type = 'string'");
    assert_eq!(sent_to("matched", runner, "<größe><名前/><名前 é='ü'><a_U_b>1</a_U_b></名前></größe>").text(), "1");
}

#[test]
fn the_content_gets_the_one_node_with_its_namespaces() {
    let content = |path| sent_to("matched", &mut xpath(path, ""), ORDER).text().to_owned();
    assert_eq!(content("//item[2]/p:cost"), r#"<p:cost xmlns:p="urn:price">2</p:cost>"#);
    assert_eq!(content("//by"), r#"<by xmlns="urn:note" xmlns:p="urn:price">Ada</by>"#);
    assert_eq!(content("//item[2]/@sku"), "b");
    assert_eq!(content("//item[2]/text()"), "milk");
    assert_eq!(sent_to("unmatched", &mut xpath("//nothing", ""), ORDER).text(), ORDER);
    assert_fails(&mut xpath("//item", ""), ORDER, "selects 2 nodes");
}

#[test]
fn the_declared_encoding_is_followed() {
    let utf16 = "\u{FEFF}<?xml version='1.0' encoding='UTF-16'?><a>é</a>".encode_utf16().flat_map(u16::to_be_bytes);
    let latin = b"<?xml version='1.0' encoding='ISO-8859-1'?><a>\xE9</a>";
    let runner = &mut xpath("/a", "return_type = 'string'");
    for content in [utf16.collect(), latin.to_vec(), "\u{FEFF}<a>é</a>".into()] {
        assert_eq!(sent_to("matched", runner, content).text(), "é");
    }
    assert_fails(runner, b"<a>\xE9</a>", "not valid UTF-8");
}

#[test]
fn an_outside_entity_is_never_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "private").unwrap();
    let xml = format!(r#"<!DOCTYPE a [<!ENTITY e SYSTEM "file://{}">]><a>&e;</a>"#, file.path().display());
    assert_fails(&mut xpath("/a", "allow_dtd = true"), &xml, "declares entities");
    let outside_dtd = format!(r#"<!DOCTYPE a SYSTEM "file://{}"><a>&e;</a>"#, file.path().display());
    assert_fails(&mut xpath("/a", "allow_dtd = true"), &outside_dtd, "never read");
    assert_fails(&mut xpath("/a", "allow_dtd = true"), outside_dtd.replace("<a>&e;", "<a b='&e;'>"), "&e;");
}

#[test]
fn a_doctype_is_accepted_on_request_but_declared_entities_never() {
    let strict = &mut xpath("/a", "");
    let lenient = &mut xpath("/a", "allow_dtd = true");
    let plain = "<?xml version='1.0'?><!-- <b> --><!DOCTYPE a SYSTEM 'a.dtd'><a>x</a>";
    assert_fails(strict, plain, "Set `allow_dtd`");
    assert_eq!(sent_to("matched", lenient, plain).text(), "<a>x</a>");
    assert_fails(lenient, "<!DOCTYPE a [<!ENTITY e 'x'>]><a b='&e;'/>", "declares entities");
    sent_to("matched", strict, "<a><![CDATA[<!DOCTYPE html><!ENTITY]]></a>");
}

#[test]
fn bad_xml_goes_to_failure_whole() {
    let runner = &mut xpath("/a", "");
    assert_fails(runner, "<a>\n<b></a>", "2:");
    assert_fails(runner, "", "cannot be read");
    assert_fails(runner, "<a>".repeat(100_000), "127");
}

#[test]
fn a_faulty_path_is_refused_by_name() {
    assert_refused("EvaluateXPath", "dynamic.a = '/a['", "a: not valid XPath");
    assert_refused("EvaluateXPath", "dynamic.a = '/a[matches(b, c)]'", "matches() is not supported");
}

#[test]
fn the_deepest_path_and_document_that_are_accepted_work() {
    let path = format!("{}//a[last()]{}", "(".repeat(30), ")".repeat(30));
    let deep = "<a>".repeat(127) + "&amp;" + &"&lt;".repeat(20_000) + &"</a>".repeat(127);
    assert_eq!(sent_to("matched", &mut xpath(&path, "return_type = 'string'"), &deep).text().len(), 20_001);
    assert_eq!(sent_to("matched", &mut xpath("/", ""), &deep).text(), deep);
    assert_eq!(sent_to("matched", &mut xpath(&("-".repeat(200) + "1"), ""), "<a/>").text(), "1");
    for path in ["(".repeat(33), "-".repeat(10_000)] {
        assert_refused("EvaluateXPath", &format!("dynamic.a = '{path}'"), "at most");
    }
}

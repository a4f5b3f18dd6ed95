//! XML as a tree of elements. No entity but the five standard ones is expanded.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

const MAX_DEPTH: usize = 120;

#[derive(Default)]
pub struct Element {
    pub name: String,
    pub has_attributes: bool,
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Element> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub fn child<'a>(&'a self, name: &str) -> Option<&'a Element> {
        self.children.iter().find(|child| child.name == name)
    }

    pub fn text_of(&self, child: &str) -> Option<&str> {
        self.child(child).map(|child| child.text.as_str())
    }
}

pub fn parse(text: &str) -> Result<Element, String> {
    let mut reader = Reader::from_str(text);
    let mut open = Vec::<Element>::new();
    reader.config_mut().expand_empty_elements = true;
    let begun = |start: BytesStart| Element {
        name: start.local_name().as_ref().into(),
        has_attributes: start.attributes().next().is_some(),
        ..Element::default()
    };
    loop {
        let piece = match reader.read_event() {
            Ok(Event::Start(_)) if open.len() == MAX_DEPTH => {
                return Err(format!("The XML is nested more than {MAX_DEPTH} deep."));
            }
            Ok(Event::Start(start)) => {
                open.push(begun(start));
                continue;
            }
            Ok(Event::End(_)) => {
                let element = open.pop().unwrap_or_default();
                let Some(parent) = open.last_mut() else { return Ok(element) };
                parent.children.push(element);
                continue;
            }
            Ok(Event::Text(text)) => text.xml10_content().into_owned(),
            Ok(Event::CData(text)) => text.xml10_content().into_owned(),
            Ok(Event::GeneralRef(name)) => quick_xml::escape::unescape(&format!("&{};", &*name))
                .map_err(|error| format!("The file is not valid XML: {error}."))?
                .into_owned(),
            Ok(Event::Eof) => return Err("The file is cut short: its XML is never closed.".into()),
            Ok(_) => continue,
            Err(error) => {
                let before = text.as_bytes().iter().take(reader.error_position() as usize);
                let line = before.filter(|byte| **byte == b'\n').count() + 1;
                let is_cut = reader.buffer_position() as usize >= text.len();
                let what = if is_cut { "is cut short" } else { "is not valid XML" };
                return Err(format!("The file {what}, at line {line}: {error}."));
            }
        };
        if let Some(element) = open.last_mut() {
            element.text += &piece;
        }
    }
}

//! Reads XML one record element at a time. No DTD is read, so no entity of its own is resolved.

use std::io::Read;

use compact_str::{CompactString, format_compact};
use leat_codec::text::TextInput;
use leat_record::limits::{self, MAX_DEPTH};
use leat_record::{Error, Position, Result};
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

/// An element or an attribute, by its local name.
#[derive(Default)]
pub struct Element {
    pub name: CompactString,
    pub text: String,
    pub children: Vec<Element>,
}

pub struct Elements<R> {
    reader: Reader<TextInput<R>>,
    buffer: Vec<u8>,
    /// `None` leaves attributes out.
    attribute_prefix: Option<String>,
    /// The records are the children of the root element.
    as_array: bool,
    inside_root: bool,
}

enum Piece {
    Start(Element),
    End,
    Eof,
}

impl<R: Read> Elements<R> {
    pub fn new(text: TextInput<R>, as_array: bool, attribute_prefix: Option<String>) -> Self {
        let mut reader = Reader::from_reader(text);
        reader.config_mut().expand_empty_elements = true;
        Self { reader, buffer: Vec::new(), attribute_prefix, as_array, inside_root: false }
    }

    pub fn position(&self) -> Position {
        self.reader.get_ref().position()
    }

    pub fn next_record(&mut self) -> Result<Option<Element>> {
        let record = self.record();
        record.map_err(|error| error.at(Position::Line(self.reader.get_ref().line_ahead(0))))
    }

    fn record(&mut self) -> Result<Option<Element>> {
        loop {
            let mut stray = String::new();
            let piece = self.piece(&mut stray, true)?;
            if !stray.trim().is_empty() {
                let stray = leat_record::excerpt(stray.trim());
                return Err(Error::data(format!("the text {stray} stands outside any record")));
            }
            match piece {
                Piece::Start(_) if self.as_array && !self.inside_root => self.inside_root = true,
                Piece::Start(element) => return self.complete(element, 1).map(Some),
                Piece::End => self.inside_root = false,
                Piece::Eof if self.inside_root => return Err(cut_short("the root")),
                Piece::Eof => return Ok(None),
            }
        }
    }

    fn complete(&mut self, mut element: Element, depth: usize) -> Result<Element> {
        if depth > MAX_DEPTH {
            return Err(limits::too_deep());
        }
        loop {
            match self.piece(&mut element.text, false)? {
                Piece::Start(child) => element.children.push(self.complete(child, depth + 1)?),
                Piece::End => return Ok(element),
                Piece::Eof => return Err(cut_short(&format!("<{}>", element.name))),
            }
        }
    }

    /// Reads up to the next tag, and adds the text before it to `text`.
    fn piece(&mut self, text: &mut String, between_records: bool) -> Result<Piece> {
        loop {
            if between_records {
                self.reader.get_mut().start_record();
            }
            self.buffer.clear();
            match self.reader.read_event_into(&mut self.buffer).map_err(library_fault)? {
                Event::Start(tag) => return opened(&tag, self.attribute_prefix.as_deref()).map(Piece::Start),
                Event::End(_) => return Ok(Piece::End),
                Event::Eof => return Ok(Piece::Eof),
                Event::Text(piece) => text.push_str(&piece.xml10_content()),
                Event::CData(piece) => text.push_str(&piece.xml10_content()),
                Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(library_fault)? {
                    Some(character) => text.push(character),
                    None => text.push_str(resolve_xml_entity(&entity).ok_or_else(|| {
                        Error::data(format!(
                            "the entity &{:.40}; is not one of XML's own five, and those of a DTD are never resolved",
                            &*entity
                        ))
                    })?),
                },
                _ => {}
            }
        }
    }
}

fn opened(tag: &BytesStart, attribute_prefix: Option<&str>) -> Result<Element> {
    let mut element = Element { name: tag.local_name().into_inner().into(), ..Element::default() };
    let Some(prefix) = attribute_prefix else {
        return Ok(element);
    };
    for attribute in tag.attributes() {
        let attribute = attribute.map_err(|error| library_fault(error.into()))?;
        if attribute.key.as_namespace_binding().is_none() && attribute.key.into_inner() != "xsi:nil" {
            element.children.push(Element {
                name: format_compact!("{prefix}{}", attribute.key.local_name().into_inner()),
                text: attribute.normalized_value(XmlVersion::Explicit1_0).map_err(library_fault)?.into(),
                children: Vec::new(),
            });
        }
    }
    Ok(element)
}

fn cut_short(element: &str) -> Error {
    Error::data(format!("{element} is never closed; the XML is cut short"))
}

fn library_fault(error: quick_xml::Error) -> Error {
    match error {
        quick_xml::Error::Io(shared) => match std::sync::Arc::try_unwrap(shared) {
            Ok(error) => error.downcast().unwrap_or_else(Error::Io),
            Err(shared) => std::io::Error::other(shared).into(),
        },
        _ => {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            Error::data(format!("the XML is not well formed: {cause}"))
        }
    }
}

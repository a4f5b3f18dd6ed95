//! Reads XML one record element at a time. No DTD is read, so no entity of its own is resolved.

use std::io::Read;

use compact_str::{CompactString, format_compact};
use indexmap::IndexMap;
use leat_codec::text::TextInput;
use leat_record::limits::{self, MAX_DEPTH, MAX_FIELDS};
use leat_record::{Error, Position, Result};
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::{NamespaceResolver, QName, ResolveResult};
use quick_xml::{NsReader, XmlVersion};

use super::names::{Kind, Origin};

/// An element or an attribute.
#[derive(Clone, Default)]
pub struct Element {
    pub origin: Origin,
    /// Its own text, without that of its children.
    pub text: String,
    pub children: Vec<Element>,
    /// How much of its parent's text comes before it.
    offset: usize,
}

impl Element {
    pub fn leaf(origin: Origin, text: String) -> Self {
        Self { origin, text, ..Self::default() }
    }

    /// Its text and that of the elements in it, in the order of the document.
    pub fn write_whole_text(&self, whole: &mut String) {
        let mut from = 0;
        for child in self.children.iter().filter(|child| child.origin.kind == Kind::Element) {
            whole.push_str(&self.text[from..child.offset]);
            child.write_whole_text(whole);
            from = child.offset;
        }
        whole.push_str(&self.text[from..]);
    }
}

pub struct Elements<R> {
    reader: NsReader<TextInput<R>>,
    buffer: Vec<u8>,
    tags: Tags,
    /// The records are the children of the root element.
    as_array: bool,
    /// The element around the records, while it is open.
    root: Option<Element>,
}

/// Makes elements of start tags.
struct Tags {
    /// `None` leaves attributes out.
    attribute_prefix: Option<String>,
    /// Each namespace so far, with its first prefix.
    namespaces: IndexMap<String, CompactString>,
}

enum Piece {
    Start(Element),
    End,
    Eof,
}

impl<R: Read> Elements<R> {
    pub fn new(text: TextInput<R>, as_array: bool, attribute_prefix: Option<String>) -> Self {
        let mut reader = NsReader::from_reader(text);
        reader.config_mut().expand_empty_elements = true;
        let tags = Tags { attribute_prefix, namespaces: IndexMap::new() };
        Self { reader, buffer: Vec::new(), tags, as_array, root: None }
    }

    /// The attributes of the element around the last record, named as `orders_date` is for `<orders date="…">`.
    pub fn root_attributes(&self) -> impl Iterator<Item = Element> {
        self.root.iter().flat_map(|root| {
            // These say where the schema is, and nothing about the records.
            let attributes = root.children.iter().filter(|attribute| attribute.origin.prefix != "xsi");
            attributes.map(|Element { origin, text, .. }| {
                let name = format_compact!("{}_{}", root.origin.name, origin.name);
                Element::leaf(Origin { kind: Kind::RootAttribute, name, ..origin.clone() }, text.clone())
            })
        })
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
                Piece::Start(root) if self.as_array && self.root.is_none() => self.root = Some(root),
                Piece::Start(element) => return self.complete(element, 1).map(Some),
                Piece::End => self.root = None,
                Piece::Eof if self.root.is_some() => return Err(cut_short("the root")),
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
                Piece::Start(child) => {
                    let child = Element { offset: element.text.len(), ..child };
                    element.children.push(self.complete(child, depth + 1)?);
                }
                Piece::End => return Ok(element),
                Piece::Eof => return Err(cut_short(&format!("<{}>", element.origin.name))),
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
                Event::Start(tag) => return self.tags.open(&tag, self.reader.resolver()).map(Piece::Start),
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

impl Tags {
    fn open(&mut self, tag: &BytesStart, resolver: &NamespaceResolver) -> Result<Element> {
        let mut element = Element::leaf(self.origin(Kind::Element, tag.name(), resolver)?, String::new());
        if self.attribute_prefix.is_none() {
            return Ok(element);
        }
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| library_fault(error.into()))?;
            if attribute.key.as_namespace_binding().is_none() && attribute.key.into_inner() != "xsi:nil" {
                let text = attribute.normalized_value(XmlVersion::Explicit1_0).map_err(library_fault)?;
                let mut origin = self.origin(Kind::Attribute, attribute.key, resolver)?;
                origin.name.insert_str(0, self.attribute_prefix.as_deref().unwrap_or_default());
                element.children.push(Element::leaf(origin, text.into()));
            }
        }
        Ok(element)
    }

    fn origin(&mut self, kind: Kind, name: QName, resolver: &NamespaceResolver) -> Result<Origin> {
        let (resolved, local) = resolver.resolve(name, kind == Kind::Element);
        let mut origin = Origin::new(kind, local.into_inner());
        let uri = match &resolved {
            ResolveResult::Unbound => return Ok(origin),
            ResolveResult::Bound(namespace) => namespace.0,
            ResolveResult::Unknown(prefix) => prefix.as_str(),
        };
        let index = match self.namespaces.get_index_of(uri) {
            Some(index) => index,
            None if self.namespaces.len() >= MAX_FIELDS => return Err(limits::too_many_fields()),
            None => {
                let prefix = name.prefix().map_or("", |prefix| prefix.into_inner());
                self.namespaces.insert_full(uri.into(), prefix.into()).0
            }
        };
        origin.namespace = index + 1;
        origin.prefix = self.namespaces[index].clone();
        Ok(origin)
    }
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

//! The root element and its children, as far as the start of a document shows them.

use indexmap::IndexMap;
use leat_record::format::Format;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

#[derive(Default)]
pub struct Outline {
    pub root: String,
    root_has_attributes: bool,
    /// How often each name comes among the children.
    children: IndexMap<String, usize>,
    /// A child has neither children nor attributes, as the field of a record does.
    has_plain_child: bool,
}

impl Outline {
    /// Stops at the first fault, which is for the reader to report.
    pub fn of(start: &str) -> Self {
        let mut reader = Reader::from_str(start);
        reader.config_mut().expand_empty_elements = true;
        let mut outline = Self::default();
        let mut depth = 0_usize;
        let mut is_plain = false;
        loop {
            match reader.read_event() {
                Ok(Event::Start(tag)) => {
                    depth += 1;
                    is_plain = depth == 2 && !has_attributes(&tag);
                    if depth == 1 {
                        outline.root = local_name(&tag);
                        outline.root_has_attributes = has_attributes(&tag);
                    } else if depth == 2 {
                        *outline.children.entry(local_name(&tag)).or_default() += 1;
                    }
                }
                Ok(Event::End(_)) if depth > 1 => {
                    outline.has_plain_child |= std::mem::take(&mut is_plain);
                    depth -= 1;
                }
                Ok(Event::End(_) | Event::Eof) | Err(_) => return outline,
                Ok(_) => {}
            }
        }
    }

    /// Whether the root holds records, rather than being one.
    pub fn is_list(&self) -> bool {
        let has_repeats = self.children.values().any(|count| *count > 1);
        match self.children.len() {
            0 => !self.root_has_attributes,
            1 => has_repeats || !self.has_plain_child,
            _ => has_repeats && !self.has_plain_child,
        }
    }

    pub fn format(self, is_list: bool) -> Format {
        if !is_list {
            return Format::Xml { root: None, record: self.root };
        }
        let commonest = self.children.into_iter().rev().max_by_key(|(_, count)| *count);
        Format::Xml { root: Some(self.root), record: commonest.map_or_else(|| "record".into(), |(name, _)| name) }
    }
}

fn local_name(tag: &BytesStart) -> String {
    tag.local_name().into_inner().into()
}

/// Those that declare a namespace or a schema are no data.
fn has_attributes(tag: &BytesStart) -> bool {
    tag.attributes().flatten().any(|attribute| {
        let name: &str = attribute.key.into_inner();
        !name.starts_with("xmlns") && !name.starts_with("xsi:")
    })
}

//! An XML document as XPath sees it.

use std::collections::{HashMap, HashSet};

use leat_expr::codec::Markup;
use xmloxide::parser::{ParseOptions, parse_str_with_options};
use xmloxide::serial::c14n::{C14nOptions, canonicalize_subtree};
use xmloxide::tree::{Document, NodeId, NodeKind};
use xmloxide::xpath::{XPathContext, XPathNode, XPathValue};

use super::XPath;
use crate::json::MAX_NESTING;

const MAX_ATTRIBUTES: u32 = 1000;

pub struct Tree {
    parsed: Document,
    /// A copy in which each run of text and CDATA is one node, and each element's name
    /// has its prefix, so that names match as they are written.
    searched: Document,
    /// From an element of the copy to its original.
    originals: HashMap<NodeId, NodeId>,
}

impl Tree {
    /// No resolver is given, so nothing outside the document can be read.
    pub fn parse(bytes: &[u8], allow_dtd: bool) -> Result<Tree, String> {
        let text = xmloxide::encoding::decode_to_utf8(bytes)
            .map_err(|error| format!("{}. Declare its encoding, or save it as UTF-8", error.message))?;
        match has_doctype(&text) {
            true if !allow_dtd => return Err("it has a DOCTYPE. Set `allow_dtd` to accept one".into()),
            // The parser does not bound how far entities expand inside attributes.
            true if text.contains("<!ENTITY") => return Err("it declares entities, which are not supported".into()),
            _ => {}
        }
        let options = (ParseOptions::default().max_depth(MAX_NESTING as u32).max_attributes(MAX_ATTRIBUTES))
            .max_entity_expansions(u32::MAX)
            .max_text_length(usize::MAX)
            .max_attribute_length(usize::MAX);
        let parsed = parse_str_with_options(&text, &options).map_err(|error| error.to_string())?;
        // The parser only warns of an entity from an outside DTD, and leaves it out.
        if let Some(unknown) = parsed.diagnostics.iter().find(|warning| warning.message.starts_with("unknown entity")) {
            return Err(format!("{} A DTD outside the document is never read", unknown.message));
        }
        let mut copier = Copier { from: &parsed, to: Document::new(), originals: HashMap::new(), text: String::new() };
        copier.copy_children(parsed.root(), copier.to.root())?;
        let Copier { to: searched, originals, .. } = copier;
        Ok(Tree { parsed, searched, originals })
    }

    pub fn evaluate(&self, path: &XPath) -> Result<XPathValue, String> {
        XPathContext::new(&self.searched, self.searched.root()).evaluate(&path.expr).map_err(|error| error.to_string())
    }

    /// For nodes, the text of the first.
    pub fn text(&self, value: &XPathValue) -> String {
        let XPathValue::NodeSet(nodes) = value else { return value.to_xpath_string() };
        match nodes.first() {
            Some(&XPathNode::Attribute { owner, index }) => {
                self.searched.attributes(owner)[index as usize].value.clone()
            }
            Some(&XPathNode::Node(node)) => {
                self.searched.node_text(node).map_or_else(|| self.searched.text_content(node), String::from)
            }
            None => String::new(),
        }
    }

    /// An element as a document of its own, in canonical form, with the namespaces that it inherits.
    pub fn markup(&self, node: XPathNode) -> Option<String> {
        let node = node.as_tree_node()?;
        let element =
            if node == self.searched.root() { self.parsed.root_element()? } else { *self.originals.get(&node)? };
        let mut xml = canonicalize_subtree(&self.parsed, element, &C14nOptions::default());
        let mut declared = HashSet::new();
        let mut inherited = String::new();
        for holder in std::iter::successors(Some(element), |&node| self.parsed.parent(node)) {
            for attribute in self.parsed.attributes(holder) {
                let name = match (attribute.prefix.as_deref(), attribute.name.as_str()) {
                    (Some("xmlns"), prefix) => format!("xmlns:{prefix}"),
                    (None, "xmlns") => "xmlns".into(),
                    _ => continue,
                };
                if declared.insert(name.clone()) && holder != element {
                    inherited += &format!(r#" {name}="{}""#, Markup::Xml.escape(&attribute.value));
                }
            }
        }
        xml.insert_str(xml.find([' ', '>'])?, &inherited);
        Some(xml)
    }
}

/// Looks past the declaration and any comments at the start.
fn has_doctype(mut text: &str) -> bool {
    loop {
        text = text.trim_start_matches(|c| c != '<');
        let skipped =
            [("<?", "?>"), ("<!--", "-->")].iter().find_map(|(open, close)| text.strip_prefix(open)?.split_once(close));
        match skipped {
            Some((_, rest)) => text = rest,
            None => return text.starts_with("<!DOCTYPE"),
        }
    }
}

struct Copier<'d> {
    from: &'d Document,
    to: Document,
    originals: HashMap<NodeId, NodeId>,
    /// Text that is not yet a node.
    text: String,
}

impl Copier<'_> {
    fn copy_children(&mut self, source: NodeId, parent: NodeId) -> Result<(), String> {
        for child in self.from.children(source) {
            match &self.from.node(child).kind {
                NodeKind::Text { content } | NodeKind::CData { content } => self.text.push_str(content),
                NodeKind::EntityRef { name, .. } => {
                    return Err(format!("the entity &{name}; is defined outside the document, which is never read"));
                }
                NodeKind::DocumentType { .. } => {}
                other => {
                    self.end_text(parent);
                    let mut kind = other.clone();
                    if let NodeKind::Element { name, prefix: Some(prefix), .. } = &mut kind {
                        *name = format!("{prefix}:{name}");
                    }
                    let copy = self.append(parent, kind);
                    if self.from.is_element(child) {
                        self.originals.insert(copy, child);
                        self.copy_children(child, copy)?;
                        self.end_text(copy);
                    }
                }
            }
        }
        Ok(())
    }

    fn end_text(&mut self, parent: NodeId) {
        if !self.text.is_empty() {
            let content = std::mem::take(&mut self.text);
            self.append(parent, NodeKind::Text { content });
        }
    }

    fn append(&mut self, parent: NodeId, kind: NodeKind) -> NodeId {
        let node = self.to.create_node(kind);
        self.to.append_child(parent, node);
        node
    }
}

use leat_sdk::{
    Category, Component, ConfigError, Error, EventProcessor, Example, FlowFile, Processor, PropertyKind, Result, Setup,
    Shape, Spec, Transaction,
};
use schemars::JsonSchema;
use serde::Deserialize;
use xmloxide::xpath::XPathValue;

use crate::destination::Destination;
use crate::json::SizeLimit;
use crate::xpath::{Tree, XPath};

/// Picks values out of XML content with XPath 1.0.
///
/// Add a property for each value: its name is the attribute to set, and its value a path such as
/// `/order/@id`. Names match as the document writes them: `soap:Body` with its prefix, and an
/// element in a default namespace without one.
///
/// Of later versions of XPath, there are `upper-case`, `lower-case`, `ends-with`, `string-join`,
/// `empty`, `exists`, `abs`, `min` and `max`. `id`, `lang` and the namespace axis are refused. Nothing
/// outside the document is ever read, whether a DTD or an entity. An element may have 1,000 attributes.
#[derive(Deserialize, JsonSchema)]
pub struct EvaluateXPath {
    /// Where the results go. The content takes exactly one path.
    #[schemars(extend("default" = "flowfile-content"))]
    destination: Destination,
    /// What is taken from what a path selects.
    #[schemars(extend("default" = "auto-detect"))]
    return_type: ReturnType,
    /// Accepts a document with a `<!DOCTYPE>`. One that declares entities still goes to `failure`.
    #[serde(default)]
    #[schemars(title = "Allow DTD")]
    allow_dtd: bool,
    max_document_size: SizeLimit,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum ReturnType {
    /// `nodeset` for the content, and `string` for attributes.
    AutoDetect,
    /// The one node: an element as canonical XML, anything else as text. Several nodes are a failure.
    Nodeset,
    /// The text of the first node, or empty text if there is none.
    String,
}

impl Component for EvaluateXPath {
    fn spec() -> Spec {
        let settings = r#"
            properties.destination = "flowfile-attribute"
            dynamic.id = "/order/@id"
            dynamic.items = "count(//item)""#;
        let order = r#"<order id="17"><item>tea</item><item>milk</item></order>"#;
        let example = Example::new("Read an id and count the items", settings).input(&[], order).output(
            "matched",
            &[("id", "17"), ("items", "2")],
            order,
        );
        let spec = Spec::new("EvaluateXPath", Category::Transform, Shape::Event)
            .dynamic("Attribute", "The XPath of its value.", PropertyKind::Text, false)
            .example(example);
        Destination::relationships(
            spec,
            "A node is wanted, and a path selects none.",
            "The content is not XML, or one node is wanted and a path selects several.",
        )
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let paths = self.destination.queries(setup, XPath::new)?;
        Ok(Processor::event(Evaluator { settings: self, paths }))
    }
}

struct Evaluator {
    settings: EvaluateXPath,
    paths: Vec<(String, XPath)>,
}

impl EventProcessor for Evaluator {
    fn process(&self, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let EvaluateXPath { destination, return_type, allow_dtd, max_document_size } = self.settings;
        let tree = Tree::parse(&max_document_size.read(&flowfile, tx)?, allow_dtd)
            .map_err(|cause| Error::data(format!("The XML cannot be read: {cause}.")))?;
        let wants_text = match return_type {
            ReturnType::AutoDetect => destination == Destination::FlowfileAttribute,
            ReturnType::Nodeset => false,
            ReturnType::String => true,
        };
        let mut results = Vec::new();
        for (name, path @ XPath { written, .. }) in &self.paths {
            let found = tree.evaluate(path).map_err(|cause| Error::data(format!("{written}: {cause}")))?;
            let markup = match &found {
                XPathValue::NodeSet(nodes) if !wants_text => match nodes[..] {
                    [] => return tx.send(flowfile, "unmatched"),
                    [node] => tree.markup(node),
                    _ => {
                        return Err(Error::data(format!(
                            "{written} selects {} nodes. Pick one, as in ({written})[1].",
                            nodes.len()
                        )));
                    }
                },
                _ => None,
            };
            results.push((name, markup.unwrap_or_else(|| tree.text(&found))));
        }
        for (name, result) in results {
            destination.put(&mut flowfile, tx, name, &result)?;
        }
        tx.send(flowfile, "matched")
    }
}

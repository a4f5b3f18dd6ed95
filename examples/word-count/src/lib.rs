use std::io::{BufRead, ErrorKind};

use leat_sdk::{
    Category, Component, ConfigError, Error, EventProcessor, FlowFile, Processor, Result, Setup, Shape, Spec,
    Transaction,
};
use schemars::JsonSchema;
use serde::Deserialize;

/// Counts the words of a text.
#[derive(Deserialize, JsonSchema)]
pub struct CountWords {
    /// Words with fewer letters are not counted.
    #[schemars(extend("default" = 1))]
    shortest_word: usize,
}

impl Component for CountWords {
    fn spec() -> Spec {
        Spec::new("CountWords", Category::Transform, Shape::Event)
            .side_effect_free()
            .relationship("success", "The text, as it was.")
            .parks("failure", "Content that is not UTF-8.")
            .writes("word.count", "How many words it has.")
    }

    fn build(self, _: &mut Setup) -> Result<Processor, ConfigError> {
        Ok(Processor::event(self))
    }
}

impl EventProcessor for CountWords {
    fn process(&self, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let mut count = 0;
        for line in tx.read(&flowfile).lines() {
            let line = line.map_err(|error| match error.kind() {
                ErrorKind::InvalidData => Error::data("The content is not UTF-8 text."),
                _ => Error::fault(error),
            })?;
            count += line.split_whitespace().filter(|word| word.chars().count() >= self.shortest_word).count();
        }
        flowfile.set("word.count", count.to_string());
        tx.send(flowfile, "success")
    }
}

//! The attributes by which the parts of one FlowFile can be merged again.

use crate::{Content, FlowFile, Spec, Transaction};

impl Spec {
    /// For a processor that calls [`Transaction::fragment`].
    pub fn writes_fragments(self) -> Self {
        self.writes("fragment.identifier", "The same for all parts of one FlowFile.")
            .writes("fragment.index", "The part's number, from 1.")
            .writes("fragment.count", "How many parts there are.")
            .writes("segment.original.filename", "The `filename` of the FlowFile that was divided.")
    }
}

impl FlowFile {
    /// Sets what its parts will have in common, which is then stored once for them all.
    pub fn begin_fragments(&mut self, count: u64) {
        self.set("fragment.identifier", self.uuid());
        self.set("fragment.count", count.to_string());
        if let Some(name) = self.attribute("filename").map(String::from) {
            self.set("segment.original.filename", name);
        }
    }
}

impl Transaction {
    /// A part of a FlowFile on which [`FlowFile::begin_fragments`] has been called.
    pub fn fragment(&mut self, whole: &FlowFile, index: u64, content: Content) -> FlowFile {
        let mut part = self.fork(whole, content);
        part.set("fragment.index", index.to_string());
        part
    }
}

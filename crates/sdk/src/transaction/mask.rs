//! Keeps secrets out of what a processor says.

use leat_flow::Mask;

use crate::{FlowFile, Transaction};

impl Transaction {
    /// For showing a FlowFile's attributes or content to a person.
    pub fn mask_of(&self, flowfile: &FlowFile) -> Mask {
        flowfile.stored.mask(&self.wiring.secrets)
    }

    /// Masks secret parameters, and the secrets of the FlowFiles in hand. Bulletins, faults and
    /// the reasons of failures pass through this by themselves.
    pub fn mask_message(&self, message: &str) -> String {
        let in_hand = match self.current {
            Some((index, _)) => &self.taken[index..=index],
            None => &self.taken[..],
        };
        let mut mask = self.wiring.secrets.mask();
        for taken in in_hand {
            taken.entry.flowfile.attributes.teach(&mut mask);
        }
        mask.text(&self.wiring.mask_secrets(message))
    }
}

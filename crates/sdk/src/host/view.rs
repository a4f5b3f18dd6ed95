//! Events as people and other programs get them. Whatever leaves here is masked.

use leat_flow::{ContentView, EventView, Mask, Mention, Secrets};

use super::{EventKind, RecordedEvent};
use crate::{Attributes, FlowFileId, Handle, Holder, StoredFlowFile};

impl RecordedEvent {
    /// Knows the FlowFile's secrets, as the step found it and as it left it.
    pub fn mask(&self, secrets: &Secrets) -> Mask {
        let mut mask = self.event.flowfile.mask(secrets);
        if let Some((attributes, _)) = &self.event.before {
            attributes.teach(&mut mask);
        }
        mask
    }

    /// With the usual names masked.
    pub fn view(&self) -> EventView {
        self.view_with(&Secrets::default())
    }

    pub fn view_with(&self, secrets: &Secrets) -> EventView {
        let (event, flowfile, mask) = (&self.event, &self.event.flowfile, self.mask(secrets));
        let shown = |attributes: &Attributes| {
            StoredFlowFile { attributes: attributes.clone(), ..flowfile.clone() }.masked_attributes(&mask)
        };
        let changed = event.before.as_ref().filter(|(attributes, _)| !attributes.is_same(&flowfile.attributes));
        let earlier = event.before.as_ref().map(|(_, claim)| claim).filter(|claim| **claim != flowfile.claim);
        EventView {
            id: self.id.to_string(),
            time: event.time,
            kind: event.kind.name().into(),
            is_finished: self.is_finished(),
            component: self.component.to_string(),
            flowfile: flowfile.id.uuid(),
            size: flowfile.size(),
            attributes: shown(&flowfile.attributes),
            attributes_before: changed.map(|(attributes, _)| shown(attributes)),
            content: Handle::new(&flowfile.claim, &mask, Holder::Event(self.id)).to_string(),
            content_before: earlier.map(|claim| ContentView {
                handle: Handle::new(claim, &mask, Holder::BeforeEvent(self.id)).to_string(),
                size: claim.size(),
            }),
            reference: flowfile.claim.external().map(|range| mask.text(&range.reference.uri)),
            parents: event.parents.iter().map(|number| FlowFileId { number: *number, ..flowfile.id }.uuid()).collect(),
            detail: mask.text(&event.detail),
        }
    }

    pub fn mention(&self, secrets: &Secrets) -> Mention {
        let (flowfile, mask) = (&self.event.flowfile, self.mask(secrets));
        let shown = |name: &str| flowfile.attributes.get(name).map(|value| mask.attribute(name, value));
        let filename = shown("filename").unwrap_or_else(|| flowfile.id.uuid());
        Mention {
            flowfile: flowfile.id.uuid(),
            // The fragments of a file all have its name.
            name: shown("fragment.index").map_or(filename.clone(), |index| format!("{filename} #{index}")),
            size: flowfile.size(),
            component: self.component.to_string(),
            time: self.event.time,
            detail: mask.text(&self.event.detail),
        }
    }

    /// Whether this is a `DROP` that loses nothing: the FlowFile was delivered, or its last step went well.
    pub fn is_finished(&self) -> bool {
        let ends_in = |relationship: &str| self.event.detail.eq_ignore_ascii_case(relationship);
        self.event.kind == EventKind::Drop
            && (ends_in("success") || ends_in("original") || (self.step.has_sent && !ends_in("failure")))
    }
}

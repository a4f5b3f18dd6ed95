//! What a preview needs of a flow.

use leat_flow::Bindings;

use super::{Resolved, Surroundings};
use crate::Previewer;
use crate::preview::MASK;

impl Resolved {
    /// With dots for every secret, also for one that has no value here.
    pub(super) fn masked_bindings(&self) -> Bindings {
        let secrets = self.document.flow().secret_names().map(|name| (name.clone(), MASK.into())).collect();
        Bindings { secrets, ..self.bindings.clone() }
    }
}

impl Surroundings {
    pub fn previewer(&self, resolved: Resolved) -> Previewer {
        let masked = resolved.document.flow().resolve(self.registry.catalog(), &resolved.masked_bindings());
        Previewer {
            registry: self.registry.clone(),
            plan: resolved.plan,
            masked,
            flow_file: self.location.file.clone(),
        }
    }
}

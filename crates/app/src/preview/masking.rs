//! Keeps secrets out of what a preview shows and a test saves. The steps themselves get the real values.

use base64::prelude::{BASE64_STANDARD, Engine};
use leat_flow::Mask;

use super::Previewer;
use crate::{Case, Glimpse, PreviewStep, Specimen};

impl Previewer {
    /// Knows the secrets of a case, and those that its steps made.
    pub(super) fn mask_for(&self, case: &Case, steps: &[PreviewStep]) -> Mask {
        let mut mask = self.plan.secrets.mask();
        let answers = case.pretend.iter().flatten().map(|pretence| &pretence.answer);
        let expected = case.expect.iter().flatten().flat_map(|expectation| &expectation.flowfile);
        for specimen in case.input.iter().chain(answers).chain(expected) {
            learn(&mut mask, specimen.attributes.iter().flatten(), specimen.text.as_deref().unwrap_or_default());
        }
        let passages = steps.iter().flat_map(|step| step.outputs.iter().chain([&step.input]));
        for glimpse in passages.flat_map(|passage| &passage.flowfiles) {
            learn(&mut mask, &glimpse.attributes, &glimpse.text);
        }
        mask
    }

    pub(super) fn masked_steps(&self, case: &Case, mut steps: Vec<PreviewStep>) -> Vec<PreviewStep> {
        let mask = self.mask_for(case, &steps);
        for step in &mut steps {
            step.error = step.error.as_deref().map(|error| mask.text(error));
            for passage in step.outputs.iter_mut().chain([&mut step.input]) {
                for glimpse in &mut passage.flowfiles {
                    glimpse.mask(&mask);
                }
            }
        }
        steps
    }
}

fn learn<'a>(mask: &mut Mask, attributes: impl IntoIterator<Item = (&'a String, &'a String)>, text: &str) {
    for (name, value) in attributes {
        mask.learn(name, value);
    }
    mask.learn_from(text.as_bytes());
}

impl Glimpse {
    fn mask(&mut self, mask: &Mask) {
        mask.attributes(&mut self.attributes);
        mask.attributes(self.settings.iter_mut().flatten());
        let mut bytes = self.bytes.to_vec();
        if mask.content(&mut bytes) {
            self.text = String::from_utf8_lossy(&bytes[..bytes.len().min(self.text.len())]).into();
            self.bytes = bytes.into();
        }
    }
}

impl Case {
    /// Masks what it feeds into the flow.
    pub(super) fn mask_input(&mut self, mask: &Mask) {
        let answers = self.pretend.iter_mut().flatten().map(|pretence| &mut pretence.answer);
        for specimen in self.input.iter_mut().chain(answers) {
            specimen.mask(mask);
        }
    }

    /// Leaves unchecked what holds a secret, since a masked value would never be met.
    pub(super) fn expect_no_secrets(&mut self, mask: &Mask) {
        for specimen in self.expect.iter_mut().flatten().flat_map(|expectation| &mut expectation.flowfile) {
            for table in specimen.attributes.iter_mut().chain(&mut specimen.settings) {
                table.retain(|name, value| mask.attribute(name, value) == *value);
            }
            specimen.text.take_if(|text| masked(text, mask) != *text);
        }
    }
}

impl Specimen {
    fn mask(&mut self, mask: &Mask) {
        mask.attributes(self.attributes.iter_mut().flatten());
        self.text = self.text.as_deref().map(|text| masked(text, mask));
        if let Some(mut bytes) = self.base64.as_ref().and_then(|encoded| BASE64_STANDARD.decode(encoded).ok())
            && mask.content(&mut bytes)
        {
            self.base64 = Some(BASE64_STANDARD.encode(bytes));
        }
    }
}

fn masked(content: &str, mask: &Mask) -> String {
    let mut bytes = content.as_bytes().to_vec();
    mask.content(&mut bytes);
    String::from_utf8_lossy(&bytes).into()
}

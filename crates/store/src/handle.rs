//! The text with which a client asks for content. It gives no secret away.

use std::fmt;

use leat_common::Mask;

use crate::Claim;

pub struct Handle {
    /// A few bytes of content are in the claim itself. Their secrets are masked here.
    pub claim: Claim,
    /// Set if there are secrets to mask in the content.
    pub holder: Option<Holder>,
}

/// Where the content's secrets, and its real claim, can be looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Event(u64),
    /// The content as that event's step found it.
    BeforeEvent(u64),
    /// By its number.
    FlowFile(u64),
}

impl Handle {
    pub fn new(claim: &Claim, mask: &Mask, holder: Holder) -> Self {
        let Claim::Inline(bytes) = claim else {
            return Self { claim: claim.clone(), holder: mask.has_learnt().then_some(holder) };
        };
        let mut bytes = bytes.to_vec();
        let holder = mask.content(&mut bytes).then_some(holder);
        Self { claim: Claim::Inline(bytes.into()), holder }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let Some((claim, holder)) = text.split_once('.') else {
            return Some(Self { claim: Claim::from_handle(text)?, holder: None });
        };
        let (kind, number) = holder.split_at_checked(1)?;
        let holder = match (kind, number.parse().ok()?) {
            ("e", id) => Holder::Event(id),
            ("b", id) => Holder::BeforeEvent(id),
            ("f", number) => Holder::FlowFile(number),
            _ => return None,
        };
        Some(Self { claim: Claim::from_handle(claim)?, holder: Some(holder) })
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.claim.to_handle())?;
        match self.holder {
            Some(Holder::Event(id)) => write!(f, ".e{id}"),
            Some(Holder::BeforeEvent(id)) => write!(f, ".b{id}"),
            Some(Holder::FlowFile(number)) => write!(f, ".f{number}"),
            None => Ok(()),
        }
    }
}

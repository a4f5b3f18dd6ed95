//! Processors that run scripts and programs.

use leat_sdk::Registry;

pub fn register(_registry: &mut Registry) {}

//! Processors that look only at attributes.

mod route;
mod rules;
mod update;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry.processor::<update::UpdateAttribute>().processor::<route::RouteOnAttribute>();
}

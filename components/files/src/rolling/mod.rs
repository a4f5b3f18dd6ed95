//! Appending to numbered files that roll over.

mod part;
mod put_rolling_file;
mod record;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry.processor::<put_rolling_file::PutRollingFile>();
}

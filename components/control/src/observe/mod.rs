//! Processors that take note of what passes, and leave the content alone.

mod detect_duplicate;
mod log_attribute;
mod log_level;
mod log_message;
mod update_counter;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry
        .processor::<detect_duplicate::DetectDuplicate>()
        .processor::<log_attribute::LogAttribute>()
        .processor::<log_message::LogMessage>()
        .processor::<update_counter::UpdateCounter>();
}

//! MQTT 3.1.1.

mod broker;
mod consume;
mod publish;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry.processor::<consume::ConsumeMqtt>().processor::<publish::PublishMqtt>();
}

//! MQTT 5, and 3.1.1 for brokers that speak nothing newer.

mod broker;
mod connection;
mod consume;
mod filter;
mod publish;
mod session;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry.processor::<consume::ConsumeMqtt>().processor::<publish::PublishMqtt>();
}

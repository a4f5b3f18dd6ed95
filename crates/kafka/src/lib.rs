//! Kafka, through librdkafka.

mod backlog;
mod connection;
mod consume;
mod messages;
mod publish;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry
        .service::<connection::Kafka3ConnectionService>()
        .processor::<consume::ConsumeKafka>()
        .processor::<publish::PublishKafka>();
}

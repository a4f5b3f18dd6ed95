//! Kafka, through librdkafka.

mod assignment;
mod backlog;
mod connection;
mod consume;
mod headers;
mod member;
mod messages;
mod publish;
mod subscription;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry
        .service::<connection::Kafka3ConnectionService>()
        .processor::<consume::ConsumeKafka>()
        .processor::<publish::PublishKafka>();
}

//! The registry of every component that ships with Leat.

use leat_sdk::Registry;

pub fn registry() -> Registry {
    let mut registry = Registry::default();
    leat_processors::register(&mut registry);
    leat_documents::register(&mut registry);
    leat_formats::register(&mut registry);
    leat_kafka::register(&mut registry);
    leat_mqtt::register(&mut registry);
    leat_network::register(&mut registry);
    leat_query::register(&mut registry);
    leat_remote::register(&mut registry);
    leat_script::register(&mut registry);
    leat_sql::register(&mut registry);
    leat_tls::register(&mut registry);
    registry
}

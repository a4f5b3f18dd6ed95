//! The registry of every component that ships with Leat.

use leat_sdk::Registry;

pub fn registry() -> Registry {
    let mut registry = Registry::default();
    leat_processors::register(&mut registry);
    leat_json_xml::register(&mut registry);
    leat_formats::register(&mut registry);
    leat_kafka::register(&mut registry);
    leat_mqtt::register(&mut registry);
    leat_http_components::register(&mut registry);
    leat_tables::register(&mut registry);
    leat_cloud_storage::register(&mut registry);
    leat_scripts::register(&mut registry);
    leat_database::register(&mut registry);
    leat_tls::register(&mut registry);
    registry
}

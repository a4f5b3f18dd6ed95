//! MQTT processors.

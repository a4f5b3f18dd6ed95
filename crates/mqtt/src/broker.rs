//! The way to a broker.

use std::sync::Arc;
use std::time::Duration;

use leat_sdk::{ConfigError, DataSize, Error, Result, ServiceRef, Setup, TimeSpan, Verify, async_trait};
use leat_tls::Tls;
use rumqttc::{AsyncClient, ConnectionError, EventLoop, MqttOptions, TlsConfiguration, Transport};
use schemars::JsonSchema;
use serde::Deserialize;

pub const IN_FLIGHT: u16 = 100;

// To be flattened into the settings of both processors.
#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Such as `tcp://broker:1883`, or `ssl://broker:8883` for TLS.
    broker_uri: String,
    /// The user, if the broker wants one.
    username: Option<String>,
    /// That user's password.
    #[schemars(extend("sensitive" = true))]
    password: Option<String>,
    /// A private certificate authority, or a client certificate.
    #[schemars(title = "SSL context service", extend("advanced" = true))]
    ssl_context_service: Option<ServiceRef<Tls>>,
    /// How long the broker may stay silent.
    #[schemars(extend("default" = "30 sec", "advanced" = true))]
    connection_timeout: TimeSpan,
    /// The largest message. Each is held in memory.
    #[schemars(extend("default" = "16 MB", "advanced" = true))]
    max_message_size: DataSize,
}

pub struct Broker {
    pub timeout: Duration,
    pub max_size: DataSize,
    host: String,
    port: u16,
    tls: Option<Arc<Tls>>,
    login: Option<(String, String)>,
}

impl Settings {
    pub fn build(self, setup: &mut Setup) -> Result<Arc<Broker>, ConfigError> {
        let wrong = || {
            ConfigError::property("broker_uri", "Give an address such as `tcp://broker:1883` or `ssl://broker:8883`.")
        };
        let (scheme, address) = self.broker_uri.trim().trim_end_matches('/').split_once("://").ok_or_else(wrong)?;
        let (tls, usual_port) = match scheme {
            "tcp" | "mqtt" if self.ssl_context_service.is_none() => (None, 1883),
            "ssl" | "mqtts" => (Some(Tls::of(setup, &self.ssl_context_service)?), 8883),
            _ => return Err(wrong()),
        };
        let (host, port) = match address.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')) {
            Some((host, port)) => (host, port.parse().map_err(|_| wrong())?),
            None => (address, usual_port),
        };
        if host.is_empty() || host.contains(['@', '/']) {
            return Err(wrong());
        }
        let login = self.username.filter(|user| !user.is_empty()).map(|user| (user, self.password.unwrap_or_default()));
        let timeout = self.connection_timeout.0.max(Duration::from_secs(1));
        let broker = Arc::new(Broker { timeout, max_size: self.max_message_size, host: host.into(), port, tls, login });
        setup.verify_with(broker.clone());
        Ok(broker)
    }
}

impl Broker {
    pub fn uri(&self, topic: &str) -> String {
        format!("mqtt://{}:{}/{topic}", self.host, self.port)
    }

    /// With an id, the broker keeps the session, and its messages, while Leat is away.
    pub async fn connect(&self, lasting_id: Option<&str>) -> Result<(AsyncClient, EventLoop)> {
        let mut options = MqttOptions::new(lasting_id.map_or_else(new_id, String::from), &self.host, self.port);
        let packet = self.max_size.0 as usize + (64 << 10);
        options.set_clean_session(lasting_id.is_none()).set_manual_acks(true).set_inflight(IN_FLIGHT);
        options.set_keep_alive(Duration::from_secs(self.timeout.as_secs())).set_max_packet_size(packet, packet);
        if let Some((user, password)) = &self.login {
            options.set_credentials(user, password);
        }
        if let Some(tls) = &self.tls {
            options.set_transport(Transport::Tls(TlsConfiguration::Rustls(tls.client().map_err(Error::Fault)?.into())));
        }
        let (client, mut events) = AsyncClient::new(options, 2 * usize::from(IN_FLIGHT));
        events.network_options.set_connection_timeout(self.timeout.as_secs());
        events.network_options.set_tcp_nodelay(true);
        events.poll().await.map_err(|error| self.explain(&error))?;
        Ok((client, events))
    }

    pub fn explain(&self, error: &ConnectionError) -> Error {
        let address = format!("{}:{}", self.host, self.port);
        Error::Fault(match error {
            ConnectionError::ConnectionRefused(code) => {
                format!("{address} refused the login ({code:?}). Check the user and the password.")
            }
            ConnectionError::NetworkTimeout | ConnectionError::FlushTimeout => return self.late(),
            other => format!("The connection to {address} failed: {}", leat_tls::explain(other)),
        })
    }

    pub fn late(&self) -> Error {
        Error::fault(format!("{}:{} did not answer within {} seconds.", self.host, self.port, self.timeout.as_secs()))
    }
}

/// No longer than every broker must accept.
pub fn new_id() -> String {
    format!("leat{}", &uuid::Uuid::new_v4().simple().to_string()[13..])
}

#[async_trait]
impl Verify for Broker {
    async fn verify(&self) -> Result<String, String> {
        self.connect(None)
            .await
            .map(|_| format!("{}:{} takes the login.", self.host, self.port))
            .map_err(|error| error.to_string())
    }
}

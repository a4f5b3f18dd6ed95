//! One face for the library's two clients, of MQTT 3.1.1 and of MQTT 5.

use std::time::Duration;

use bytes::Bytes;
use leat_sdk::{Error, Result};
use rumqttc::v5::mqttbytes::v5 as packets;
use rumqttc::{self as v3, NetworkOptions, Outgoing, Transport, v5};

/// The protocol's own limit. A broker drops in silence what is over a lower one that a client gives.
const MAX_PACKET: u32 = 268_435_455;
/// How many messages a broker may send before any is acknowledged. Those beyond wait in its queue, which is short.
const RECEIVE_MAXIMUM: u16 = u16::MAX;
/// Room to acknowledge all of those, and to unsubscribe besides.
const MAX_REQUESTS: usize = 2 * RECEIVE_MAXIMUM as usize;
pub const PUBLISHES_IN_FLIGHT: u16 = 100;
/// Mosquitto also gives this reason code in a PUBACK, where the library does not know it.
const PACKET_TOO_LARGE: u8 = 0x95;

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    V3,
    V5,
}

pub struct Options<'a> {
    pub host: &'a str,
    pub port: u16,
    pub transport: Transport,
    pub login: Option<&'a (String, String)>,
    pub client_id: String,
    /// The broker keeps the session, and its messages, while the client is away.
    pub is_lasting: bool,
    pub timeout: Duration,
}

pub struct Connection {
    pub client: Client,
    pub events: Events,
    /// The largest packet that the broker takes.
    pub max_packet: u32,
}

/// Its requests go out as [`Events`] is polled.
#[derive(Clone)]
pub enum Client {
    V3(v3::AsyncClient),
    V5(v5::AsyncClient),
}

pub enum Events {
    V3(Box<v3::EventLoop>),
    V5(Box<v5::EventLoop>),
}

pub enum Event {
    Message(Message),
    /// The next publish has gone out, with this packet id.
    Sent(u16),
    Answered(u16, Answer),
    SubscriptionRefused(String),
    Disconnected,
    Other,
}

pub enum Answer {
    Accepted,
    OverQuota,
    Denied(String),
}

pub struct Message {
    pub topic: Bytes,
    pub payload: Bytes,
    pub qos: u8,
    pub packet_id: u16,
    pub is_duplicate: bool,
    pub is_retained: bool,
}

pub enum Failure {
    /// The broker refused the version, hung up or answered in another version.
    NotUnderstood(String),
    Refused(String),
    TooLarge,
    Late,
    Broken(String),
}

impl Connection {
    pub async fn open(version: Version, options: &Options<'_>) -> Result<Self, Failure> {
        let seconds = options.timeout.as_secs();
        let mut network = NetworkOptions::new();
        network.set_connection_timeout(seconds);
        network.set_tcp_nodelay(true);
        // The library takes no less, and the protocol no more.
        let keep_alive = Duration::from_secs(seconds.clamp(5, u16::MAX.into()));
        if version == Version::V3 {
            let mut own = v3::MqttOptions::new(&options.client_id, options.host, options.port);
            own.set_transport(options.transport.clone()).set_keep_alive(keep_alive).set_manual_acks(true);
            own.set_clean_session(!options.is_lasting).set_inflight(PUBLISHES_IN_FLIGHT);
            own.set_max_packet_size(MAX_PACKET as usize, MAX_PACKET as usize);
            if let Some((user, password)) = options.login {
                own.set_credentials(user, password);
            }
            let (client, mut events) = v3::AsyncClient::new(own, MAX_REQUESTS);
            events.set_network_options(network);
            events.poll().await?;
            return Ok(Self { client: Client::V3(client), events: Events::V3(events.into()), max_packet: MAX_PACKET });
        }
        let mut own = v5::MqttOptions::new(&options.client_id, options.host, options.port);
        own.set_transport(options.transport.clone()).set_keep_alive(keep_alive).set_manual_acks(true);
        own.set_clean_start(!options.is_lasting).set_session_expiry_interval(options.is_lasting.then_some(u32::MAX));
        own.set_receive_maximum(Some(RECEIVE_MAXIMUM)).set_outgoing_inflight_upper_limit(PUBLISHES_IN_FLIGHT);
        own.set_max_packet_size(Some(MAX_PACKET)).set_connection_timeout(seconds).set_network_options(network);
        if let Some((user, password)) = options.login {
            own.set_credentials(user, password);
        }
        let (client, mut events) = v5::AsyncClient::new(own, MAX_REQUESTS);
        let limit = match events.poll().await? {
            v5::Event::Incoming(packets::Packet::ConnAck(ack)) => ack.properties.and_then(|all| all.max_packet_size),
            _ => None,
        };
        let max_packet = limit.unwrap_or(MAX_PACKET).min(MAX_PACKET);
        Ok(Self { client: Client::V5(client), events: Events::V5(events.into()), max_packet })
    }

    pub fn version(&self) -> Version {
        match self.client {
            Client::V3(_) => Version::V3,
            Client::V5(_) => Version::V5,
        }
    }
}

impl Client {
    pub fn subscribe(&self, filter: &str) -> Result<()> {
        match self {
            Self::V3(client) => client.try_subscribe(filter, v3::QoS::AtLeastOnce).map_err(Error::fault),
            Self::V5(client) => client.try_subscribe(filter, v5::mqttbytes::QoS::AtLeastOnce).map_err(Error::fault),
        }
    }

    pub fn unsubscribe(&self, filter: &str) -> Result<()> {
        match self {
            Self::V3(client) => client.try_unsubscribe(filter).map_err(Error::fault),
            Self::V5(client) => client.try_unsubscribe(filter).map_err(Error::fault),
        }
    }

    pub fn publish(&self, topic: &str, retain: bool, payload: Vec<u8>) -> Result<()> {
        match self {
            Self::V3(client) => client.try_publish(topic, v3::QoS::AtLeastOnce, retain, payload).map_err(Error::fault),
            Self::V5(client) => {
                client.try_publish(topic, v5::mqttbytes::QoS::AtLeastOnce, retain, payload).map_err(Error::fault)
            }
        }
    }

    /// For a message that came at QoS 1.
    pub fn acknowledge(&self, pkid: u16) -> Result<()> {
        match self {
            Self::V3(client) => {
                let message = v3::Publish { pkid, ..v3::Publish::new("", v3::QoS::AtLeastOnce, Vec::new()) };
                client.try_ack(&message).map_err(Error::fault)
            }
            Self::V5(client) => {
                let message = packets::Publish { pkid, qos: v5::mqttbytes::QoS::AtLeastOnce, ..Default::default() };
                client.try_ack(&message).map_err(Error::fault)
            }
        }
    }

    pub fn disconnect(&self) -> Result<()> {
        match self {
            Self::V3(client) => client.try_disconnect().map_err(Error::fault),
            Self::V5(client) => client.try_disconnect().map_err(Error::fault),
        }
    }
}

impl Events {
    /// After a failure the connection is over, and this must not be called again.
    pub async fn next(&mut self) -> Result<Event, Failure> {
        // The answer to a ping may be behind thousands of messages, each of which shows that the broker is there.
        match self {
            Self::V3(events) => {
                let event = events.poll().await?;
                events.state.await_pingresp &= !matches!(event, v3::Event::Incoming(_));
                Ok(event.into())
            }
            Self::V5(events) => {
                let event = events.poll().await?;
                events.state.await_pingresp &= !matches!(event, v5::Event::Incoming(_));
                Ok(event.into())
            }
        }
    }
}

impl From<Outgoing> for Event {
    fn from(packet: Outgoing) -> Self {
        match packet {
            Outgoing::Publish(packet_id) => Self::Sent(packet_id),
            Outgoing::Disconnect => Self::Disconnected,
            _ => Self::Other,
        }
    }
}

impl From<v3::Event> for Event {
    fn from(event: v3::Event) -> Self {
        use v3::Event::{Incoming, Outgoing};
        match event {
            Outgoing(packet) => packet.into(),
            Incoming(v3::Packet::Publish(message)) => Self::Message(Message {
                topic: message.topic.into(),
                payload: message.payload,
                qos: message.qos as u8,
                packet_id: message.pkid,
                is_duplicate: message.dup,
                is_retained: message.retain,
            }),
            Incoming(v3::Packet::PubAck(ack)) => Self::Answered(ack.pkid, Answer::Accepted),
            Incoming(v3::Packet::SubAck(ack)) if ack.return_codes.contains(&v3::SubscribeReasonCode::Failure) => {
                Self::SubscriptionRefused("Failure".into())
            }
            Incoming(_) => Self::Other,
        }
    }
}

impl From<v5::Event> for Event {
    fn from(event: v5::Event) -> Self {
        use packets::{Packet, PubAckReason, SubscribeReasonCode};
        use v5::Event::{Incoming, Outgoing};
        match event {
            Outgoing(packet) => packet.into(),
            Incoming(Packet::Publish(message)) => Self::Message(Message {
                topic: message.topic,
                payload: message.payload,
                qos: message.qos as u8,
                packet_id: message.pkid,
                is_duplicate: message.dup,
                is_retained: message.retain,
            }),
            Incoming(Packet::PubAck(ack)) => {
                let answer = match ack.reason {
                    PubAckReason::Success | PubAckReason::NoMatchingSubscribers => Answer::Accepted,
                    PubAckReason::QuotaExceeded => Answer::OverQuota,
                    reason => Answer::Denied(format!("{reason:?}")),
                };
                Self::Answered(ack.pkid, answer)
            }
            Incoming(Packet::SubAck(ack)) => match ack.return_codes.first() {
                Some(SubscribeReasonCode::Success(_)) | None => Self::Other,
                Some(reason) => Self::SubscriptionRefused(format!("{reason:?}")),
            },
            Incoming(_) => Self::Other,
        }
    }
}

impl From<v3::ConnectionError> for Failure {
    fn from(error: v3::ConnectionError) -> Self {
        match error {
            v3::ConnectionError::ConnectionRefused(code) => Self::Refused(format!("{code:?}")),
            v3::ConnectionError::NetworkTimeout | v3::ConnectionError::FlushTimeout => Self::Late,
            other => Self::Broken(leat_tls::explain(&other)),
        }
    }
}

impl From<v5::ConnectionError> for Failure {
    fn from(error: v5::ConnectionError) -> Self {
        use packets::ConnectReturnCode::{RefusedProtocolVersion, UnsupportedProtocolVersion};
        use v5::ConnectionError::{ConnectionRefused, MqttState, Timeout};
        use v5::mqttbytes::Error::InvalidConnectReturnCode;
        match error {
            MqttState(v5::StateError::Deserialization(InvalidConnectReturnCode(PACKET_TOO_LARGE))) => Self::TooLarge,
            MqttState(_) | ConnectionRefused(RefusedProtocolVersion | UnsupportedProtocolVersion) => {
                Self::NotUnderstood(leat_tls::explain(&error))
            }
            ConnectionRefused(code) => Self::Refused(format!("{code:?}")),
            Timeout(_) => Self::Late,
            other => Self::Broken(leat_tls::explain(&other)),
        }
    }
}

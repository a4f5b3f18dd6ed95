use std::sync::Arc;

use leat_sdk::{
    BatchProcessor, Category, Component, ConfigError, Error, Example, Expr, FlowFile, Next, Processor, Result, Setup,
    Shape, Spec, Transaction, async_trait,
};
use parking_lot::Mutex;
use rumqttc::{AsyncClient, Event, EventLoop, Packet, QoS};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::Instant;

use crate::broker::{Broker, IN_FLIGHT, Settings};

const BYTES_PER_COMMIT: u64 = 16 << 20;

/// Publishes each FlowFile as an MQTT message.
///
/// It publishes at QoS 1: a FlowFile is done only when the broker has acknowledged it. While the broker is
/// away, FlowFiles wait. If the connection breaks, a message can be published twice.
#[derive(Deserialize, JsonSchema)]
pub struct PublishMqtt {
    #[serde(flatten)]
    broker: Settings,
    /// The topic, which has no wildcards.
    topic: Expr,
    /// Whether the broker keeps the last message for later subscribers.
    #[schemars(extend("default" = false))]
    retain_message: bool,
}

struct Publisher {
    broker: Arc<Broker>,
    topic: Expr,
    retains: bool,
    /// With when each was last used. Nothing keeps them alive meanwhile.
    idle: Mutex<Vec<(AsyncClient, EventLoop, Instant)>>,
}

impl Component for PublishMqtt {
    fn spec() -> Spec {
        let settings =
            "properties.broker_uri = \"tcp://broker.internal:1883\"\nproperties.topic = \"mills/${mill}/level\"";
        Spec::new("PublishMQTT", Category::Sink, Shape::Batch)
            .verifiable()
            .ends("success", "FlowFiles that the broker has acknowledged.")
            .parks("failure", "FlowFiles that are too large, or have no valid topic.")
            .example(Example::new("A topic for each mill", settings).needs_server())
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let broker = self.broker.build(setup)?;
        Ok(Processor::batch(Publisher {
            broker,
            topic: self.topic,
            retains: self.retain_message,
            idle: Mutex::default(),
        }))
    }
}

#[async_trait]
impl BatchProcessor for Publisher {
    async fn process(&self, batch: Vec<FlowFile>, tx: &mut Transaction) -> Result<Next> {
        if batch.is_empty() {
            return Ok(Next::Idle);
        }
        let recent = self.idle.lock().pop().filter(|(.., used)| used.elapsed() < self.broker.timeout);
        let (client, mut events) = match recent {
            Some((client, events, _)) => (client, events),
            None => self.broker.connect(None).await?,
        };
        let (mut unacknowledged, mut bytes) = (0, 0);
        for mut flowfile in batch {
            if bytes >= BYTES_PER_COMMIT {
                tx.put_back(flowfile);
                continue;
            }
            match self.message(&flowfile, tx) {
                Ok((topic, payload)) => {
                    flowfile.sent_to(self.broker.uri(&topic));
                    client.publish(topic, QoS::AtLeastOnce, self.retains, payload).await.map_err(Error::fault)?;
                    (unacknowledged, bytes) = (unacknowledged + 1, bytes + flowfile.size());
                    tx.send(flowfile, "success")?;
                }
                Err(reason) => tx.fail(flowfile, reason)?,
            }
        }
        while unacknowledged > 0 {
            let event =
                tokio::time::timeout(self.broker.timeout, events.poll()).await.map_err(|_| self.broker.late())?;
            if let Event::Incoming(Packet::PubAck(_)) = event.map_err(|error| self.broker.explain(&error))? {
                unacknowledged -= 1;
            }
        }
        self.idle.lock().push((client, events, Instant::now()));
        Ok(Next::Idle)
    }

    fn batch_size(&self) -> u64 {
        IN_FLIGHT.into()
    }

    async fn stopped(&self) {
        self.idle.lock().clear();
    }
}

impl Publisher {
    fn message(&self, flowfile: &FlowFile, tx: &Transaction) -> Result<(String, Vec<u8>)> {
        let topic = self.topic.evaluate(flowfile)?;
        if topic.is_empty()
            || topic.len() > u16::MAX.into()
            || topic.contains(|letter: char| "+#".contains(letter) || letter.is_control())
        {
            return Err(Error::data(format!("{topic:?} is not a topic that can be published to.")));
        }
        Ok((topic, tx.read_all(flowfile, self.broker.max_size)?))
    }
}

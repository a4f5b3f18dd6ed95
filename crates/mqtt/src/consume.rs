use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use leat_sdk::{
    Category, Component, ConfigError, Error, Example, Next, Processor, Result, Setup, Shape, Source, Spec, Transaction,
    Waker, async_trait,
};
use rumqttc::{AsyncClient, Event, EventLoop, Packet, Publish, QoS, SubscribeReasonCode};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinHandle;

use crate::broker::{Broker, IN_FLIGHT, Settings, new_id};

const CLIENT_ID: &str = "client id";

/// Makes a FlowFile of each message on an MQTT topic.
///
/// It subscribes at QoS 1, and acknowledges a message only once it is safe on disk. The broker keeps the
/// session, so what is published while Leat is stopped comes later. After a crash a message can come twice.
#[derive(Deserialize, JsonSchema)]
pub struct ConsumeMqtt {
    #[serde(flatten)]
    broker: Settings,
    /// The topic, in which `+` and `#` are wildcards.
    topic_filter: String,
    /// The session's name at the broker. If it is not set, one is made and kept in the state.
    #[schemars(extend("advanced" = true))]
    client_id: Option<String>,
    /// Clients that give the same group share the messages.
    #[schemars(extend("advanced" = true))]
    group_id: Option<String>,
}

struct Consumer {
    broker: Arc<Broker>,
    filter: String,
    client_id: Option<String>,
    waker: Waker,
    session: Mutex<Option<Session>>,
}

struct Session {
    client: AsyncClient,
    messages: mpsc::Receiver<Result<Publish>>,
    task: JoinHandle<()>,
    /// Messages were taken and never acknowledged. Only a new connection gets them again.
    is_in_doubt: Arc<AtomicBool>,
}

impl Drop for Session {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Component for ConsumeMqtt {
    fn spec() -> Spec {
        let settings =
            "properties.broker_uri = \"tcp://broker.internal:1883\"\nproperties.topic_filter = \"mills/+/level\"";
        Spec::new("ConsumeMQTT", Category::Source, Shape::Source)
            .verifiable()
            .relationship("Message", "One FlowFile for each message.")
            .writes("mqtt.topic", "Its topic.")
            .writes("mqtt.qos", "The QoS at which it came.")
            .writes("mqtt.isDuplicate", "Whether the broker has sent it before.")
            .writes("mqtt.isRetained", "Whether it is the topic's retained message.")
            .example(Example::new("Hear the water level of every mill", settings).needs_server())
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        if !rumqttc::valid_filter(&self.topic_filter) {
            return Err(ConfigError::property("topic_filter", "`+` must be a whole level, and `#` the last."));
        }
        let share = self.group_id.filter(|group| !group.is_empty()).map(|group| format!("$share/{group}/"));
        // Several nodes would each get every message, or take the session from one another.
        if share.is_none() || self.client_id.is_some() {
            setup.primary_only();
        }
        Ok(Processor::source(Consumer {
            broker: self.broker.build(setup)?,
            filter: share.unwrap_or_default() + &self.topic_filter,
            client_id: self.client_id.filter(|id| !id.is_empty()),
            waker: setup.waker(),
            session: Mutex::default(),
        }))
    }
}

#[async_trait]
impl Source for Consumer {
    async fn produce(&self, tx: &mut Transaction) -> Result<Next> {
        let Some(id) = self.client_id.clone().or_else(|| tx.state(CLIENT_ID)) else {
            // It must be on disk before the broker keeps anything under it.
            tx.set_state(CLIENT_ID, Some(&new_id()));
            tx.after_sync(async { Ok(()) });
            return Ok(Next::Now);
        };
        let mut slot = self.session.lock().await;
        let mut session = match slot.take().filter(|session| !session.is_in_doubt.load(Relaxed)) {
            Some(session) => session,
            None => self.subscribe(&id).await?,
        };
        let mut taken = Vec::new();
        while tx.room() > 0
            && taken.len() < IN_FLIGHT.into()
            && let Ok(message) = session.messages.try_recv()
        {
            match message {
                Ok(message) => taken.push(self.send(message, tx)?),
                // Those at QoS 0 will not come again, so what has been taken is kept.
                Err(_) if !taken.is_empty() => return Ok(Next::Now),
                Err(lost) => return Err(lost),
            }
        }
        let (client, is_in_doubt) = (session.client.clone(), session.is_in_doubt.clone());
        *slot = Some(session);
        if taken.is_empty() {
            return Ok(Next::Idle);
        }
        is_in_doubt.store(true, Relaxed);
        tx.after_sync(async move {
            let all_sent = taken.iter().all(|message| client.try_ack(message).is_ok());
            is_in_doubt.store(!all_sent, Relaxed);
            Ok(())
        });
        Ok(Next::Now)
    }

    async fn stopped(&self) {
        if let Some(mut session) = self.session.lock().await.take() {
            // After the acknowledgements that are on their way.
            let _ = session.client.try_disconnect();
            let _ =
                tokio::time::timeout(self.broker.timeout, async { while session.messages.recv().await.is_some() {} })
                    .await;
        }
    }
}

impl Consumer {
    async fn subscribe(&self, id: &str) -> Result<Session> {
        let (client, events) = self.broker.connect(Some(id)).await?;
        client.subscribe(&self.filter, QoS::AtLeastOnce).await.map_err(Error::fault)?;
        let (sender, messages) = mpsc::channel(2 * usize::from(IN_FLIGHT));
        let task = tokio::spawn(listen(events, self.broker.clone(), sender, self.waker.clone()));
        Ok(Session { client, messages, task, is_in_doubt: Arc::default() })
    }

    fn send(&self, mut message: Publish, tx: &mut Transaction) -> Result<Publish> {
        let mut flowfile = tx.receive(self.broker.uri(&message.topic));
        flowfile.set_content(tx.write_all(&std::mem::take(&mut message.payload))?);
        flowfile.set("mqtt.topic", &message.topic);
        flowfile.set("mqtt.qos", (message.qos as u8).to_string());
        flowfile.set("mqtt.isDuplicate", message.dup.to_string());
        flowfile.set("mqtt.isRetained", message.retain.to_string());
        tx.send(flowfile, "Message").map(|()| message)
    }
}

/// Ends with the connection, whose fault is the last thing that it passes on.
async fn listen(mut events: EventLoop, broker: Arc<Broker>, messages: mpsc::Sender<Result<Publish>>, waker: Waker) {
    loop {
        let news = match events.poll().await {
            Ok(Event::Incoming(Packet::Publish(message))) => Ok(message),
            Ok(Event::Incoming(Packet::SubAck(ack))) if ack.return_codes.contains(&SubscribeReasonCode::Failure) => {
                Err(Error::fault("The broker refused the subscription. Check what the user may read."))
            }
            Ok(Event::Outgoing(rumqttc::Outgoing::Disconnect)) => return,
            Ok(_) => continue,
            Err(error) => Err(broker.explain(&error)),
        };
        let is_last = news.is_err();
        let is_heard = messages.send(news).await.is_ok();
        waker.wake();
        if is_last || !is_heard {
            return;
        }
    }
}

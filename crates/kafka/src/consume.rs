use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use leat_record::flow::Formats;
use leat_record::{RecordReader, RecordWriter};
use leat_sdk::{
    Category, Component, ConfigError, Error, Example, Kept, Next, Pattern, Processor, ReportsBacklog, Result,
    ServiceRef, Setup, Shape, Source, Spec, Transaction, Waker, async_trait,
};
use parking_lot::Mutex;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::OwnedMessage;
use rdkafka::{Message, Offset, TopicPartitionList};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::backlog::Subscription;
use crate::connection::{Cluster, EXAMPLE, Topics, Trouble};
use crate::messages::{Packer, Packing};

const BYTES_PER_COMMIT: usize = 16 << 20;
/// A member that does not poll for five minutes loses its partitions.
const SIGN_OF_LIFE_MILLIS: i64 = 60_000;
const POLL: Duration = Duration::from_millis(5);

/// Makes FlowFiles of the messages of Kafka topics, as a member of a consumer group.
///
/// Offsets are committed only once the data is safe on disk, so after a crash or a rebalance a message can
/// come twice, and none is lost. A new group starts at the earliest message; NiFi's skips to the latest.
///
/// The backlog is each partition's end less the group's offset. On a compacted or transactional topic,
/// not every offset is a message.
#[derive(Deserialize, JsonSchema)]
pub struct ConsumeKafka {
    /// The cluster.
    kafka_connection_service: ServiceRef<Cluster>,
    /// The topics, between commas. One that begins with `^` is a regular expression.
    topics: Vec<String>,
    /// The consumer group.
    group_id: String,
    /// What a FlowFile holds.
    #[schemars(extend("default" = "flow-file"))]
    processing_strategy: Strategy,
    /// Reads each message, for `record`.
    record_reader: Option<ServiceRef<dyn RecordReader>>,
    /// Writes the records, for `record`.
    record_writer: Option<ServiceRef<dyn RecordWriter>>,
    /// What stands between messages, for `demarcator`.
    #[schemars(extend("default" = "\n", "format" = "multiline", "advanced" = true))]
    message_demarcator: String,
    /// Where a group with no offset starts.
    #[schemars(extend("default" = "earliest", "advanced" = true))]
    auto_offset_reset: Start,
    /// Headers with a name that this matches in full become attributes, for `flow-file`.
    #[schemars(extend("advanced" = true))]
    header_name_pattern: Option<Pattern>,
    /// How the key is put in its attribute. One that is not UTF-8 is always in hexadecimal.
    #[schemars(extend("default" = "utf-8", "advanced" = true))]
    key_attribute_encoding: KeyEncoding,
    /// How many messages one transaction takes at most.
    #[schemars(extend("default" = 10_000, "advanced" = true))]
    max_poll_records: u64,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Strategy {
    /// One message, with its key and headers.
    FlowFile,
    /// Many messages of one partition, one after another.
    Demarcator,
    /// The records of many messages of one partition.
    Record,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Start {
    Earliest,
    Latest,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
pub enum KeyEncoding {
    #[serde(rename = "utf-8")]
    Utf8,
    #[serde(rename = "hex")]
    Hex,
}

struct Reader {
    subscription: Arc<Subscription>,
    packer: Packer,
    max_messages: u64,
    waker: Waker,
    member: Mutex<Option<Arc<Member>>>,
}

struct Member {
    consumer: BaseConsumer<Trouble>,
    trouble: Trouble,
    /// Messages were polled whose offsets are not committed. Only a new member gets them again.
    is_in_doubt: AtomicBool,
    /// Until it has had all that was waiting when it began, an empty poll does not mean that it is idle.
    owed: Mutex<u64>,
}

impl Component for ConsumeKafka {
    fn spec() -> Spec {
        let settings = format!("properties.topics = [\"orders\"]\nproperties.group_id = \"archive\"\n{EXAMPLE}");
        Spec::new("ConsumeKafka", Category::Source, Shape::Source)
            .reports_backlog()
            .verifiable()
            .peekable()
            .relationship("success", "The messages.")
            .parks("parse failure", "Messages that cannot be read as records, each as it came.")
            .writes("kafka.topic", "The topic.")
            .writes("kafka.partition", "The partition.")
            .writes("kafka.offset", "The first message's offset.")
            .writes("kafka.timestamp", "Its time, in milliseconds since 1970.")
            .writes("kafka.count", "How many messages there are.")
            .writes("kafka.key", "A single message's key.")
            .writes("kafka.key.encoding", "`hex`, if the key is.")
            .writes("kafka.tombstone", "`true` for a message with no value.")
            .example(Example::new("One FlowFile for each order", &settings).needs_server())
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let packing = match (self.processing_strategy, self.record_reader.zip(self.record_writer)) {
            (Strategy::Record, Some((reader, writer))) => {
                Packing::Records(Formats { reader: setup.service(&reader)?, writer: setup.service(&writer)? })
            }
            (Strategy::Record, None) | (_, Some(_)) => {
                let message = "The strategy `record` goes with a record reader and a record writer. Set all or none.";
                return Err(ConfigError::property("processing_strategy", message));
            }
            (Strategy::Demarcator, None) => Packing::Demarcated(self.message_demarcator),
            (Strategy::FlowFile, None) => Packing::Single,
        };
        if self.topics.is_empty() || self.topics.iter().any(String::is_empty) {
            return Err(ConfigError::property("topics", "Name one topic or more."));
        }
        let (cluster, from_earliest) =
            (setup.service(&self.kafka_connection_service)?, self.auto_offset_reset == Start::Earliest);
        setup.verify_with(Arc::new(Topics(cluster.clone(), self.topics.clone())));
        let subscription = Arc::new(Subscription { cluster, group: self.group_id, topics: self.topics, from_earliest });
        setup.report_backlog(subscription.clone());
        let packer = Packer {
            packing,
            headers: self.header_name_pattern,
            hex_keys: self.key_attribute_encoding == KeyEncoding::Hex,
        };
        let max_messages = self.max_poll_records.max(1);
        Ok(Processor::source(Reader {
            subscription,
            packer,
            max_messages,
            waker: setup.waker(),
            member: Mutex::default(),
        }))
    }
}

#[async_trait]
impl Source for Reader {
    async fn produce(&self, tx: &mut Transaction) -> Result<Next> {
        let known = self.member.lock().take().filter(|member| !member.is_in_doubt.load(Relaxed));
        let member = match known {
            Some(member) => member,
            None => self.join(tx.is_preview()).await.map_err(Error::Fault)?,
        };
        *self.member.lock() = Some(member.clone());
        let (cluster, mut offsets) = (self.subscription.cluster.clone(), TopicPartitionList::new());
        for ((topic, partition), messages) in self.poll(&member, tx)? {
            let next = messages.last().map_or(0, |last| last.offset() + 1);
            offsets.add_partition_offset(&topic, partition, Offset::Offset(next)).map_err(Error::fault)?;
            self.packer.send(&cluster, &messages, tx)?;
        }
        if offsets.count() == 0 {
            tx.note_caught_up();
            return Ok(Next::IdleUntil(tx.now() + SIGN_OF_LIFE_MILLIS));
        }
        tx.after_sync(async move {
            let committed = member.consumer.commit(&offsets, CommitMode::Sync);
            committed.map_err(|error| {
                Error::fault(format!("Some messages will come again. {}", cluster.explain(&error, &member.trouble)))
            })?;
            member.is_in_doubt.store(false, Relaxed);
            Ok(())
        });
        Ok(Next::Now)
    }

    async fn stopped(&self) {
        let member = self.member.lock().take();
        drop(member);
    }
}

impl Reader {
    async fn join(&self, is_preview: bool) -> Result<Arc<Member>, String> {
        let Subscription { cluster, group, topics, from_earliest } = &*self.subscription;
        // This also finds a cluster that is away, or refuses the login.
        let owed = self.subscription.backlog(Kept::default()).await?.and_then(|backlog| backlog.records).unwrap_or(0);
        // A preview must not take partitions from the real group.
        let group = if is_preview { format!("{group}-preview-{}", uuid::Uuid::new_v4()) } else { group.clone() };
        let settings = [
            ("group.id", group.as_str()),
            ("enable.auto.commit", "false"),
            ("auto.offset.reset", if *from_earliest || is_preview { "earliest" } else { "latest" }),
            ("session.timeout.ms", "10000"),
            ("queued.max.messages.kbytes", "16384"),
            ("fetch.queue.backoff.ms", "20"),
        ];
        let (trouble, waker) = (Trouble::default(), self.waker.clone());
        let mut consumer: BaseConsumer<_> = cluster.client(&settings, &trouble)?;
        // On another thread, since the library holds a lock of its own while it calls this.
        let runtime = tokio::runtime::Handle::current();
        consumer.set_nonempty_callback(move || {
            let waker = waker.clone();
            runtime.spawn(async move { waker.wake() });
        });
        let topics: Vec<_> = topics.iter().map(String::as_str).collect();
        consumer.subscribe(&topics).map_err(|error| cluster.explain(&error, &trouble))?;
        Ok(Member { consumer, trouble, is_in_doubt: false.into(), owed: owed.max(is_preview.into()).into() }.into())
    }

    /// By partition.
    fn poll(&self, member: &Member, tx: &Transaction) -> Result<BTreeMap<(String, i32), Vec<OwnedMessage>>> {
        let (cluster, mut owed) = (&self.subscription.cluster, member.owed.lock());
        let limit = if matches!(self.packer.packing, Packing::Single) {
            tx.room().min(self.max_messages)
        } else {
            self.max_messages
        };
        let (mut polled, mut count, mut bytes, started) = (BTreeMap::<_, Vec<_>>::new(), 0, 0, Instant::now());
        while count < limit && bytes < BYTES_PER_COMMIT {
            match member.consumer.poll(POLL) {
                Some(Ok(message)) => {
                    member.is_in_doubt.store(true, Relaxed);
                    (count, bytes, *owed) = (count + 1, bytes + message.payload_len(), owed.saturating_sub(1));
                    polled.entry((message.topic().to_owned(), message.partition())).or_default().push(message.detach());
                }
                Some(Err(KafkaError::PartitionEOF(_))) => {}
                Some(Err(_)) | None if count > 0 => break,
                Some(Err(error)) => return Err(Error::Fault(cluster.explain(&error, &member.trouble))),
                None if *owed == 0 || tx.is_stopping() => break,
                // Other members may have taken them.
                None if started.elapsed() > cluster.timeout => *owed = 0,
                None => {}
            }
        }
        Ok(polled)
    }
}

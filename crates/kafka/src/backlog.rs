//! How far a group is behind: for each partition, its end less the group's committed offset.

use std::sync::Arc;

use leat_expr::Regex;
use leat_sdk::{Backlog, Kept, ReportsBacklog, async_trait};
use rdkafka::consumer::Consumer;
use rdkafka::{Offset, TopicPartitionList};

use crate::connection::Cluster;

pub struct Subscription {
    pub cluster: Arc<Cluster>,
    pub group: String,
    /// One that begins with `^` is a regular expression.
    pub topics: Vec<String>,
    pub from_earliest: bool,
}

impl Subscription {
    fn covers(&self, name: &str) -> bool {
        let matches = |pattern: &str| Regex::new(pattern).and_then(|pattern| pattern.matches(name)).unwrap_or(false);
        self.topics.iter().any(|topic| topic == name || (topic.starts_with('^') && matches(topic)))
    }
}

#[async_trait]
impl ReportsBacklog for Subscription {
    async fn backlog(&self, _: Kept) -> Result<Option<Backlog>, String> {
        let ((consumer, metadata), timeout) = (self.cluster.look(&self.group)?, self.cluster.timeout);
        let failed = |error| format!("The offsets cannot be read: {error}.");
        let mut partitions = TopicPartitionList::new();
        for topic in metadata.topics().iter().filter(|topic| self.covers(topic.name())) {
            topic.partitions().iter().for_each(|partition| _ = partitions.add_partition(topic.name(), partition.id()));
        }
        if partitions.count() == 0 {
            return Err(format!("There is no topic {}.", self.topics.join(", ")));
        }
        let mut records = 0;
        for partition in consumer.committed_offsets(partitions, timeout).map_err(failed)?.elements() {
            let (first, end) =
                consumer.fetch_watermarks(partition.topic(), partition.partition(), timeout).map_err(failed)?;
            let next = match partition.offset() {
                Offset::Offset(committed) => committed.max(first),
                _ if self.from_earliest => first,
                _ => end,
            };
            records += (end - next).max(0) as u64;
        }
        Ok(Some(match records {
            0 => Backlog::caught_up(jiff::Timestamp::now().as_millisecond()),
            records => Backlog { records: Some(records), ..Backlog::default() },
        }))
    }

    fn is_remote(&self) -> bool {
        true
    }
}

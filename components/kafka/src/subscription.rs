//! Which topics a consumer reads, and where it starts in a partition for which its group has no offset.
//!
//! With `latest`, the state has a key for each name or pattern, which lists where the partitions ended when it was
//! first started. A partition that is not in the list was made later, and so is read from its beginning.

use std::sync::Arc;

use leat_expr::{Regex, RegexError};
use leat_sdk::{State, Transaction};
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::KafkaResult;
use rdkafka::metadata::Metadata;
use rdkafka::{Offset, TopicPartitionList};

use crate::connection::Cluster;

pub struct Subscription {
    pub cluster: Arc<Cluster>,
    pub group: String,
    pub topics: Vec<Selector>,
    pub from_earliest: bool,
}

/// A topic's name, or a pattern. The library has another syntax for patterns, so it is given only names.
pub struct Selector {
    text: String,
    pattern: Option<Regex>,
}

/// Where a group stands in a partition.
pub struct Position {
    pub topic: String,
    pub partition: i32,
    pub committed: Option<i64>,
    /// The offset that was to be read next. The partition may no longer have it.
    pub due: i64,
    pub first: i64,
    pub end: i64,
}

impl Selector {
    pub fn new(text: &str) -> Result<Self, RegexError> {
        let pattern = text.starts_with('^').then(|| Regex::new(text)).transpose()?;
        Ok(Self { text: text.into(), pattern })
    }

    pub fn covers(&self, topic: &str) -> bool {
        match &self.pattern {
            // Kafka's own topics, such as that of the offsets.
            Some(_) if topic.starts_with("__") && !self.text.starts_with("^__") => false,
            Some(pattern) => pattern.is_match(topic).unwrap_or(false),
            None => self.text == topic,
        }
    }
}

impl Position {
    /// Where reading goes on, so that nothing that is still there is skipped.
    pub fn next(&self) -> i64 {
        if (self.first..=self.end).contains(&self.due) { self.due } else { self.first }
    }

    /// What the user must know if that is not where it was due.
    pub fn warning(&self) -> Option<String> {
        let Self { topic, partition, due, first, end, .. } = self;
        if due < first {
            let count = match first - due {
                1 => "1 message was".into(),
                count => format!("{count} messages were"),
            };
            return Some(format!(
                "{count} lost: Kafka deleted offsets {due} to {} of `{topic}`, partition {partition}, before they \
                 were read. Raise the topic's retention.",
                first - 1
            ));
        }
        (due > end).then(|| {
            format!(
                "The group was at offset {due} of `{topic}`, partition {partition}, which now ends at {end}. \
                 It was made anew or cut short, and is read from its beginning."
            )
        })
    }
}

impl Subscription {
    pub fn has_pattern(&self) -> bool {
        self.topics.iter().any(|selector| selector.pattern.is_some())
    }

    pub fn nothing_to_read(&self) -> String {
        let texts: Vec<_> = self.topics.iter().map(|selector| selector.text.as_str()).collect();
        format!("There is no topic {}.", texts.join(", "))
    }

    /// Sorted. A name is among them even if the cluster lacks it, so that the client reports that.
    pub fn names(&self, metadata: &Metadata) -> Vec<String> {
        let literal = self.topics.iter().filter(|selector| selector.pattern.is_none()).map(|name| name.text.as_str());
        let found = metadata.topics().iter().map(|topic| topic.name()).filter(|name| self.covers(name));
        let mut names: Vec<_> = literal.chain(found).map(String::from).collect();
        names.sort();
        names.dedup();
        names
    }

    pub fn partitions(&self, metadata: &Metadata) -> TopicPartitionList {
        let mut partitions = TopicPartitionList::new();
        for topic in metadata.topics().iter().filter(|topic| self.covers(topic.name())) {
            for partition in topic.partitions() {
                partitions.add_partition(topic.name(), partition.id());
            }
        }
        partitions
    }

    pub fn positions<C: ConsumerContext>(
        &self,
        consumer: &BaseConsumer<C>,
        partitions: TopicPartitionList,
        state: &State,
    ) -> KafkaResult<Vec<Position>> {
        let mut positions = Vec::new();
        if partitions.count() == 0 {
            return Ok(positions);
        }
        for element in consumer.committed_offsets(partitions, self.cluster.timeout)?.elements() {
            element.error()?;
            let topic = element.topic();
            let partition = element.partition();
            let (first, end) = consumer.fetch_watermarks(topic, partition, self.cluster.timeout)?;
            let committed = match element.offset() {
                Offset::Offset(offset) => Some(offset),
                _ => None,
            };
            let due = match committed {
                Some(offset) => offset,
                None if self.from_earliest => first,
                None => self.recorded_start(topic, partition, state).unwrap_or(end),
            };
            positions.push(Position { topic: topic.into(), partition, committed, due, first, end });
        }
        Ok(positions)
    }

    /// Notes where `latest` is for each name or pattern that is new. Says whether there was one.
    pub fn record_starts(&self, positions: &[Position], tx: &mut Transaction) -> bool {
        let mut has_recorded = false;
        for selector in &self.topics {
            let key = self.key(selector);
            if self.from_earliest || tx.state(&key).is_some() {
                continue;
            }
            let own = positions.iter().filter(|position| selector.covers(&position.topic));
            let starts: Vec<_> = own.map(|at| format!("{}:{}={}", at.topic, at.partition, at.next())).collect();
            tx.set_state(&key, Some(&format!("[{}]", starts.join(" "))));
            has_recorded = true;
        }
        has_recorded
    }

    fn recorded_start(&self, topic: &str, partition: i32, state: &State) -> Option<i64> {
        let label = format!("{topic}:{partition}=");
        let start_in = |list: &String| {
            let start = list.split(['[', ' ', ']']).find_map(|entry| entry.strip_prefix(&label)?.parse().ok());
            start.unwrap_or(0)
        };
        let covering = self.topics.iter().filter(|selector| selector.covers(topic));
        covering.filter_map(|selector| state.get(&self.key(selector))).map(start_in).min()
    }

    fn key(&self, selector: &Selector) -> String {
        format!("start of {} for {} at {}", selector.text, self.group, self.cluster.servers)
    }

    fn covers(&self, topic: &str) -> bool {
        self.topics.iter().any(|selector| selector.covers(topic))
    }
}

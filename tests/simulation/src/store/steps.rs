//! The kinds of step that the flows are made of, each written twice: as a processor on the SDK,
//! and as what that should do to the model.

use std::io::{Read, Write};
use std::rc::Rc;

use leat_sdk::{BatchProcessor, FlowFile, Next, Result, Transaction, async_trait};

use super::model::{Effect, Item};

pub const COUNT: &str = "count";
pub const BIN: &str = "bin";
pub const BIN_SIZE: usize = 3;
pub const PENALTY_MILLIS: i64 = 5000;

#[derive(Clone, Debug)]
pub enum Step {
    /// Brings in these names, priorities and contents.
    Receive(Vec<(String, u8, Vec<u8>)>),
    Reverse,
    Penalize,
    /// Into at most this many ranges of the same content.
    Split(usize),
    /// Joins a full bin, if there is one, and holds its input.
    Merge,
    Deliver,
}

#[async_trait]
impl BatchProcessor for Step {
    async fn process(&self, batch: Vec<FlowFile>, tx: &mut Transaction) -> Result<Next> {
        let count: u64 = tx.state(COUNT).map_or(Ok(0), |count| count.parse()).map_err(leat_sdk::Error::data)?;
        tx.set_state(COUNT, Some(&(count + batch.len() as u64 + 1).to_string()));
        match self {
            Self::Receive(files) => files.iter().try_for_each(|file| receive(file, tx))?,
            Self::Merge if tx.held_at(BIN).is_some_and(|bin| bin.load.flowfiles >= BIN_SIZE as u64) => join(tx)?,
            _ => {}
        }
        batch.into_iter().try_for_each(|flowfile| self.pass(flowfile, tx)).map(|()| Next::Idle)
    }
}

fn receive((name, priority, bytes): &(String, u8, Vec<u8>), tx: &mut Transaction) -> Result<()> {
    let mut flowfile = tx.receive("sim:");
    flowfile.set("filename", name);
    flowfile.set("priority", priority.to_string());
    flowfile.set_content(tx.write_all(bytes)?);
    tx.send(flowfile, "out")
}

fn join(tx: &mut Transaction) -> Result<()> {
    let parts = tx.take_held(BIN, BIN_SIZE as u64)?;
    let mut writer = tx.writer();
    for part in &parts {
        std::io::copy(&mut tx.read(part), &mut writer)?;
    }
    let mut joined = tx.join(&parts, writer.finish()?);
    joined.set("filename", format!("{}+", parts[0].attribute("filename").unwrap_or_default()));
    joined.set("priority", "0");
    tx.send(joined, "out")?;
    parts.into_iter().try_for_each(|part| tx.send(part, "done"))
}

impl Step {
    fn pass(&self, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        match self {
            Self::Reverse => {
                let mut bytes = Vec::new();
                tx.read(&flowfile).read_to_end(&mut bytes)?;
                bytes.reverse();
                bytes.push(b'!');
                // Now and then a false start: one that stays in the store's buffer, or one that reaches the disk.
                match bytes.len() % 16 {
                    0 => tx.writer().write_all(&vec![0; 40_000])?,
                    1 => tx.writer().write_all(&vec![0; 270_000])?,
                    _ => {}
                }
                flowfile.set_content(tx.write_all(&bytes)?);
            }
            Self::Penalize => flowfile.penalize(),
            Self::Split(parts) => {
                let size = flowfile.size();
                let name = flowfile.attribute("filename").unwrap_or_default().into_owned();
                let length = size.div_ceil(*parts as u64);
                for (index, start) in (0..size).step_by(length as usize).enumerate() {
                    let mut child = tx
                        .fork(&flowfile, flowfile.content().slice(start, length.min(size - start)).unwrap_or_default());
                    child.set("filename", format!("{name}.{index}"));
                    tx.send(child, "out")?;
                }
                return tx.send(flowfile, "done");
            }
            Self::Merge => return tx.hold(BIN, flowfile),
            Self::Deliver | Self::Receive(_) => {
                flowfile.sent_to("sim:");
                return tx.send(flowfile, "done");
            }
        }
        tx.send(flowfile, "out")
    }
}

/// Works out a step's [`Effect`].
pub struct Prediction<'a> {
    pub effect: Effect,
    pub outputs: &'a [String],
    pub bin: &'a str,
    pub now: i64,
    pub arrivals: &'a mut u64,
}

impl Prediction<'_> {
    /// `full_bin` is what a merge should join.
    pub fn of(mut self, step: &Step, input: Vec<Item>, full_bin: Vec<Item>) -> Effect {
        self.effect.taken = input.iter().chain(&full_bin).map(|item| item.arrival).collect();
        if let Step::Receive(files) = step {
            for (name, priority, bytes) in files.iter() {
                self.make("RECEIVE", name.clone(), *priority, bytes);
            }
        }
        if let Some(first) = full_bin.first() {
            let bytes: Vec<u8> = full_bin.iter().flat_map(|part| part.bytes.iter().copied()).collect();
            self.make("JOIN", format!("{}+", first.name), 0, &bytes);
            for part in full_bin.iter() {
                self.event("DROP", part);
            }
        }
        for item in input {
            self.pass(step, Item { not_before: 0, ..item });
        }
        self.effect
    }

    fn pass(&mut self, step: &Step, item: Item) {
        match step {
            Step::Reverse => {
                let bytes: Vec<u8> = item.bytes.iter().rev().chain(b"!").copied().collect();
                self.make("CONTENT_MODIFIED", item.name, item.priority, &bytes);
            }
            Step::Penalize => self.send(Item { not_before: self.now + PENALTY_MILLIS, ..item }),
            Step::Split(parts) => {
                for (index, bytes) in item.bytes.chunks(item.bytes.len().div_ceil(*parts)).enumerate() {
                    self.make("FORK", format!("{}.{index}", item.name), item.priority, bytes);
                }
                self.event("DROP", &item);
            }
            Step::Merge => self.put(self.bin, item),
            Step::Deliver | Step::Receive(_) => {
                for kind in ["SEND", "DROP"] {
                    self.event(kind, &item);
                }
            }
        }
    }

    fn make(&mut self, kind: &'static str, name: String, priority: u8, bytes: &[u8]) {
        let item = Item { arrival: 0, name, priority, bytes: bytes.into(), not_before: 0 };
        self.event(kind, &item);
        self.send(item);
    }

    fn send(&mut self, item: Item) {
        for queue in &self.outputs[1..] {
            self.event("CLONE", &item);
            self.put(queue, item.clone());
        }
        self.put(&self.outputs[0], item);
    }

    fn put(&mut self, queue: &str, item: Item) {
        *self.arrivals += 1;
        self.effect.put.push((queue.into(), Item { arrival: *self.arrivals, ..item }));
    }

    fn event(&mut self, kind: &'static str, item: &Item) {
        self.effect.events.push((kind, Rc::from(item.name.as_str())));
    }
}

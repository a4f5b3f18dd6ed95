//! What a worker and its parent say to each other. A message is a head in JSON and a body, each after its length.

use std::io::{self, Read, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// In a worker's environment, the name of its task.
pub const TASK_VARIABLE: &str = "LEAT_WORKER";
pub const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct CallLimits {
    pub time: Duration,
    pub memory: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Request<I> {
    /// Where the worker keeps the program.
    pub slot: usize,
    pub call_limits: CallLimits,
    pub action: Action<I>,
}

#[derive(Serialize, Deserialize)]
pub enum Action<I> {
    /// The body is the source.
    Compile,
    Run(I),
}

#[derive(Serialize, Deserialize)]
pub enum Reply<O> {
    /// The call goes on, and the worker has this many bytes in use.
    Busy(u64),
    /// The call goes on when the parent has sent the content.
    NeedsContent,
    Done(O),
    Failed(String),
    /// After these two the worker ends.
    OutOfTime,
    OutOfMemory,
}

pub fn send(pipe: &mut impl Write, head: &impl Serialize, body: &[u8]) -> io::Result<()> {
    for part in [&serde_json::to_vec(head)?, body] {
        pipe.write_all(&part.len().to_le_bytes())?;
        pipe.write_all(part)?;
    }
    pipe.flush()
}

pub fn receive<T: DeserializeOwned>(pipe: &mut impl Read) -> io::Result<(T, Vec<u8>)> {
    let head = serde_json::from_slice(&read_part(pipe)?)?;
    Ok((head, read_part(pipe)?))
}

fn read_part(pipe: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; size_of::<usize>()];
    pipe.read_exact(&mut length)?;
    let mut part = vec![0; usize::from_le_bytes(length)];
    pipe.read_exact(&mut part)?;
    Ok(part)
}

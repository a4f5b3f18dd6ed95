//! Worker processes as their parent sees them, and those that wait for a call.

use std::io::{self, BufReader, BufWriter};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::{Arc, Once};

use leat_platform::worker::{self as platform, Crash};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::wire::{self, Reply, TASK_VARIABLE};

/// Of all tasks together. Past this, the one that has waited longest is ended.
const MAX_IDLE: usize = 32;
/// A worker that has grown past this is not kept, so that the system gets its memory back.
const MAX_IDLE_BYTES: u64 = 96 << 20;
/// How many compiled programs a worker keeps.
const SLOTS: usize = 256;

/// The last to have worked comes last.
static IDLE: Mutex<Vec<Worker>> = Mutex::new(Vec::new());

/// They would end by themselves, but stay in the list of processes where nothing collects orphans, as in a container.
extern "C" fn end_idle_workers() {
    // On Windows a thread that held the lock may be gone by now.
    if let Some(mut idle) = IDLE.try_lock() {
        idle.clear();
    }
}

/// Dropping it kills the process.
pub struct Worker {
    task: &'static str,
    child: Child,
    requests: BufWriter<ChildStdin>,
    replies: BufReader<ChildStdout>,
    /// The source of the program in each slot.
    programs: Vec<Arc<[u8]>>,
    programs_compiled: usize,
    has_grown: bool,
}

/// Why a call has no answer. The worker is of no more use.
pub enum CallError {
    OutOfTime,
    OutOfMemory,
    StackOverflow,
    Terminated,
    Content(io::Error),
    /// Something outside ended the worker.
    Ended(String),
}

/// What a call needs of its caller while it runs.
pub struct Caller<'a> {
    pub is_terminated: &'a dyn Fn() -> bool,
    pub content: &'a dyn Fn() -> io::Result<Vec<u8>>,
}

/// What the task gave, or why it failed.
pub type Answer<O> = Result<(O, Vec<u8>), String>;

impl Worker {
    /// One that is idle, or else a new one.
    pub fn take(task: &'static str) -> io::Result<Self> {
        loop {
            let mut idle = IDLE.lock();
            let Some(place) = idle.iter().rposition(|worker| worker.task == task) else { break };
            let mut worker = idle.remove(place);
            drop(idle);
            if worker.child.try_wait()?.is_none() {
                return Ok(worker);
            }
        }
        Self::start(task)
    }

    fn start(task: &'static str) -> io::Result<Self> {
        static AT_EXIT: Once = Once::new();
        AT_EXIT.call_once(|| platform::at_exit(end_idle_workers));
        let mut command = platform::command()?;
        // The argument shows in a list of processes. Should `main` ever be reached, it is refused there.
        command.env(TASK_VARIABLE, task).arg(format!("--worker={task}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let requests = BufWriter::new(child.stdin.take().expect("it is piped"));
        let replies = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { task, child, requests, replies, programs: Vec::new(), programs_compiled: 0, has_grown: false })
    }

    pub fn put_back(self) {
        if self.has_grown {
            return;
        }
        let mut idle = IDLE.lock();
        idle.push(self);
        let surplus = (idle.len() > MAX_IDLE).then(|| idle.remove(0));
        // Ending a process takes a while, so the lock goes first.
        drop(idle);
        drop(surplus);
    }

    pub fn slot_of(&self, source: &Arc<[u8]>) -> Option<usize> {
        self.programs.iter().position(|known| Arc::ptr_eq(known, source) || known == source)
    }

    /// An empty slot, or else the oldest.
    pub fn next_slot(&self) -> usize {
        self.programs_compiled % SLOTS
    }

    /// Notes what has been compiled into [`Self::next_slot`].
    pub fn fill_slot(&mut self, source: Arc<[u8]>) {
        let slot = self.next_slot();
        match self.programs.get_mut(slot) {
            Some(old) => *old = source,
            None => self.programs.push(source),
        }
        self.programs_compiled += 1;
    }

    pub fn call<O: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        body: &[u8],
        caller: &Caller,
    ) -> Result<Answer<O>, CallError> {
        self.send(request, body)?;
        loop {
            let (reply, body) = wire::receive(&mut self.replies).map_err(|_| self.cause_of_end())?;
            match reply {
                Reply::Busy(_) if (caller.is_terminated)() => return Err(CallError::Terminated),
                Reply::Busy(memory) => self.has_grown |= memory > MAX_IDLE_BYTES,
                Reply::NeedsContent => self.send(&(), &(caller.content)().map_err(CallError::Content)?)?,
                Reply::Done(output) => return Ok(Ok((output, body))),
                Reply::Failed(reason) => return Ok(Err(reason)),
                Reply::OutOfTime => return Err(CallError::OutOfTime),
                Reply::OutOfMemory => return Err(CallError::OutOfMemory),
            }
        }
    }

    /// A worker that has closed its pipe may have said why, so that is left for the next read to find.
    fn send(&mut self, head: &impl Serialize, body: &[u8]) -> Result<(), CallError> {
        match wire::send(&mut self.requests, head, body) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(CallError::Ended(error.to_string())),
            _ => Ok(()),
        }
    }

    fn cause_of_end(&mut self) -> CallError {
        // A process that is already ending keeps its own status.
        let _ = self.child.kill();
        match self.child.wait() {
            Ok(status) => match platform::crash(status) {
                Some(Crash::StackOverflow) => CallError::StackOverflow,
                Some(Crash::Abort) => CallError::OutOfMemory,
                None => CallError::Ended(status.to_string()),
            },
            Err(error) => CallError::Ended(error.to_string()),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

//! Inside a worker: ends it when a call passes a limit. All replies go through here, so none follows a call's last.

use std::fs::File;
use std::io::{self, BufWriter};
use std::time::{Duration, Instant};

use leat_platform::worker as platform;
use parking_lot::{Condvar, Mutex};
use serde::Serialize;

use crate::wire::{self, CallLimits, Reply};

const TICK: Duration = Duration::from_millis(10);

static STATE: Mutex<State> = Mutex::new(State { output: None, calls: 0, call_limits: None, started: None });
static CALL_BEGAN: Condvar = Condvar::new();

struct State {
    output: Option<BufWriter<File>>,
    /// How many have begun.
    calls: u64,
    /// That of the call in hand.
    call_limits: Option<CallLimits>,
    started: Option<Instant>,
}

impl State {
    fn send(&mut self, reply: &impl Serialize, body: &[u8]) -> io::Result<()> {
        let output = match &mut self.output {
            Some(output) => output,
            unopened => unopened.insert(BufWriter::new(platform::standard_output()?)),
        };
        wire::send(output, reply, body)
    }
}

/// Called by a task: the time limit counts from now. Reading a document comes before, as its size is limited.
pub fn start_clock() {
    STATE.lock().started = Some(Instant::now());
}

pub fn begin_call(call_limits: CallLimits) {
    let mut state = STATE.lock();
    state.calls += 1;
    state.call_limits = Some(call_limits);
    state.started = None;
    CALL_BEGAN.notify_one();
}

pub fn send(reply: &impl Serialize) -> io::Result<()> {
    STATE.lock().send(reply, &[])
}

pub fn end_call(reply: &impl Serialize, body: &[u8]) -> io::Result<()> {
    let mut state = STATE.lock();
    state.call_limits = None;
    state.send(reply, body)
}

/// Returns when the worker must end. It takes no processor time while there are no calls.
pub fn watch() -> io::Result<()> {
    let mut calls_seen = 0;
    let mut memory = platform::memory_in_use()?;
    let mut memory_before_call = memory;
    loop {
        CALL_BEGAN.wait_while(&mut STATE.lock(), |state| state.call_limits.is_none() && state.calls == calls_seen);
        std::thread::sleep(TICK);
        let mut state = STATE.lock();
        if state.calls != calls_seen {
            calls_seen = state.calls;
            memory_before_call = memory;
        }
        memory = platform::memory_in_use()?;
        let Some(call_limits) = state.call_limits else { continue };
        let reply: Reply<()> = if memory.saturating_sub(memory_before_call) > call_limits.memory {
            Reply::OutOfMemory
        } else if state.started.is_some_and(|started| started.elapsed() > call_limits.time) {
            Reply::OutOfTime
        } else {
            Reply::Busy(memory)
        };
        state.send(&reply, &[])?;
        if !matches!(reply, Reply::Busy(_)) {
            // The lock is kept, so that the call cannot answer as well.
            std::mem::forget(state);
            return Ok(());
        }
    }
}

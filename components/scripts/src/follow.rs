//! A program that runs on between calls, and what it has printed since the last.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, sync_channel};
use std::time::{Duration, Instant};

use leat_sdk::{Error, Result};
use tokio::sync::oneshot;

use crate::program::{Exit, Program};

/// Pieces of up to 64 KB. Past this the program waits.
const PIECES_AHEAD: usize = 256;
/// A longer line is cut.
const LONGEST_LINE: usize = 16 << 20;
/// After the program is killed, only a process that has left its group can keep the pipe open for this long.
const LAST_OUTPUT_WAIT: Duration = Duration::from_secs(10);

enum Event {
    Printed(Vec<u8>),
    Ended(Result<Exit>),
}

struct Pipe(SyncSender<Event>);

/// Dropping it ends the program.
pub struct RunningProgram {
    pub arguments: Arc<[String]>,
    events: Receiver<Event>,
    unfinished_line: Vec<u8>,
    stop: oneshot::Sender<()>,
    _alive: oneshot::Sender<()>,
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(Event::Printed(bytes.into())).map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl RunningProgram {
    pub fn start(program: Arc<Program>, arguments: Arc<[String]>, errors_to_output: bool) -> Self {
        let (sender, events) = sync_channel(PIECES_AHEAD);
        let (stop, stopped) = oneshot::channel::<()>();
        let (_alive, dropped) = oneshot::channel::<()>();
        let runtime = tokio::runtime::Handle::current();
        let given = arguments.clone();
        tokio::task::spawn_blocking(move || {
            let mut pipe = Pipe(sender.clone());
            let running =
                program.run(&(), &given, None, &mut pipe, errors_to_output, async { stopped.await.unwrap_or(()) });
            runtime.block_on(async {
                tokio::select! {
                    exit = running => drop(sender.send(Event::Ended(exit))),
                    _ = dropped => {}
                }
            });
        });
        Self { arguments, events, unfinished_line: Vec::new(), stop, _alive }
    }

    /// Ends the program, and gives all that has not been taken.
    pub fn finish(self) -> Vec<u8> {
        drop(self.stop);
        let deadline = Instant::now() + LAST_OUTPUT_WAIT;
        let mut bytes = self.unfinished_line;
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            match self.events.recv_timeout(left) {
                Ok(Event::Printed(piece)) => bytes.extend(piece),
                Ok(Event::Ended(_)) | Err(_) => break,
            }
        }
        bytes
    }

    /// The whole lines so far. Once it has ended, the rest too, and how it ended.
    pub fn take(&mut self) -> (Vec<u8>, Option<Result<Exit>>) {
        let mut bytes = std::mem::take(&mut self.unfinished_line);
        for _ in 0..PIECES_AHEAD {
            match self.events.try_recv() {
                Ok(Event::Printed(piece)) => bytes.extend(piece),
                Ok(Event::Ended(exit)) => return (bytes, Some(exit)),
                Err(TryRecvError::Disconnected) => return (bytes, Some(Err(Error::fault("The program was lost.")))),
                Err(TryRecvError::Empty) => break,
            }
        }
        let whole = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        if bytes.len() - whole < LONGEST_LINE {
            self.unfinished_line = bytes.split_off(whole);
        }
        (bytes, None)
    }
}

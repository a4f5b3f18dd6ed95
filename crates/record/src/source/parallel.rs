//! Works on the pieces of one source on every core, and keeps their order.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};

use parking_lot::Mutex;

use super::{Piece, Source, decode};
use crate::{Batch, Result};

/// Beyond this, cutting and writing set the pace, and more threads would only hold more pieces in memory.
const MAX_WORKERS: usize = 8;
/// Enough that a worker finds its next piece waiting.
const PIECES_PER_WORKER: usize = 3;
/// For the values that are nested deepest, in a build with no optimisation.
const STACK_BYTES: usize = 8 << 20;

static WORKERS: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS));

type Outcome<T> = std::thread::Result<Result<Vec<T>>>;

struct Job<T> {
    number: u64,
    piece: Piece,
    done: SyncSender<Outcome<T>>,
}

/// Has `map` work on each batch, and `consume` take the results in order, on the caller's thread. The error is that
/// of the earliest piece that has one. Content of one piece starts no thread.
pub fn for_each_batch<T: Send>(
    source: Source,
    map: impl Fn(Batch) -> Result<T> + Sync,
    consume: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    for_each_numbered_batch(source, |_, batch| map(batch), consume)
}

/// As [`for_each_batch`], with a number for the first row of each batch. The numbers rise with the rows, with gaps.
pub fn for_each_numbered_batch<T: Send>(
    mut source: Source,
    map: impl Fn(u64, Batch) -> Result<T> + Sync,
    mut consume: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let stages = &source.stages;
    let work = |number, piece| {
        let mut results = Vec::new();
        let mut first = number << u32::BITS;
        for batch in decode(stages, number, piece)? {
            let rows = batch.rows as u64;
            results.push(map(first, batch)?);
            first += rows;
        }
        Ok(results)
    };
    let mut pieces = (0..).zip(std::iter::from_fn(|| source.pieces.next().transpose())).fuse();
    let first = pieces.next();
    // Nothing more is cut after an error.
    let second = if matches!(first, Some((_, Ok(_)))) { pieces.next() } else { None };
    let is_long = second.is_some();
    let mut pieces = first.into_iter().chain(second).chain(pieces);
    if is_long && !source.is_serial && *WORKERS > 1 {
        in_parallel(&mut pieces, &work, &mut consume)?;
    } else {
        for (number, piece) in &mut pieces {
            work(number, piece?)?.into_iter().try_for_each(&mut consume)?;
        }
    }
    drop(pieces);
    source.finish()
}

fn in_parallel<T: Send>(
    pieces: &mut dyn Iterator<Item = (u64, Result<Piece>)>,
    work: &(dyn Fn(u64, Piece) -> Result<Vec<T>> + Sync),
    consume: &mut dyn FnMut(T) -> Result<()>,
) -> Result<()> {
    let (jobs, waiting) = channel::<Job<T>>();
    let waiting = Mutex::new(waiting);
    let next_job = || waiting.lock().recv().ok();
    std::thread::scope(|scope| {
        // Dropped on any way out, which ends the workers.
        let jobs = jobs;
        for _ in 0..*WORKERS {
            let worker = std::thread::Builder::new().name("leat-records".into()).stack_size(STACK_BYTES);
            worker.spawn_scoped(scope, || {
                while let Some(Job { number, piece, done }) = next_job() {
                    // After an error, nobody waits for it.
                    let _ = done.send(catch_unwind(AssertUnwindSafe(|| work(number, piece))));
                }
            })?;
        }
        let mut take = |outcome: Receiver<Outcome<T>>| match outcome.recv().expect("a worker answers each job") {
            Ok(results) => results?.into_iter().try_for_each(&mut *consume),
            Err(panic) => resume_unwind(panic),
        };
        let mut started = VecDeque::new();
        for (number, piece) in pieces {
            let piece = match piece {
                Ok(piece) => piece,
                Err(error) => return started.into_iter().try_for_each(&mut take).and(Err(error)),
            };
            let (done, outcome) = sync_channel(1);
            jobs.send(Job { number, piece, done }).expect("the receiver outlives this scope");
            started.push_back(outcome);
            if started.len() == *WORKERS * PIECES_PER_WORKER {
                take(started.pop_front().expect("it is full"))?;
            }
        }
        started.into_iter().try_for_each(take)
    })
}

//! The worker's main loop.

use std::collections::HashMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use leat_platform::worker as platform;
use serde::Serialize;

use crate::wire::{self, Action, Reply, Request, STACK_BYTES, TASK_VARIABLE};
use crate::{Task, watchdog};

/// Never returns in a process that was started as this task's worker.
pub fn serve_if_asked<T: Task>() {
    if std::env::var_os(TASK_VARIABLE).is_none_or(|name| name != T::NAME) {
        return;
    }
    platform::prepare();
    let serving = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| {
        // It ends only when a pipe has closed, so there is nobody to tell.
        let _ = serve::<T>();
        platform::exit()
    });
    if serving.is_ok() {
        let _ = watchdog::watch();
    }
    platform::exit()
}

/// Called by a task: asks the parent for content that was not sent with the call. See [`crate::Program::run_on_demand`].
pub fn fetch_content() -> io::Result<Vec<u8>> {
    watchdog::send(&Reply::<()>::NeedsContent)?;
    wire::receive::<()>(&mut io::stdin().lock()).map(|((), content)| content)
}

fn serve<T: Task>() -> io::Result<()> {
    let mut programs = HashMap::new();
    loop {
        let (request, body) = wire::receive::<Request<T::Input>>(&mut io::stdin().lock())?;
        watchdog::begin_call(request.call_limits);
        match request.action {
            Action::Compile => answer(|| {
                watchdog::start_clock();
                let source = serde_json::from_slice(&body).map_err(|error| error.to_string())?;
                programs.insert(request.slot, T::compile(source)?);
                Ok(((), Vec::new()))
            })?,
            Action::Run(input) => {
                answer(|| programs[&request.slot].run(input, body).map_err(|error| error.to_string()))?
            }
        }
    }
}

fn answer<O: Serialize>(work: impl FnOnce() -> Result<(O, Vec<u8>), String>) -> io::Result<()> {
    let outcome = catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|panic| Err(format!("The processor panicked: {}", leat_sdk::host::panic_message(&*panic))));
    match outcome {
        Ok((output, body)) => watchdog::end_call(&Reply::Done(output), &body),
        Err(reason) => watchdog::end_call(&Reply::<O>::Failed(reason), &[]),
    }
}

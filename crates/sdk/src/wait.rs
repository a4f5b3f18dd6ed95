//! Lets blocking code, such as a reader of content, use a client that is async.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

/// Its own, so that connections outlive the call, and the thread, that opened them.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(2).thread_name("leat-clients").enable_all().build().expect("no threads for network clients")
});

/// Blocks until the future is done. Terminating the processor does not end it, so give it a time-out.
pub fn wait<T>(future: impl Future<Output = T>) -> T {
    tokio::task::block_in_place(|| RUNTIME.block_on(future))
}

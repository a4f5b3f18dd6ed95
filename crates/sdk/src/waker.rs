//! How a processor's own background task, such as a listener, gets it called.

use std::sync::Arc;

use parking_lot::Mutex;

type Wake = Arc<dyn Fn() -> bool + Send + Sync>;

#[derive(Clone, Default)]
pub struct Waker(Arc<Mutex<Option<Wake>>>);

impl Waker {
    /// Has the processor called as soon as it can be. Says `false` if it is stopped, or held up by
    /// back pressure or a full disk, so that a listener can turn its client away at once.
    pub fn wake(&self) -> bool {
        let wake = self.0.lock().clone();
        wake.is_some_and(|wake| wake())
    }

    /// For whoever runs the processor.
    pub fn connect(&self, wake: impl Fn() -> bool + Send + Sync + 'static) {
        *self.0.lock() = Some(Arc::new(wake));
    }
}
